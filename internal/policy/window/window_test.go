package window_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/window"
)

func parse(g Gomega, step policyv1.WindowStep) *window.Window {
	w, errs := window.Parse(&step, field.NewPath("window"))
	g.Expect(errs).To(BeEmpty())
	return w
}

func weekly(day, start string, duration policyv1.Duration, zone string, except ...policyv1.DateRange) policyv1.WindowStep {
	return policyv1.WindowStep{Days: []string{day}, Start: start, Duration: duration, TimeZone: zone, Except: except}
}

func TestWindowOpensAndCloses(t *testing.T) {
	const berlin = "Europe/Berlin"
	for name, tc := range map[string]struct {
		step policyv1.WindowStep
		// The window is closed from after until opens, and open from then until closes. All are in UTC.
		after, opens, closes string
	}{
		"in winter":                         {weekly("Saturday", "02:00", "4h", berlin), "2027-01-04 00:00", "2027-01-09 01:00", "2027-01-09 05:00"},
		"in summer":                         {weekly("Saturday", "02:00", "4h", berlin), "2027-07-05 00:00", "2027-07-10 00:00", "2027-07-10 04:00"},
		"past midnight":                     {weekly("Saturday", "22:00", "6h", berlin), "2027-01-04 00:00", "2027-01-09 21:00", "2027-01-10 03:00"},
		"over several days":                 {weekly("Friday", "18:00", "60h", "UTC"), "2027-01-05 00:00", "2027-01-08 18:00", "2027-01-11 06:00"},
		"at a time that the clocks skip":    {weekly("Sunday", "02:30", "1h", berlin), "2027-03-22 00:00", "2027-03-28 01:00", "2027-03-28 02:00"},
		"while the clocks go forward":       {weekly("Sunday", "01:00", "4h", berlin), "2027-03-22 00:00", "2027-03-28 00:00", "2027-03-28 04:00"},
		"after the clocks went forward":     {weekly("Sunday", "06:00", "1h", berlin), "2027-03-22 00:00", "2027-03-28 04:00", "2027-03-28 05:00"},
		"at a time that comes twice":        {weekly("Sunday", "02:30", "15m", berlin), "2027-10-25 00:00", "2027-10-31 00:30", "2027-10-31 00:45"},
		"not again in the repeated hour":    {weekly("Sunday", "02:30", "15m", berlin), "2027-10-31 00:45", "2027-11-07 01:30", "2027-11-07 01:45"},
		"after the clocks went back":        {weekly("Sunday", "06:00", "1h", berlin), "2027-10-25 00:00", "2027-10-31 05:00", "2027-10-31 06:00"},
		"skipped, west of Greenwich":        {weekly("Sunday", "02:30", "1h", "America/New_York"), "2027-03-08 00:00", "2027-03-14 07:00", "2027-03-14 08:00"},
		"twice, west of Greenwich":          {weekly("Sunday", "01:30", "15m", "America/New_York"), "2027-11-01 00:00", "2027-11-07 05:30", "2027-11-07 05:45"},
		"on a day without a midnight":       {weekly("Sunday", "00:00", "2h", "America/Santiago"), "2023-08-28 00:00", "2023-09-03 04:00", "2023-09-03 06:00"},
		"with an offset of 45 minutes":      {weekly("Monday", "00:00", "1h", "Asia/Kathmandu"), "2027-01-01 00:00", "2027-01-03 18:15", "2027-01-03 19:15"},
		"a day ahead of UTC":                {weekly("Monday", "09:00", "1h", "Pacific/Kiritimati"), "2027-01-01 00:00", "2027-01-03 19:00", "2027-01-03 20:00"},
		"every day":                         {policyv1.WindowStep{Start: "23:00", Duration: "2h", TimeZone: "UTC"}, "2027-01-05 01:00", "2027-01-05 23:00", "2027-01-06 01:00"},
		"after an exception":                {weekly("Saturday", "02:00", "4h", berlin, policyv1.DateRange{From: "2027-12-20", To: "2028-01-01"}), "2027-12-19 00:00", "2028-01-08 01:00", "2028-01-08 05:00"},
		"until an exception starts":         {weekly("Saturday", "22:00", "6h", berlin, policyv1.DateRange{From: "2027-01-10"}), "2027-01-04 00:00", "2027-01-09 21:00", "2027-01-09 23:00"},
		"from the end of an exception":      {weekly("Saturday", "22:00", "6h", berlin, policyv1.DateRange{From: "2027-01-09"}), "2027-01-04 00:00", "2027-01-09 23:00", "2027-01-10 03:00"},
		"at the end of a distant leap year": {weekly("Monday", "12:00", "1h", berlin), "2040-12-26 00:00", "2040-12-31 11:00", "2040-12-31 12:00"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			at := func(text string) time.Time {
				parsed, err := time.Parse("2006-01-02 15:04", text)
				g.Expect(err).NotTo(HaveOccurred())
				return parsed
			}
			w, opens, closes := parse(g, tc.step), at(tc.opens), at(tc.closes)
			next, ok := w.NextOpening(at(tc.after))
			g.Expect(ok).To(BeTrue())
			g.Expect(next).To(BeTemporally("==", opens))
			g.Expect([]bool{w.IsOpen(opens.Add(-time.Second)), w.IsOpen(opens), w.IsOpen(closes.Add(-time.Second)), w.IsOpen(closes)}).To(Equal([]bool{false, true, true, false}))
		})
	}
}

