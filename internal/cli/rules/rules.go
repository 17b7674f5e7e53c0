// Package rules compares the hooks of two releases with the versioning rules 1, 3 and 4. docs/versioning.md states them.
package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	kubeversion "k8s.io/apimachinery/pkg/version"

	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookdoc"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// The rules that can be checked in OpenAPI documents. Rule 2 is about conversions, which a document does not show.
const (
	ruleNoChange    = 1
	ruleReplacement = 3
	rulePeriod      = 4
)

// Breach is one change that a rule forbids.
type Breach struct {
	Rule int `json:"rule"`
	// Hook is group/version/Hook.
	Hook string `json:"hook"`
	// Field is empty where the breach is about the whole hook.
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

func (b Breach) String() string {
	return fmt.Sprintf("rule %d: %s: %s", b.Rule, strings.TrimSpace(b.Hook+" "+b.Field), b.Message)
}

type checker struct {
	before, after *hookdoc.Document
	day           time.Time
	steps         int
	breaches      []Breach
}

// Check compares the document after, released on day, with the document before, and returns the violations.
// An error means that the documents cannot be compared.
func Check(before, after *hookdoc.Document, day time.Time) ([]Breach, error) {
	c := &checker{before: before, after: after, day: day, breaches: []Breach{}}
	for _, old := range before.Hooks {
		current, served := after.Find(old.GroupVersionHook)
		if !served {
			c.checkRemoval(old)
		} else if err := c.compareHooks(old, current); err != nil {
			return nil, fmt.Errorf("%s: %w", old, err)
		}
	}
	for _, hook := range after.Hooks {
		if hook.Deprecated {
			c.checkReplacement(hook)
			c.checkAnnouncement(hook)
		}
	}
	return c.breaches, nil
}

func (c *checker) report(rule int, hook hookdoc.Hook, field, message string) {
	c.breaches = append(c.breaches, Breach{
		Rule:    rule,
		Hook:    hook.String(),
		Field:   safetext.Clean(field, protocol.MaxMessageBytes),
		Message: safetext.Clean(message, protocol.MaxMessageBytes),
	})
}

// successors are the versions in the new document that are at least as stable as hook's, and newer if just as stable.
func (c *checker) successors(hook hookdoc.Hook) []string {
	var versions []string
	for _, other := range c.after.Versions(hook.GroupVersionHook) {
		if kubeversion.CompareKubeAwareVersionStrings(other.Version, hook.Version) > 0 {
			versions = append(versions, other.Version)
		}
	}
	return versions
}

func (c *checker) checkReplacement(hook hookdoc.Hook) {
	named := hook.GroupVersionHook
	named.Version = hook.Deprecation.Replacement
	_, exists := c.after.Find(named)
	switch successors := c.successors(hook); {
	case named.Version == "" && len(successors) == 0:
		c.report(ruleReplacement, hook, "", "deprecated with no newer version at least as stable")
	case named.Version == "" || slices.Contains(successors, named.Version):
	case !exists:
		c.report(ruleReplacement, hook, "", "deprecated in favour of "+named.Version+", which the document does not have")
	default:
		c.report(ruleReplacement, hook, "", "deprecated in favour of "+named.Version+", which is not a newer version at least as stable")
	}
}

// checkAnnouncement reports a deprecation that is backdated, which would shorten its period.
func (c *checker) checkAnnouncement(hook hookdoc.Hook) {
	if isAlpha(hook) {
		return
	}
	now := hook.Deprecation
	if _, _, err := now.EarliestRemoval(hook.Version); err != nil {
		c.report(rulePeriod, hook, "", "its deprecation period is unknown: "+whyPeriodIsUnknown(hook, err))
		return
	}
	old, existed := c.before.Find(hook.GroupVersionHook)
	announced := version.MustParseGeneric(now.Release)
	if _, _, err := old.Deprecation.EarliestRemoval(hook.Version); err == nil {
		if was := old.Deprecation; announced.LessThan(version.MustParseGeneric(was.Release)) || now.Date < was.Date {
			c.report(rulePeriod, hook, "", fmt.Sprintf("its deprecation moved back from %s (%s) to %s (%s)", was.Release, was.Date, now.Release, now.Date))
		}
		return
	}
	previous := c.before.Release
	if !existed || old.Deprecated || previous == nil {
		return
	}
	if isLater := c.after.Release != nil && c.after.Release.GreaterThan(previous); announced.LessThan(previous) || isLater && announced.EqualTo(previous) {
		c.report(rulePeriod, hook, "", fmt.Sprintf("its deprecation is backdated to %s: v%s did not announce it", now.Release, previous))
	}
}

func (c *checker) checkRemoval(old hookdoc.Hook) {
	versionStillServed := slices.ContainsFunc(c.after.Hooks, func(h hookdoc.Hook) bool { return h.GroupVersion() == old.GroupVersion() })
	switch {
	case old.Deprecated:
		c.checkPeriod(old)
	case versionStillServed:
		c.report(ruleNoChange, old, "", "removed from a version that is still served")
	case !isAlpha(old):
		c.report(rulePeriod, old, "", "removed without having been deprecated")
	case len(c.successors(old)) == 0:
		c.report(ruleNoChange, old, "", "removed with no newer version")
	}
}

func (c *checker) checkPeriod(old hookdoc.Hook) {
	if len(c.successors(old)) == 0 {
		c.report(ruleReplacement, old, "", "removed with no newer version at least as stable")
	}
	if isAlpha(old) {
		return
	}
	release, date, err := old.Deprecation.EarliestRemoval(old.Version)
	if err != nil {
		c.report(rulePeriod, old, "", "removed, and its deprecation period is unknown: "+whyPeriodIsUnknown(old, err))
		return
	}
	if c.day.Before(date) {
		c.report(rulePeriod, old, "", fmt.Sprintf("removed on %s: deprecated on %s, it must stay until %s",
			c.day.Format(time.DateOnly), old.Deprecation.Date, date.Format(time.DateOnly)))
	}
	announced := version.MustParseGeneric(old.Deprecation.Release)
	switch needed := int(version.MustParseGeneric(release).Minor() - announced.Minor()); {
	case c.after.Release == nil:
		c.report(rulePeriod, old, "", "removed in a release with no number: set info.version in the new document, or pass --release")
	case c.releasesSince(announced) < needed:
		c.report(rulePeriod, old, "", fmt.Sprintf("removed in v%s: deprecated in %s, it must stay for %d releases, until %s",
			c.after.Release, old.Deprecation.Release, needed, release))
	}
}

// releasesSince counts minor releases. Across a major release it counts only those that must have existed, given the two documents.
func (c *checker) releasesSince(announced *version.Version) int {
	minor := func(v *version.Version) int { return int(v.Minor()) }
	previous, current := c.before.Release, c.after.Release
	switch {
	case current.Major() < announced.Major():
		return 0
	case current.Major() == announced.Major():
		return minor(current) - minor(announced)
	case previous != nil && previous.Major() == announced.Major():
		return max(minor(previous)-minor(announced), 0) + minor(current) + 1
	}
	return minor(current) + 1
}

func isAlpha(hook hookdoc.Hook) bool { return strings.Contains(hook.Version, "alpha") }

func whyPeriodIsUnknown(hook hookdoc.Hook, cause error) string {
	if hook.Deprecation.Release+hook.Deprecation.Date == "" {
		return "it has no " + hookdoc.DeprecationExtension + " with a release and a date"
	}
	return cause.Error()
}
