// Package window says whether a weekly maintenance window is open, and when it opens next.
package window

import (
	"slices"
	"time"
	_ "time/tzdata" // the image has no time zone database
)

const (
	day = 24 * time.Hour
	// maxDuration is a week, after which the window opens again.
	maxDuration = 7 * day
	// searchDays bounds the search for the next opening, which exceptions can put off for centuries.
	searchDays = 3 * 366
)

// Window is a period that repeats every week.
type Window struct {
	days     []time.Weekday
	start    time.Duration
	duration time.Duration
	zone     *time.Location
	except   []dateRange
}

// dateRange includes both ends. A date is its midnight in UTC, so that every date exists and has 24 hours.
type dateRange struct{ from, to time.Time }

// IsOpen reports whether now is inside the window.
func (w *Window) IsOpen(now time.Time) bool {
	today := w.dateOf(now)
	if w.isExcepted(today) {
		return false
	}
	for date := today.Add(-w.duration - day).Truncate(day); !date.After(today.Add(day)); date = date.Add(day) {
		if !slices.Contains(w.days, date.Weekday()) {
			continue
		}
		if opens := w.instant(date.Add(w.start)); !now.Before(opens) && now.Before(opens.Add(w.duration)) {
			return true
		}
	}
	return false
}

// NextOpening returns the first time after now at which a closed window is open, in the window's time zone.
// It returns false if there is none in three years.
func (w *Window) NextOpening(now time.Time) (time.Time, bool) {
	for i := range searchDays {
		date := w.dateOf(now).Add(time.Duration(i) * day)
		if w.isExcepted(date) {
			continue
		}
		// A window opens at its start, or at midnight if it was running when an exception ended.
		for _, candidate := range []time.Time{w.instant(date), w.instant(date.Add(w.start))} {
			if candidate.After(now) && w.IsOpen(candidate) {
				return candidate, true
			}
		}
	}
	return time.Time{}, false
}

func (w *Window) isExcepted(date time.Time) bool {
	return slices.ContainsFunc(w.except, func(r dateRange) bool { return !date.Before(r.from) && !date.After(r.to) })
}

func (w *Window) dateOf(t time.Time) time.Time {
	year, month, dayOfMonth := t.In(w.zone).Date()
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC)
}

// instant returns the first moment at which the local clock shows wall or a later time. That is the earlier one if
// the clocks go back, and the moment of the change if they skip it. time.Date leaves both cases unspecified.
func (w *Window) instant(wall time.Time) time.Time {
	// No zone is a whole day ahead of UTC, so the clock has not reached wall at the start.
	for period := wall.Add(-day).In(w.zone); ; {
		_, offset := period.Zone()
		candidate := wall.Add(-time.Duration(offset) * time.Second).In(w.zone)
		if candidate.Before(period) {
			return period
		}
		_, end := period.ZoneBounds()
		if candidate.Before(end) || !end.After(period) {
			return candidate
		}
		period = end
	}
}
