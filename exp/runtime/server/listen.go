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

	"github.com/capi-runtime/runtime-sdk/internal/certs"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
)

const (
	// idleTimeout is longer than that of clients, so that they are the ones to close.
	idleTimeout = 2 * time.Minute
	// maxHeaderBytes leaves room for a bearer token and tracing.
	maxHeaderBytes = 64 << 10
)

// Start serves HTTPS until ctx ends. It then drains: after Options.DrainDelay it stops listening,
// and returns once the calls under way are answered, or after 30 s. A server starts only once.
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

	// Not http.Server.Shutdown: it drops a request on a connection that it had just accepted.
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
		logger.Info("Giving up on calls that outlasted every caller's timeout")
	}
	return nil
}

type credentialsKey struct{}

func (s *Server) newHTTPServer(ctx context.Context, files tlsFiles, connections *sync.WaitGroup) *http.Server {
	return &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// A connection ends with the certificates that it was made under.
			if current, _ := files.current(); r.Context().Value(credentialsKey{}) != current {
				w.Header().Set("Connection", "close")
			}
			s.ServeHTTP(w, r)
		}),
		// Handlers keep ctx's logger, and outlive its end to finish their calls.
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

// current can fail only until the files were first read.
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
			// Without HTTP/2, even stock's calls spread over the replicas of a Service.
			NextProtos: []string{"http/1.1"},
			// A resumed session would outlive a rotation.
			SessionTicketsDisabled: true,
		}
		if current.clientCAs != nil {
			config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, current.clientCAs
		}
		return config, nil
	}}
}
