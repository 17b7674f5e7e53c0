package catalog

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// Deprecation announces that a version of a hook will be removed.
type Deprecation struct {
	// Release is the release that announced the deprecation, such as v1.4.0.
	Release string
	// Date is the date of that release, such as 2026-03-01.
	Date string
	// Replacement is the version of the hook to move to, such as v1beta1.
	Replacement string
}

func (d *Deprecation) validate() error {
	if d == nil {
		return nil
	}
	if _, err := version.ParseGeneric(d.Release); err != nil {
		return fmt.Errorf("the deprecation's release %q is not a version such as v1.4.0", d.Release)
	}
	if _, err := time.Parse(time.DateOnly, d.Date); err != nil {
		return fmt.Errorf("the deprecation's date %q is not a date such as 2026-03-01", d.Date)
	}
	if d.Replacement == "" {
		return errors.New("the deprecation has no replacement version")
	}
	return nil
}

// EarliestRemoval returns the first release and the first date at which hookVersion may be removed. Both must be reached.
// A GA version stays for 3 releases and 12 months after its deprecation, and a beta version for 2 releases and 6 months.
// An alpha version may be removed immediately.
func (d *Deprecation) EarliestRemoval(hookVersion string) (release string, date time.Time, err error) {
	if d == nil {
		return "", time.Time{}, errors.New("the hook is not deprecated")
	}
	if err := d.validate(); err != nil {
		return "", time.Time{}, err
	}
	releases, months := uint(3), 12
	switch {
	case strings.Contains(hookVersion, "alpha"):
		releases, months = 0, 0
	case strings.Contains(hookVersion, "beta"):
		releases, months = 2, 6
	}
	announced := version.MustParseGeneric(d.Release)
	day, _ := time.Parse(time.DateOnly, d.Date)
	return fmt.Sprintf("v%d.%d", announced.Major(), announced.Minor()+releases), day.AddDate(0, months, 0), nil
}

// DeprecationNotice returns a sentence with the replacement and the earliest removal, or "" if the hook is not deprecated.
func (d Definition) DeprecationNotice() string {
	deprecation := d.Meta.Deprecation
	if deprecation == nil {
		return ""
	}
	release, date, _ := deprecation.EarliestRemoval(d.Version) // validated when the hook was added
	return fmt.Sprintf("%s %s is deprecated since %s: use %s; it may be removed in %s or later, but not before %s",
		d.GroupVersion(), d.Hook, deprecation.Release, deprecation.Replacement, release, date.Format(time.DateOnly))
}
