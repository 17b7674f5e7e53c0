package preflight

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookdoc"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

type verdict string

const (
	fine       verdict = "Fine"
	deprecated verdict = "Deprecated"
	breaks     verdict = "Breaks"
	unknown    verdict = "Unknown"
)

// finding is the verdict on one handler, or on the whole extension if Handler is empty.
type finding struct {
	Extension string  `json:"extension"`
	Handler   string  `json:"handler,omitempty"`
	Hook      string  `json:"hook,omitempty"`
	Verdict   verdict `json:"verdict"`
	Message   string  `json:"message,omitempty"`
}

type report struct {
	Extensions int       `json:"extensions"`
	Findings   []finding `json:"findings"`
}

// release maps each hook group to the OpenAPI document that describes it.
type release map[string]*hookdoc.Document

func (r release) add(document *hookdoc.Document) error {
	for _, hook := range document.Hooks {
		if other, taken := r[hook.Group]; taken && other != document {
			return cli.Usagef("two --openapi documents describe the group %s: pass only the one of the target release", hook.Group)
		}
		r[hook.Group] = document
	}
	return nil
}

func assess(configs []runtimev1.ExtensionConfig, target release) report {
	result := report{Extensions: len(configs), Findings: []finding{}}
	for i := range configs {
		config := &configs[i]
		if reason := whyHandlersAreUnknown(config); reason != "" {
			result.Findings = append(result.Findings, finding{Extension: config.Name, Verdict: unknown, Message: clean(reason)})
		}
		for _, handler := range extensionconfig.StoredHandlers(config) {
			outcome, message := target.verdictFor(handler.Hook)
			result.Findings = append(result.Findings, finding{
				Extension: config.Name, Handler: clean(handler.Name), Hook: clean(handler.Hook.String()), Verdict: outcome, Message: clean(message),
			})
		}
	}
	return result
}

func clean(text string) string { return safetext.Clean(text, protocol.MaxMessageBytes) }

// whyHandlersAreUnknown explains why the stored handlers may be out of date. It returns "" if they are current.
func whyHandlersAreUnknown(config *runtimev1.ExtensionConfig) string {
	condition := meta.FindStatusCondition(config.Status.Conditions, runtimev1.DiscoveredCondition)
	failed := condition != nil && condition.Status != metav1.ConditionTrue
	cause := ""
	if failed && condition.Message != "" {
		cause = ": " + condition.Message
	}
	switch {
	case !extensionconfig.WasDiscovered(config):
		return "never discovered" + cause
	case failed:
		return "its last discovery failed, so its handlers may have changed" + cause
	case condition != nil && condition.ObservedGeneration != 0 && condition.ObservedGeneration < config.Generation:
		return "not discovered since its spec changed"
	}
	return ""
}

func (r release) verdictFor(name runtimecatalog.GroupVersionHook) (verdict, string) {
	document, described := r[name.Group]
	if !described {
		return unknown, "the target release does not describe this group: add its owner's document with --openapi"
	}
	hook, served := document.Find(name)
	switch {
	case served && hook.Deprecated:
		return deprecated, migrationAdvice(hook)
	case served:
		return fine, ""
	}
	var versions []string
	for _, other := range document.Versions(name) {
		versions = append(versions, other.Version)
	}
	if len(versions) == 0 {
		return breaks, "the target release does not have this hook"
	}
	return breaks, "the target release serves this hook only at " + strings.Join(versions, ", ")
}

func migrationAdvice(hook hookdoc.Hook) string {
	release, date, err := hook.Deprecation.EarliestRemoval(hook.Version)
	if err != nil {
		return "the target release deprecates this version without a removal date"
	}
	return fmt.Sprintf("use %s; earliest removal: %s, %s", hook.Deprecation.Replacement, release, date.Format(time.DateOnly))
}

func (r report) count(v verdict) int {
	n := 0
	for _, f := range r.Findings {
		if f.Verdict == v {
			n++
		}
	}
	return n
}

func (r report) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if r.count(fine) < len(r.Findings) {
		fmt.Fprintln(table, "VERDICT\tEXTENSION\tHANDLER\tHOOK\tMESSAGE")
	}
	for _, f := range r.Findings {
		if f.Verdict != fine {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", f.Verdict, f.Extension, f.Handler, f.Hook, f.Message)
		}
	}
	fmt.Fprintf(table, "Extensions: %d. Fine: %d, deprecated: %d, would break: %d, unknown: %d.\n",
		r.Extensions, r.count(fine), r.count(deprecated), r.count(breaks), r.count(unknown))
	return table.Flush()
}
