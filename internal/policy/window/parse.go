package window

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
)

// weekdays is in the order of time.Weekday.
var weekdays = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}

// Parse returns the window that a step describes. It is usable only if there are no errors.
func Parse(step *policyv1.WindowStep, path *field.Path) (*Window, field.ErrorList) {
	var errs field.ErrorList
	w, days := &Window{}, step.Days
	if len(days) == 0 {
		days = weekdays
	}
	for i, name := range days {
		index := slices.Index(weekdays, name)
		if index < 0 {
			errs = append(errs, field.NotSupported(path.Child("days").Index(i), name, weekdays))
		}
		w.days = append(w.days, time.Weekday(index))
	}

	start, err := time.Parse("15:04", step.Start)
	if err != nil {
		errs = append(errs, field.Invalid(path.Child("start"), step.Start, `must be a time of day from "00:00" to "23:59"`))
	}
	w.start = time.Duration(start.Hour())*time.Hour + time.Duration(start.Minute())*time.Minute

	if w.duration, err = time.ParseDuration(string(step.Duration)); err != nil || w.duration < time.Minute || w.duration > maxDuration {
		errs = append(errs, field.Invalid(path.Child("duration"), step.Duration, "must be between 1m and 168h, such as 4h or 1h30m"))
	}
	// LoadLocation takes "" as UTC, and "Local" as the zone of whichever machine it runs on.
	if w.zone, err = time.LoadLocation(step.TimeZone); err != nil || step.TimeZone == "" || step.TimeZone == "Local" {
		errs = append(errs, field.Invalid(path.Child("timeZone"), step.TimeZone, "must be an IANA time zone, such as Europe/Berlin or UTC"))
	}

	for i, except := range step.Except {
		from, fromErr := time.Parse(time.DateOnly, except.From)
		to, toErr := time.Parse(time.DateOnly, cmp.Or(except.To, except.From))
		switch at := path.Child("except").Index(i); {
		case fromErr != nil:
			errs = append(errs, field.Invalid(at.Child("from"), except.From, "must be a date as YYYY-MM-DD"))
		case toErr != nil:
			errs = append(errs, field.Invalid(at.Child("to"), except.To, "must be a date as YYYY-MM-DD"))
		case to.Before(from):
			errs = append(errs, field.Invalid(at.Child("to"), except.To, "must not be before from"))
		}
		w.except = append(w.except, dateRange{from, to})
	}
	return w, errs
}
