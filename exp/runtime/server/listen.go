package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

const (
	// idleTimeout is longer than that of clients, so that the client closes an idle connection first.
	idleTimeout = 2 * time.Minute
	// maxHeaderBytes leaves room for a bearer token and tracing.
	maxHeaderBytes = 64 << 10
)

// Start serves HTTPS until ctx ends. It then drains: after Options.DrainDelay it stops listening,
// and returns once the calls in progress are answered, or after 30 s. A server starts only once.
func (s *Server) Start(ctx context.Context) error {
	if s.started.Swap(true) {
		return errors.New("the extension server was already started")
	}
	listener := s.options.Listener
	if listener == nil {
		var err error
		if listener, err = (&net.ListenConfig{}).Listen(ctx, "tcp", s.options.Addr); err != nil {
			return fmt.Errorf("starting the extension server: %w", err)
		}
	}
	defer listener.Close()
	files, err := s.openTLSFiles()
	if err != nil {
		return fmt.Errorf("starting the extension server: %w", err)
	}

	logger := klog.FromContext(ctx)
	var connections sync.WaitGroup
	httpServer := s.newHTTPServer(ctx, files, &connections)
	defer httpServer.Close()
	stopped := make(chan error, 1)
	go func() { stopped <- httpServer.Serve(tls.NewListener(listener, files.config(s.options.MinTLSVersion))) }()
	logger.Info("Serving hooks", "address", listener.Addr().String())

	select {
	case err := <-stopped:
		return fmt.Errorf("serving hooks: %w", err)
	case <-ctx.Done():
	}

	// http.Server.Shutdown is not used, because it drops a request on a connection that was just accepted.
	s.draining.Store(true)
	httpServer.SetKeepAlivesEnabled(false)
	time.Sleep(s.options.DrainDelay)
	_ = listener.Close()
	<-stopped
	drained := make(chan struct{})
	go func() {
		connections.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(protocol.MaxTimeout):
		logger.Info("Stopping with calls still in progress, because their callers have timed out")
	}
	return nil
}

type credentialsKey struct{}

func (s *Server) newHTTPServer(ctx context.Context, files tlsFiles, connections *sync.WaitGroup) *http.Server {
	return &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Close a connection when the certificates have changed since its handshake.
			if current, _ := files.current(); r.Context().Value(credentialsKey{}) != current {
				w.Header().Set("Connection", "close")
			}
			s.ServeHTTP(w, r)
		}),
		// Handlers get the logger of ctx, but are not canceled with it, so that they can finish during shutdown.
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			current, _ := files.current()
			return context.WithValue(ctx, credentialsKey{}, current)
		},
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				connections.Add(1)
			case http.StateClosed, http.StateHijacked:
				connections.Done()
			default:
			}
		},
		ReadHeaderTimeout: s.options.ReadTimeout,
		ReadTimeout:       2 * s.options.ReadTimeout,
		WriteTimeout:      protocol.MaxTimeout + 2*s.options.ReadTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(logr.ToSlogHandler(klog.FromContext(ctx)), slog.LevelInfo),
	}
}

type tlsFiles struct {
	keyPair   *certs.Reloader[tls.Certificate]
	clientCAs *certs.Reloader[x509.CertPool]
}

type credentials struct {
	keyPair   *tls.Certificate
	clientCAs *x509.CertPool
}

func (s *Server) openTLSFiles() (tlsFiles, error) {
	dir := s.options.CertDir
	if dir == "" {
		return tlsFiles{}, errors.New("it has no Options.CertDir, and hooks are called only over HTTPS")
	}
	files := tlsFiles{keyPair: certs.KeyPair(filepath.Join(dir, certs.CertFile), filepath.Join(dir, certs.KeyFile))}
	if s.options.ClientCAFile != "" {
		files.clientCAs = certs.Pool(s.options.ClientCAFile)
	}
	_, err := files.current()
	return files, err
}

// current returns the last certificates that could be read. It fails only if they were never read.
func (f tlsFiles) current() (c credentials, err error) {
	if c.keyPair, err = f.keyPair.Get(); err == nil && f.clientCAs != nil {
		c.clientCAs, err = f.clientCAs.Get()
	}
	return c, err
}

func (f tlsFiles) config(minVersion uint16) *tls.Config {
	return &tls.Config{MinVersion: minVersion, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		current, err := f.current()
		if err != nil {
			return nil, err
		}
		config := &tls.Config{
			MinVersion:   minVersion,
			Certificates: []tls.Certificate{*current.keyPair},
			// HTTP/2 would send all calls over one connection, and so to one replica of a Service.
			NextProtos: []string{"http/1.1"},
			// A resumed session would skip verification against rotated certificates.
			SessionTicketsDisabled: true,
		}
		if current.clientCAs != nil {
			config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, current.clientCAs
		}
		return config, nil
	}}
}
