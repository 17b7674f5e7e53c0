package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

var unavailable = answers(http.StatusServiceUnavailable, "")

// startBackoff fails three calls, and returns how long the fourth is told to wait.
func (r *rig) startBackoff(name string) time.Duration {
	r.t.Helper()
	for range 3 {
		r.Expect(r.try(name)).To(And(beCallError, Not(beInBackoff)))
	}
	return r.wait(name)
}

func (r *rig) wait(name string) time.Duration {
	r.t.Helper()
	err := r.try(name)
	r.Expect(err).To(beInBackoff)
	wait, _ := runtimeclient.RetryAfter(err)
	return wait
}

func TestADeadExtensionIsLeftAloneUntilItRecovers(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"connection refused", "HTTP 429", "HTTP 502", "HTTP 503", "HTTP 504"} {
		t.Run(fault, func(t *testing.T) {
			var refusing atomic.Bool
			var refused atomic.Int64
			r := newRig(t, runtimeclient.Options{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
				if refusing.Load() {
					refused.Add(1)
					return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
				}
				return (&net.Dialer{}).DialContext(ctx, network, address)
			}})
			code, err := strconv.Atoi(strings.TrimPrefix(fault, "HTTP "))
			refusing.Store(err != nil)
			m := r.add("ext", answers(code, ""), named("h", "i"))

			for i := range 1000 {
				r.Expect(r.try(strconv.Itoa(i))).To(And(beCallError, MatchError(ContainSubstring(fault))))
				r.clock.Step(time.Millisecond)
			}
			r.Expect(m.Total() + int(refused.Load())).To(BeElementOf(3, 4))

			refusing.Store(false)
			m.HandleAll(says(pass))
			r.clock.Step(3 * time.Second)
			for range 10 {
				r.Expect(r.try("a")).To(Succeed())
			}
		})
	}
}

func TestAHangingHandlerCostsThreeTimeouts(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", says(pass))
	r.Expect(r.try("a")).To(Succeed())
	m.HandleAll(hangs)
	r.register("ext", m.URL(), timeout(time.Second))

	timeouts := 0
	for range 20 {
		err := r.try("a")
		if r.Expect(err).To(MatchError(ContainSubstring("within 1s"))); !inBackoff(err) {
			timeouts++
		}
	}
	r.Expect(timeouts).To(Equal(3))
}

func TestOneBadObjectDoesNotSwitchOffTheGateForOthers(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "bad") {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = io.WriteString(w, `{"status":"Success","retryAfterSeconds":30}`)
	}, ignore)

	for range 50 {
		r.Expect(r.backup("bad")).To(Equal(passed()))
	}
	r.Expect(r.backup("good")).To(HaveField("RetryAfterSeconds", int32(30)))
	r.Expect(r.backup("bad")).To(Equal(passed()))

	r.Expect(m.Total()).To(Equal(3 + 1))
	r.Expect(r.series()).To(And(
		HaveKeyWithValue(ignoredSeries, 51.0),
		HaveKeyWithValue("backoff_refusals_total{extension=ext,group=test.example.com,hook=BeforeBackup}", 48.0),
	))
}

func TestAProxyErrorForSomeObjectsDoesNotStopTheCallsForOthers(t *testing.T) {
	t.Parallel()
	for _, bad := range [][]string{{"bad"}, {"bad1", "bad2", "bad3"}} {
		r := newRig(t, runtimeclient.Options{})
		r.add("ext", func(w http.ResponseWriter, req *http.Request) {
			if body, _ := io.ReadAll(req.Body); strings.Contains(string(body), "bad") {
				w.WriteHeader(http.StatusGatewayTimeout)
				return
			}
			says(pass)(w, req)
		})
		// The failing objects take every probe, until the wait is at its longest.
		for range 20 {
			r.clock.Step(time.Minute)
			for _, name := range bad {
				r.Expect(r.try(name)).To(beCallError)
			}
		}
		r.Expect(r.wait(bad[0])).To(BeNumerically(">", 30*time.Second))

		r.Expect(r.try("good")).To(Succeed(), "%v", bad)
	}
}

