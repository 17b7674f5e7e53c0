package bench

import (
	"context"
	"fmt"
	"maps"
	"math"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	rounds = 15
	// turn is long enough for a contender to pay for collecting its own garbage.
	turn = 150 * time.Millisecond
)

// contender makes one call.
type contender func() error

// contenders do the same job. floor may be nil.
type contenders struct{ upstream, ours, floor contender }

// cost is that of one call: microseconds of latency and of this process's CPU time, and allocations.
type cost struct{ latency, cpu, allocs float64 }

type costs struct{ upstream, ours, floor cost }

// measure lets the contenders take turns, so that a change in the machine's load hits all alike.
func measure(b *testing.B, name string, all contenders) costs {
	b.Helper()
	calls := map[string]contender{"upstream": all.upstream, "ours": all.ours, "floor": all.floor}
	samples := map[string][]cost{}
	for round := range 1 + rounds {
		for _, who := range slices.Sorted(maps.Keys(calls)) {
			if calls[who] == nil {
				continue
			}
			// The label is for go tool pprof -tagfocus.
			pprof.Do(b.Context(), pprof.Labels("case", name+"_"+who), func(context.Context) {
				if sample := takeTurn(b, calls[who]); round > 0 { // the first opens connections
					samples[who] = append(samples[who], sample)
				}
			})
		}
	}
	return costs{medians(samples["upstream"]), medians(samples["ours"]), medians(samples["floor"])}
}

func takeTurn(b *testing.B, call contender) cost {
	latencies := make([]float64, 0, 1<<14)
	runtime.GC()
	allocs, cpu := usage(b)
	for began := time.Now(); time.Since(began) < turn; {
		start := time.Now()
		if err := call(); err != nil {
			b.Fatal(err)
		}
		latencies = append(latencies, microseconds(time.Since(start)))
	}
	allocsAfter, cpuAfter := usage(b)
	calls := float64(len(latencies))
	return cost{latency: median(latencies), cpu: microseconds(cpuAfter-cpu) / calls, allocs: float64(allocsAfter-allocs) / calls}
}

func usage(b *testing.B) (allocs uint64, cpu time.Duration) {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	var process syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &process); err != nil {
		b.Fatal(err)
	}
	return memory.Mallocs, time.Duration(process.Utime.Nano() + process.Stime.Nano())
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func medians(samples []cost) cost {
	var latency, cpu, allocs []float64
	for _, sample := range samples {
		latency, cpu, allocs = append(latency, sample.latency), append(cpu, sample.cpu), append(allocs, sample.allocs)
	}
	return cost{median(latency), median(cpu), median(allocs)}
}

// report is a Markdown table, and its ratios by key.
type report struct {
	rows   strings.Builder
	ratios map[string]float64
}

// add takes a key that ends in _cpu or _allocs; any other is a latency.
func (r *report) add(key string, target float64, measured costs) {
	figure, unit := func(c cost) float64 { return c.latency }, " µs"
	if strings.HasSuffix(key, "_cpu") {
		figure = func(c cost) float64 { return c.cpu }
	} else if strings.HasSuffix(key, "_allocs") {
		figure, unit = func(c cost) float64 { return c.allocs }, ""
	}
	upstream, ours, floor := figure(measured.upstream), figure(measured.ours), figure(measured.floor)
	r.ratios[key] = math.Round(100*upstream/ours) / 100
	floorCell, bestCell, verdict := "", "", ""
	if floor > 0 {
		floorCell, bestCell = fmt.Sprintf("%.0f%s", floor, unit), fmt.Sprintf("%.1f", upstream/floor)
	}
	if r.ratios[key] < target {
		verdict = " (missed)"
	}
	fmt.Fprintf(&r.rows, "| `%s` | %.0f%s | %.0f%s | %s | **%.2f** | %g%s | %s |\n", key, upstream, unit, ours, unit, floorCell, r.ratios[key], target, verdict, bestCell)
}

func (r *report) String() string {
	return "| Key | Upstream | Ours | Floor | Upstream / ours | Target | Upstream / floor |\n|---|--:|--:|--:|--:|--:|--:|\n" + r.rows.String()
}