func TestWindowThatNeverOpens(t *testing.T) {
	g := NewWithT(t)
	_, ok := parse(g, weekly("Monday", "00:00", "1h", "UTC", policyv1.DateRange{From: "2000-01-01", To: "9999-01-01"})).NextOpening(time.Unix(2e9, 0))
	g.Expect(ok).To(BeFalse())
}

// TestWindowAgreesWithAWatchedClock steps a clock through the weeks around a change of its offset.
// It opens the window when the clock first shows a start or jumps past it, and closes it after the duration.
func TestWindowAgreesWithAWatchedClock(t *testing.T) {
	const tick, day = 15 * time.Minute, 24 * time.Hour
	zones := []string{"UTC", "Europe/Berlin", "Europe/Dublin", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Pacific/Chatham", "Asia/Kolkata", "Africa/Cairo"}
	for seed := range uint64(150) {
		g, random := NewWithT(t), rand.New(rand.NewPCG(seed, 0))
		zone, err := time.LoadLocation(zones[seed%uint64(len(zones))])
		g.Expect(err).NotTo(HaveOccurred())
		middle := time.Date(2024+random.IntN(12), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, time.UTC)
		if _, change := middle.In(zone).ZoneBounds(); !change.IsZero() {
			middle = change
		}
		// Most starts are in the hours in which clocks change.
		start := time.Duration((92+random.IntN([]int{20, 20, 96}[random.IntN(3)]))%96) * tick
		duration := time.Duration(1+random.IntN([]int{8, 200}[random.IntN(2)])) * tick
		excepted := middle.AddDate(0, 0, random.IntN(7)-3).Format(time.DateOnly)
		step := policyv1.WindowStep{
			Days:  []string{middle.In(zone).Weekday().String(), time.Weekday(random.IntN(7)).String()},
			Start: time.Time{}.Add(start).Format("15:04"), Duration: policyv1.Duration(duration.String()), TimeZone: zone.String(), Except: []policyv1.DateRange{{From: excepted}},
		}
		w, description := parse(g, step), fmt.Sprintf("seed %d: %+v", seed, step)

		var latestShown, closes, promised time.Time
		for now := middle.Add(-8 * day); now.Before(middle.Add(9 * day)); now = now.Add(tick) {
			local := now.In(zone)
			shown := time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), 0, 0, time.UTC)
			for _, opening := range []time.Time{shown.Truncate(day).Add(start - day), shown.Truncate(day).Add(start)} {
				if !latestShown.IsZero() && opening.After(latestShown) && !opening.After(shown) && slices.Contains(step.Days, opening.Weekday().String()) {
					closes = now.Add(duration)
				}
			}
			if shown.After(latestShown) {
				latestShown = shown
			}
			if now.Before(middle.Add(-5 * day)) {
				continue // a window that opened before the clock was watched may still be open
			}
			open := now.Before(closes) && local.Format(time.DateOnly) != excepted
			if w.IsOpen(now) != open || !promised.IsZero() && open != now.Equal(promised) {
				t.Fatalf("%s: at %s the window should be open=%t, and was promised for %s", description, local, open, promised)
			}
			if open {
				promised = time.Time{}
			} else if promised.IsZero() {
				promised, _ = w.NextOpening(now)
			}
		}
	}
}

func TestBadWindowsAreRefused(t *testing.T) {
	for want, step := range map[string]policyv1.WindowStep{
		`days[0]: Unsupported value: "Sat"`:     weekly("Sat", "02:00", "4h", "UTC"),
		`start: Invalid value: "24:00"`:         weekly("Monday", "24:00", "4h", "UTC"),
		`duration: Invalid value: "1d"`:         weekly("Monday", "02:00", "1d", "UTC"),
		`duration: Invalid value: "169h"`:       weekly("Monday", "02:00", "169h", "UTC"),
		`timeZone: Invalid value: ""`:           weekly("Monday", "02:00", "4h", ""),
		`timeZone: Invalid value: "Local"`:      weekly("Monday", "02:00", "4h", "Local"),
		`from: Invalid value: "2027-02-30"`:     weekly("Monday", "02:00", "4h", "UTC", policyv1.DateRange{From: "2027-02-30"}),
		`"2027-01-01": must not be before from`: weekly("Monday", "02:00", "4h", "UTC", policyv1.DateRange{From: "2027-12-20", To: "2027-01-01"}),
	} {
		_, errs := window.Parse(&step, field.NewPath("window"))
		NewWithT(t).Expect(errs).To(ConsistOf(MatchError(ContainSubstring(want))))
	}
}
