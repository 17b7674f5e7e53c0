package harness

import (
	"io"
	"net"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// StartReplicas runs count managers with the same options, and waits until all are ready.
// Each has a webhook port of its own. At the address in options.Webhooks, a proxy does the job of a Service:
// it passes each new connection to one of the replicas that are ready.
// For leader election, pass its flags in options.Flags. Each of adjust is called with the options of each replica.
func StartReplicas(t testing.TB, count int, options ManagerOptions, adjust ...func(*ManagerOptions)) []*Manager {
	t.Helper()
	replicas := make([]*Manager, count)
	for i := range replicas {
		own := options
		if options.Webhooks != nil {
			webhooks := *options.Webhooks
			webhooks.LocalServingPort = testenv.FreePort(t)
			own.Webhooks = &webhooks
		}
		for _, change := range adjust {
			change(&own)
		}
		replicas[i] = NewManager(t, own)
	}
	if options.Webhooks != nil {
		listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", options.webhookAddress())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		go (&service{replicas: replicas}).serve(listener)
	}
	for _, replica := range replicas {
		replica.Launch()
	}
	for _, replica := range replicas {
		replica.WaitReady(t)
	}
	return replicas
}

func (o ManagerOptions) webhookAddress() string {
	return net.JoinHostPort(o.Webhooks.LocalServingHost, strconv.Itoa(o.Webhooks.LocalServingPort))
}

// service spreads TCP connections over the webhook ports of the ready replicas.
type service struct {
	replicas []*Manager
	turn     atomic.Int64
}

func (s *service) serve(listener net.Listener) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			return
		}
		go s.forward(connection)
	}
}

func (s *service) forward(front net.Conn) {
	defer front.Close()
	back := s.dial()
	if back == nil {
		return
	}
	go func() {
		defer back.Close()
		_, _ = io.Copy(back, front)
	}()
	_, _ = io.Copy(front, back)
}

// dial returns nil if no replica is ready.
func (s *service) dial() net.Conn {
	first := int(s.turn.Add(1))
	for i := range s.replicas {
		replica := s.replicas[(first+i)%len(s.replicas)]
		if !replica.Running() || replica.Ready() != nil {
			continue
		}
		if connection, err := net.Dial("tcp", replica.Options.webhookAddress()); err == nil {
			return connection
		}
	}
	return nil
}
