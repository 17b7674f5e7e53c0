//go:build !race

// These take ten times as long under the race detector, so make test-limits runs them without it.

package client_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

// peakMemory returns the most memory that the Go runtime held from the operating system while work ran.
func peakMemory(work func()) (peak uint64) {
	debug.FreeOSMemory()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for tick := time.Tick(5 * time.Millisecond); ; {
		metrics.Read(samples)
		peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
		select {
		case <-done:
			return peak
		case <-tick:
		}
	}
}

// Not parallel: it measures the memory of the whole process.
func TestLargeAnswersShareOneBudget(t *testing.T) {
	const count = 60
	r := newRig(t, runtimeclient.Options{})
	for i := range 6 {
		r.add("ext"+strconv.Itoa(i), blocksWithMessage(19<<10, i%2 == 0), ignore, timeout(30*time.Second))
	}
	responses, errs := make([]*v2.BeforeBackupResponse, count), make([]error, count)

	peak := peakMemory(func() {
		var group sync.WaitGroup
		for i := range count {
			group.Go(func() {
				// On a slow machine the last calls run out of time, and are told to ask again.
				for again := true; again; again = isBusy(errs[i]) {
					responses[i], errs[i] = r.call("h.ext"+strconv.Itoa(i%6), strconv.Itoa(i))
				}
			})
		}
		group.Wait()
	})

	t.Logf("%d answers took at most %d MiB", count, peak>>20)
	r.Expect(peak >> 20).To(BeNumerically("<", 400))
	r.Expect(errors.Join(errs...)).To(Succeed())
	r.Expect(responses).To(HaveEach(HaveField("RetryAfterSeconds", int32(30))))
}

// Not parallel: it measures what the whole process allocates.
func TestAHugeAnswerIsRefusedInBoundedMemory(t *testing.T) {
	const mebibytes = 300
	plain := bytes.Repeat([]byte(" "), 1<<20)
	zip := func(data []byte) []byte {
		var zipped bytes.Buffer
		writer := gzip.NewWriter(&zipped)
		_, _ = writer.Write(data)
		_ = writer.Close()
		return zipped.Bytes()
	}
	for name, test := range map[string]struct {
		header      http.Header
		start, each []byte
	}{
		"chunked":  {nil, []byte(pass), plain},
		"declared": {http.Header{"Content-Length": {strconv.Itoa(len(pass) + mebibytes<<20)}}, []byte(pass), plain},
		"gzip":     {http.Header{"Content-Encoding": {"gzip"}}, zip([]byte(pass)), zip(plain)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, runtimeclient.Options{})
			r.add("ext", func(w http.ResponseWriter, _ *http.Request) {
				for key, values := range test.header {
					w.Header()[key] = values
				}
				_, err := w.Write(test.start)
				for i := 0; i < mebibytes && err == nil; i++ {
					_, err = w.Write(test.each)
				}
			}, timeout(30*time.Second))

			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := r.try("a")
			runtime.ReadMemStats(&after)

			r.Expect(err).To(And(beCallError, MatchError(ContainSubstring("larger than 20 MiB"))))
			t.Logf("allocated %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
			r.Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 100<<20))
		})
	}
}

func TestAHugeAnswerThatRefusesOrAsksToWaitHoldsUnderIgnore(t *testing.T) {
	const block = `{"status":"Success","retryAfterSeconds":30}`
	huge := strings.Repeat("x", 21<<20)
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", nil, ignore, timeout(30*time.Second))
	for name, handler := range map[string]http.HandlerFunc{
		"before the size limit":  says(`{"retryAfterSeconds":30,"status":"Success","message":"` + huge + `"}`),
		"after the size limit":   says(`{"message":"` + huge + `",` + block[1:]),
		"after a quoted failure": says(`{"status":"Success","message":"` + huge + `status: failed` + huge[:1<<20] + `","retryAfterSeconds":30}`),
		"across the size limit":  says(`{"message":"` + huge[:20<<20-20] + `","retryAfterSeconds":30}`),
	} {
		m.HandleAll(handler)
		r.Expect(r.try("a")).To(And(beFailure, MatchError(ContainSubstring("asks to wait"))), name)
	}
	huge = huge[:20<<20]
	for _, body := range []string{
		`{"status":"Failure","message":"` + huge + `"}`,
		`{"log":"` + huge[:1<<20] + `","status":"Failure","message":"` + huge + `"}`,
		`{"message":"` + huge + `","status":"Failure"}`,
	} {
		m.HandleAll(says(body))
		response, err := r.backup("a")
		r.Expect(err).To(And(beFailure, MatchError(ContainSubstring("h.ext failed"))), "%.100s", body)
		r.Expect(response.Status).To(Equal(hooks.StatusFailure))
	}
	r.Expect(m.Total()).To(Equal(7), "refusals must not start a backoff")
}
