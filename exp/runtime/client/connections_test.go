package client_test

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

const (
	serviceURL = "https://localhost"
	callers    = 32
)

// service stands in for kube-proxy: it gives each new connection to the next endpoint, and counts those that are open.
type service struct {
	open atomic.Int64

	mu        sync.Mutex
	endpoints []string
	dialled   int
}

func (s *service) dial(ctx context.Context, network, _ string) (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dialled++
	connection, err := (&net.Dialer{}).DialContext(ctx, network, s.endpoints[s.dialled%len(s.endpoints)])
	if err != nil {
		return nil, err
	}
	s.open.Add(1)
	return &countedConn{Conn: connection, closed: sync.OnceFunc(func() { s.open.Add(-1) })}, nil
}

func (s *service) route(endpoints ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endpoints = endpoints
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c *countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

// replica is our own server.
type replica struct {
	address string
	calls   atomic.Int64
	cancel  context.CancelFunc
}

func (p *replica) probe() error {
	connection, err := net.Dial("tcp", p.address)
	if err != nil {
		return err
	}
	return connection.Close()
}

func (r *rig) startReplica(options server.Options) *replica {
	r.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.Expect(err).NotTo(HaveOccurred())
	options.Catalog, options.Listener, options.ReadTimeout = testCatalog(), listener, 10*time.Second
	srv, err := server.New(options)
	r.Expect(err).NotTo(HaveOccurred())
	p := &replica{address: listener.Addr().String()}
	r.Expect(server.Handle(srv, "h", v2.BeforeBackup, func(context.Context, *v2.BeforeBackupRequest, *v2.BeforeBackupResponse) error {
		p.calls.Add(1)
		time.Sleep(time.Millisecond) // its work, so that a restart meets calls under way
		return nil
	}, server.HandlerOptions{})).To(Succeed())

	ctx, cancel := context.WithCancel(r.ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- srv.Start(ctx) }()
	p.cancel = cancel
	r.t.Cleanup(func() {
		r.client.Registry().Remove("ext")
		cancel()
		r.Expect(<-stopped).To(Succeed())
	})
	return p
}

// load calls from 32 goroutines while more is true, and returns their errors.
func (r *rig) load(more func() bool) error {
	errs := make([]error, callers)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() {
			for errs[i] == nil && more() {
				errs[i] = r.try(strconv.Itoa(i))
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

func TestCallsSpreadOverReplicas(t *testing.T) {
	s := &service{}
	r := newRig(t, runtimeclient.Options{Dial: s.dial})
	options := server.Options{CertDir: testpki.Dir(t, r.leaf)}
	a, b := r.startReplica(options), r.startReplica(options)
	s.route(a.address, b.address)
	r.register("ext", serviceURL, timeout(30*time.Second))

	var started atomic.Int64
	r.Expect(r.load(func() bool { return started.Add(1) <= 1024 })).To(Succeed())

	t.Logf("%d calls to %d", a.calls.Load(), b.calls.Load())
	r.Expect([]int64{a.calls.Load(), b.calls.Load()}).To(HaveEach(BeNumerically(">=", 1024/4)))
}

func TestNoCallFailsWhileReplicasRestart(t *testing.T) {
	s := &service{}
	r := newRig(t, runtimeclient.Options{Dial: s.dial})
	options := server.Options{CertDir: testpki.Dir(t, r.leaf), DrainDelay: 50 * time.Millisecond}
	older, newer := r.startReplica(options), r.startReplica(options)
	s.route(older.address, newer.address)
	r.register("ext", serviceURL, timeout(30*time.Second))
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	failures := make(chan error, 1)
	go func() { failures <- r.load(func() bool { return ctx.Err() == nil }) }()
	// A new replica may get no calls while the other has enough connections for all callers. The next restart then stops the busy one.
	served := func() int64 { return older.calls.Load() + newer.calls.Load() }
	waitForCalls := func() {
		t.Helper()
		before := served()
		r.Eventually(func() bool { return served() > before+200 || len(failures) > 0 }, patience).Should(BeTrue())
		if len(failures) > 0 {
			t.Fatalf("every caller failed: %v", <-failures)
		}
	}

	for range 4 {
		waitForCalls()
		next := r.startReplica(options)
		s.route(newer.address, next.address)
		older.cancel()
		r.Eventually(older.probe, patience).Should(MatchError(syscall.ECONNREFUSED))
		older, newer = newer, next
	}
	waitForCalls()
	stop()

	r.Expect(<-failures).To(Succeed())
}

func TestOnlyAKeptAliveConnectionThatTurnsOutClosedIsRetried(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{Backoff: runtimeclient.BackoffOptions{Threshold: 100}})
	m := r.add("ext", nil)
	for name, test := range map[string]struct {
		script []http.HandlerFunc
		passes bool
	}{
		"closed once":             {[]http.HandlerFunc{raw("", false), says(pass)}, true},
		"closed twice":            {[]http.HandlerFunc{raw("", false), raw("", false)}, false},
		"closed while it answers": {[]http.HandlerFunc{raw("HTTP/1.1 200", false)}, false},
	} {
		m.HandleAll(says(pass))
		r.Expect(r.try("a")).To(Succeed())
		before := m.Total()
		m.HandleAll(func(w http.ResponseWriter, r *http.Request) { test.script[m.Total()-before-1](w, r) })

		r.Expect(r.try("a") == nil).To(Equal(test.passes), name)
		r.Expect(m.Total()-before).To(Equal(len(test.script)), name)
	}
}

func withCertificate(dir string, s *service) runtimeclient.Options {
	return runtimeclient.Options{CertFile: filepath.Join(dir, certs.CertFile), KeyFile: filepath.Join(dir, certs.KeyFile), Dial: s.dial}
}

func TestMutualTLSRefusesACallerWithoutTheRightCertificate(t *testing.T) {
	t.Parallel()
	s := &service{}
	trusted := testpki.Dir(t, testpki.Leaf(t))
	host := newRig(t, withCertificate(trusted, s))
	p := host.startReplica(server.Options{CertDir: testpki.Dir(t, host.leaf), ClientCAFile: filepath.Join(trusted, certs.CAFile)})
	s.route(p.address)

	for _, options := range []runtimeclient.Options{{Dial: s.dial}, withCertificate(testpki.Dir(t, testpki.Leaf(t)), s)} {
		r := newRig(t, options)
		r.register("ext", serviceURL, trusting(host.leaf.CA))
		r.Expect(r.try("a")).To(beCallError)
	}
	r := newRig(t, withCertificate(t.TempDir(), s))
	r.register("ext", serviceURL, trusting(host.leaf.CA), ignore)
	r.Expect(r.try("a")).To(MatchError(os.ErrNotExist), "the caller's own fault is never ignored")
	r.Expect(p.calls.Load()).To(BeZero())

	host.Expect(host.client.Validate()).To(Succeed())
	host.register("ext", serviceURL)
	host.Expect(host.try("a")).To(Succeed())
}

func TestEveryCertificateRotatesWithoutARestart(t *testing.T) {
	t.Parallel()
	var served atomic.Pointer[tls.ConnectionState]
	s := &service{}
	firstClient, secondClient, secondServer := testpki.Leaf(t), testpki.Leaf(t), testpki.Leaf(t)
	clientDir := testpki.Dir(t, firstClient)
	options := withCertificate(clientDir, s)
	options.WrapTransport = func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			resp, err := next.RoundTrip(req)
			if err == nil {
				served.Store(resp.TLS)
			}
			return resp, err
		})
	}
	r := newRig(t, options)
	serverDir, clientCAs := testpki.Dir(t, r.leaf), filepath.Join(testpki.Dir(t, firstClient), certs.CAFile)
	s.route(r.startReplica(server.Options{CertDir: serverDir, ClientCAFile: clientCAs}).address)
	r.register("ext", serviceURL, trusting(slices.Concat(r.leaf.CA, secondServer.CA)))
	r.Expect(r.try("a")).To(Succeed())
	call := func() error {
		r.clock.Step(time.Minute)
		return r.try("a")
	}

	r.Expect(secondServer.Write(serverDir)).To(Succeed())
	r.Eventually(func() []byte {
		r.Expect(call()).To(Succeed())
		return served.Load().PeerCertificates[0].Raw
	}, patience, 50*time.Millisecond).Should(Equal(testpki.KeyPair(t, secondServer).Certificate[0]))

	r.register("ext", serviceURL, trusting(r.leaf.CA))
	r.Expect(call()).To(MatchError(ContainSubstring("not trusted")), "a withdrawn CA must not live on in a connection")
	r.register("ext", serviceURL, trusting(secondServer.CA))
	r.Expect(call()).To(Succeed())

	r.Expect(os.WriteFile(clientCAs, secondClient.CA, 0o600)).To(Succeed())
	r.Eventually(call, patience, 50*time.Millisecond).ShouldNot(Succeed())
	r.Expect(secondClient.Write(clientDir)).To(Succeed())
	r.Eventually(call, patience, 50*time.Millisecond).Should(Succeed())
	r.Eventually(s.open.Load, patience).Should(BeEquivalentTo(1))
}

// Not parallel: it counts the goroutines of the whole process.
func TestExtensionsThatComeAndGoLeaveNothing(t *testing.T) {
	s := &service{}
	r := newRig(t, runtimeclient.Options{Dial: s.dial, Backoff: runtimeclient.BackoffOptions{Threshold: 1}})
	m := r.serve(nil)
	s.route(m.Address)
	before := goleak.IgnoreCurrent()

	for i := range 300 {
		name := "ext" + strconv.Itoa(i%100)
		r.register(name, serviceURL+":"+strconv.Itoa(1+i%100), ignore)
		m.HandleAll(func(w http.ResponseWriter, req *http.Request) {
			if i%3 == 0 {
				r.client.Registry().Remove(name) // while a call is under way
			}
			unavailable(w, req)
		})
		r.Expect(errors.Join(r.try("a"), r.try("a"))).To(Succeed())
		r.client.Registry().Remove(name)
	}

	r.Expect(m.Total()).To(Equal(300), "a name that comes back must not find its old backoff")
	r.Expect(r.series()).To(BeEmpty())
	r.Eventually(s.open.Load, patience).Should(BeZero())
	r.Eventually(func() error { return goleak.Find(before) }, patience).Should(Succeed())
}
