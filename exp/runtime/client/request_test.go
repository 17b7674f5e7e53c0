package client_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

func TestEachHandlerGetsItsVersionAndSettings(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	plain := r.add("plain", says(pass))
	tuned := r.add("tuned", says(pass), settings(map[string]string{"own": "config", "both": "config"}))
	old := r.add("old", says(`{"status":"Success","retryAfterSeconds":7,"message":"wait"}`), serving(backupV1), timeout(30*time.Second))
	request := &v2.BeforeBackupRequest{Volume: "data"}
	request.Kind, request.Settings = "Stale", map[string]string{"both": "request"}
	before := request.DeepCopy()

	response, err := runtimeclient.CallAll(r.ctx, r.client, v2.BeforeBackup, nil, request)

	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(response.RetryAfterSeconds).To(BeEquivalentTo(7))
	r.Expect(response.Message).To(Equal("h.old: wait"))
	r.Expect(request).To(Equal(before))
	const start = `{"kind":"BeforeBackupRequest","apiVersion":"test.example.com/`
	r.Expect(plain.Bodies()).To(ConsistOf(start + `v2","settings":{"both":"request"},"volume":"data"}`))
	r.Expect(tuned.Bodies()).To(ConsistOf(start + `v2","settings":{"both":"request","own":"config"},"volume":"data"}`))
	r.Expect(old.Bodies()).To(ConsistOf(start + `v1","settings":{"both":"request"},"disk":"data"}`))
	r.Expect(plain.URIs()).To(ConsistOf("/test.example.com/v2/beforebackup/h?timeout=10s"))
	r.Expect(old.URIs()).To(ConsistOf("/test.example.com/v1/beforebackup/h?timeout=30s"))
}

func TestAnOldCallerReachesANewHandler(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", says(`{"status":"Success","retryAfterSeconds":7,"reason":"Busy"}`))
	response := &v1.BeforeBackupResponse{}

	r.Expect(r.client.CallExtension(r.ctx, v1.BeforeBackup, nil, "h.ext", &v1.BeforeBackupRequest{Disk: "data"}, response)).To(Succeed())

	r.Expect(response.RetryAfterSeconds).To(BeEquivalentTo(7))
	r.Expect(m.Bodies()).To(ConsistOf(ContainSubstring(`"volume":"data"`)))
}

func TestAFailedConversionIsNeverIgnored(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	current := r.add("current", says(pass))
	r.add("old", says(`{"status":"Success","message":"`+v1.Inconvertible+`"}`), serving(backupV1), ignore)

	r.Expect(r.try(v1.Inconvertible)).To(MatchError(And(ContainSubstring("preparing the request for h.old"), ContainSubstring("no counterpart"))))
	r.Expect(current.Total()).To(BeZero(), "a request that cannot be sent to all reaches nobody")
	r.Expect(r.try("a")).To(MatchError(And(ContainSubstring("reading the answer of h.old"), ContainSubstring("no counterpart"))))
}

func TestAVersionThatTheCatalogLacksFollowsTheFailurePolicy(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	future := backupV2
	future.Version = "v9"
	m := r.add("ext", says(pass), serving(future))
	r.Expect(r.try("a")).To(And(beCallError, MatchError(ContainSubstring("version v9"))))

	r.register("ext", m.URL(), serving(future), ignore)
	r.Expect(r.try("a")).To(Succeed())
	r.Expect(r.series()).To(HaveKeyWithValue("ignored_errors_total{extension=ext,group=test.example.com,hook=BeforeBackup}", 1.0))
	r.Expect(m.Total()).To(BeZero())
}

func TestAnOversizedRequestIsNeverIgnored(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", says(pass), ignore)

	r.Expect(r.try(strings.Repeat("x", 20<<20))).To(MatchError(ContainSubstring("larger than 20 MiB")))
	r.Expect(m.Total()).To(BeZero())
}

func TestWrongArgumentsAreNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	request, response := &v2.BeforeBackupRequest{}, &v2.BeforeBackupResponse{}
	unlisted := func(*v2.BeforeBackupRequest, *v2.BeforeBackupResponse) {}

	for _, test := range []struct {
		err  error
		want string
	}{
		{r.client.CallAllExtensions(r.ctx, nil, nil, request, response), "a hook is a function"},
		{r.client.CallAllExtensions(r.ctx, unlisted, nil, request, response), "is not in the catalog"},
		{r.client.CallAllExtensions(r.ctx, v1alpha1.Discovery, nil, request, response), "use Client.Discover"},
		{r.client.CallAllExtensions(r.ctx, v1.BeforeBackup, nil, request, response), "request must be a non-nil *v1.BeforeBackupRequest"},
		{r.client.CallAllExtensions(r.ctx, v2.BeforeBackup, nil, nil, response), "request must be a non-nil"},
		{r.client.CallAllExtensions(r.ctx, v2.BeforeBackup, nil, (*v2.BeforeBackupRequest)(nil), response), "request must be a non-nil"},
		{r.client.CallExtension(r.ctx, v2.BeforeBackup, nil, "h.ext", request, nil), "response must be a non-nil"},
		{r.client.CallExtension(r.ctx, v2.BeforeBackup, nil, "h.ext", request, &v1.BeforeBackupResponse{}), "response must be a non-nil"},
	} {
		r.Expect(test.err).To(MatchError(ContainSubstring(test.want)))
	}
	r.Expect(response.Status).To(Equal(hooks.StatusFailure))
}

func TestWrongOptionsFailEveryCall(t *testing.T) {
	t.Parallel()
	for want, options := range map[string]runtimeclient.Options{
		"no Options.Catalog":   {},
		"or neither":           {Catalog: testCatalog(), CertFile: "tls.crt"},
		"must not be negative": {Catalog: testCatalog(), MaxConcurrency: -1},
	} {
		options.Registerer = prometheus.NewRegistry()
		_, err := runtimeclient.CallAll(t.Context(), runtimeclient.New(options), v2.BeforeBackup, nil, &v2.BeforeBackupRequest{})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestMaxTimeoutLowersAHandlersTimeout(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{MaxTimeout: shortTimeout})
	r.add("ext", hangs, timeout(30*time.Second))

	r.Expect(r.try("a")).To(And(beCallError, MatchError(ContainSubstring("within 100ms"))))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestAServiceIsReachedThroughTheDialerAndTheWrapper(t *testing.T) {
	t.Parallel()
	leaf := testpki.Leaf(t, "ext.ns.svc")
	service := testpki.Serve(t, leaf, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		says(`{"status":"Success","message":"`+r.Header.Get("Authorization")+" "+r.Host+r.URL.Path+`"}`)(w, r)
	}))
	r := newRig(t, runtimeclient.Options{
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, network, service.Listener.Addr().String())
		},
		WrapTransport: func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(req *http.Request) (*http.Response, error) {
				req = req.Clone(req.Context())
				req.Header.Set("Authorization", "Bearer token")
				return next.RoundTrip(req)
			})
		},
	})

	r.register("ext", "https://ext.ns.svc:443/prefix/", trusting(leaf.CA))
	r.Expect(r.backup("a")).To(HaveField("Message", "h.ext: Bearer token ext.ns.svc:443/prefix/test.example.com/v2/beforebackup/h"))

	r.register("ext", "https://other.ns.svc:443", trusting(leaf.CA))
	r.Expect(r.try("a")).To(MatchError(ContainSubstring("not other.ns.svc")))
}

func TestAPanicInTheCallersCodeIsAnErrorThatIsNeverIgnored(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{WrapTransport: func(http.RoundTripper) http.RoundTripper {
		return roundTripper(func(*http.Request) (*http.Response, error) { panic("no token") })
	}})
	r.register("a", neverCalled, ignore)
	r.register("b", neverCalled, ignore)

	r.Expect(r.try("a")).To(MatchError("BeforeBackup: calling h.a: panic: no token; calling h.b: panic: no token"))
}