func TestThreeBadObjectsStopOnlyTheirHandler(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/fine") {
			says(pass)(w, r)
		}
	}, named("broken", "fine"))
	for _, name := range []string{"a", "b", "c"} {
		r.Expect(r.try(name)).NotTo(beInBackoff)
	}

	r.Expect(r.try("d")).To(And(beInBackoff, MatchError("BeforeBackup: broken.ext is in backoff after: the answer is empty")))
	r.Expect(m.URIs()[6:]).To(ConsistOf(ContainSubstring("/fine")))
}

func TestWaitsDoubleUpToAMinuteAndNeverGiveUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", unavailable)
	wait, want := r.startBackoff("a"), time.Second

	for probes := 1; probes <= 40; probes++ {
		r.Expect(wait).To(And(BeNumerically("~", want, want/5+1), BeNumerically("<=", time.Minute)))
		r.clock.Step(wait - 1)
		r.Expect(r.try("a")).To(beInBackoff)
		r.clock.Step(1)
		r.Expect(r.try("a")).NotTo(beInBackoff)
		r.Expect(m.Total()).To(Equal(3 + probes))
		wait, want = r.wait("a"), min(2*want, time.Minute)
	}
}

func TestBackoffOptions(t *testing.T) {
	t.Parallel()
	for _, options := range []runtimeclient.BackoffOptions{{Threshold: 1, Initial: time.Hour}, {Threshold: 1, Max: time.Millisecond}} {
		r := newRig(t, runtimeclient.Options{Backoff: options})
		r.add("ext", unavailable)
		r.Expect(r.try("a")).NotTo(beInBackoff)
		want := max(options.Initial, options.Max)
		r.Expect(r.wait("a")).To(BeNumerically("~", want, want/5))
	}
}

func TestOnlyOneProbeGoesThrough(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", unavailable, timeout(30*time.Second))
	r.clock.Step(r.startBackoff("a"))
	release, probed := make(chan struct{}), make(chan error)
	m.HandleAll(func(w http.ResponseWriter, r *http.Request) {
		<-release
		says(pass)(w, r)
	})
	go func() { probed <- r.try("a") }()
	r.Eventually(m.Total, patience).Should(Equal(4))

	during := r.try("b")
	close(release)

	r.Expect(during).To(beInBackoff)
	r.Expect(<-probed).To(Succeed())
	r.Expect(r.try("b")).To(Succeed())
}

func TestOnlyANewEndpointOrCAResetsBackoff(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", unavailable)
	r.startBackoff("a")

	r.register("ext", m.URL(), settings(prod))
	r.wait("a")

	r.register("ext", m.URL()+"/moved")
	r.startBackoff("a")

	r.register("ext", m.URL()+"/moved", trusting(testpki.Leaf(t).CA))
	r.startBackoff("a")
	r.Expect(r.try("b")).To(And(beInBackoff, MatchError(ContainSubstring("certificate is not trusted"))))
}

func TestRetryAfterSwallowsNoOtherError(t *testing.T) {
	t.Parallel()
	soon, later := &runtimeclient.CallError{RetryAfter: time.Second}, &runtimeclient.CallError{RetryAfter: time.Minute}
	for name, test := range map[string]struct {
		err  error
		want time.Duration
	}{
		"no error":              {nil, 0},
		"a fault":               {&runtimeclient.CallError{}, 0},
		"wrapped":               {fmt.Errorf("reconciling: %w", soon), time.Second},
		"the longest":           {errors.Join(soon, later, runtimeclient.ErrNotReady), time.Minute},
		"beside a failure":      {errors.Join(soon, &runtimeclient.FailureError{}), 0},
		"not ready beside more": {errors.Join(runtimeclient.ErrNotReady, io.EOF), 0},
	} {
		wait, ok := runtimeclient.RetryAfter(test.err)
		NewWithT(t).Expect(wait).To(Equal(test.want), name)
		NewWithT(t).Expect(ok).To(Equal(test.want > 0), name)
	}
}