// gauge is an extension that holds each call until want of them are under way.
type gauge struct {
	want    int
	reached chan struct{}

	mu           sync.Mutex
	now, highest int
}

func (g *gauge) serve(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	if g.now++; g.now > g.highest {
		if g.highest = g.now; g.highest == g.want {
			close(g.reached)
		}
	}
	g.mu.Unlock()
	select {
	case <-g.reached:
	case <-r.Context().Done():
	}
	g.mu.Lock()
	g.now--
	g.mu.Unlock()
	says(pass)(w, r)
}

func TestExtensionsRunSideBySideAndTheirHandlersInTurn(t *testing.T) {
	t.Parallel()
	for maxConcurrency, want := range map[int]int{0: 4, 2: 2, 1: 1} {
		r := newRig(t, runtimeclient.Options{MaxConcurrency: maxConcurrency})
		g := &gauge{want: want, reached: make(chan struct{})}
		var mocks []*mock
		for _, name := range []string{"a", "b", "c", "d"} {
			mocks = append(mocks, r.add(name, g.serve, named("z", "x", "y"), timeout(30*time.Second)))
		}

		r.Expect(r.try("a")).To(Succeed())

		r.Expect(g.highest).To(Equal(want))
		for _, m := range mocks {
			r.Expect(m.URIs()).To(HaveExactElements(ContainSubstring("/x?"), ContainSubstring("/y?"), ContainSubstring("/z?")))
		}
	}
}

func TestSerialCallsStopAtTheFirstError(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{MaxConcurrency: 1})
	r.add("a", answers(http.StatusInternalServerError, ""), ignore)
	r.add("b", says(`{"status":"Failure","message":"no"}`))
	later := r.add("c", says(pass), named("h", "i"), ignore)

	results, err := runtimeclient.CallEach(r.ctx, r.client, v2.BeforeBackup, nil, &v2.BeforeBackupRequest{})

	r.Expect(err).To(MatchError("BeforeBackup: h.b failed: no"))
	r.Expect(later.Total()).To(BeZero())
	r.Expect(results).To(HaveLen(4))
	r.Expect(results[2:]).To(HaveEach(And(HaveField("Err", MatchError(ContainSubstring("not called"))), HaveField("Ignored", false))))
}

// The buffer of a large request is reused, and net/http may still be sending it when the answer comes.
func TestLargeRequestsDoNotMixWhenTheAnswerComesEarly(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{Backoff: runtimeclient.BackoffOptions{Threshold: 1 << 20}})
	var whole, mixed atomic.Int64
	server := testpki.Serve(t, r.leaf, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		early := strings.HasSuffix(req.URL.Path, "/early")
		if early {
			_ = http.NewResponseController(w).EnableFullDuplex()
			w.Header().Set("Content-Length", strconv.Itoa(len(pass)))
			_, _ = io.WriteString(w, pass)
			_ = http.NewResponseController(w).Flush()
		}
		body, _ := io.ReadAll(req.Body)
		if bytes.Contains(body, []byte("XXX")) && bytes.Contains(body, []byte("YYY")) {
			mixed.Add(1)
		}
		if !early && json.Valid(body) {
			whole.Add(1)
			_, _ = io.WriteString(w, pass)
		}
	}))
	r.register("ext", server.URL, named("early", "late"), timeout(30*time.Second))

	var group sync.WaitGroup
	for _, letter := range []string{"X", "Y", "X", "Y"} {
		request := &v2.BeforeBackupRequest{Volume: strings.Repeat(letter, 500<<10)}
		group.Go(func() {
			for range 5 {
				for _, handler := range []string{"early.ext", "late.ext"} {
					_ = r.client.CallExtension(r.ctx, v2.BeforeBackup, nil, handler, request, &v2.BeforeBackupResponse{})
				}
			}
		})
	}
	group.Wait()

	r.Expect(mixed.Load()).To(BeZero())
	r.Expect(whole.Load()).To(BeEquivalentTo(20))
}
