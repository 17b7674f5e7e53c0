// Package apiserver runs a real etcd and kube-apiserver on loopback, as child processes that do not outlive their parent.
package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
)

const (
	// Host is the address that everything listens on.
	Host = "127.0.0.1"

	// startTimeout allows for a machine that is busy compiling.
	startTimeout = 2 * time.Minute
	readyPoll    = 100 * time.Millisecond
	// startAttempts allows for another program taking a port between FreePort and the child's start.
	startAttempts = 3
)

// Options configures a Server. All fields are required.
type Options struct {
	// BinaryDir has etcd and kube-apiserver. See Locate.
	BinaryDir string
	// DataDir is where etcd keeps its data.
	DataDir string
	// CredentialsDir receives keys and certificates, which are new at each start. The caller removes it.
	CredentialsDir        string
	EtcdLog, APIServerLog *os.File
}

// Server is a running etcd and kube-apiserver.
type Server struct {
	// Config and Kubeconfig give an admin's access.
	Config     *rest.Config
	Kubeconfig []byte

	etcd, api *process
}

// Start returns once the API server is ready. If it fails, it leaves no process running.
func Start(ctx context.Context, options Options) (*Server, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		s := &Server{}
		err := s.start(ctx, options)
		if err == nil {
			return s, nil
		}
		s.Stop()
		if exit, ok := errors.AsType[*exitError](err); !ok || !exit.portWasTaken() || attempt == startAttempts {
			return nil, err
		}
	}
}

func (s *Server) start(ctx context.Context, options Options) error {
	etcdURL, err := s.startEtcd(ctx, options)
	if err != nil {
		return err
	}
	credentials, err := writeCredentials(options.CredentialsDir)
	if err != nil {
		return fmt.Errorf("writing the API server's credentials: %w", err)
	}
	port, err := FreePort(ctx)
	if err != nil {
		return err
	}
	url := URL("https", port)
	if s.Config, s.Kubeconfig, err = credentials.adminAccess(url); err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(s.Config)
	if err != nil {
		return err
	}
	args := append(credentials.flags(),
		"--etcd-servers="+etcdURL, "--bind-address="+Host, "--secure-port="+strconv.Itoa(port), "--service-account-issuer="+url+"/")
	for name, value := range Flags() {
		args = append(args, "--"+name+"="+value)
	}
	if s.api, err = startProcess(filepath.Join(options.BinaryDir, "kube-apiserver"), args, options.APIServerLog); err != nil {
		return err
	}
	return s.waitUntilReady(ctx, s.api, client, url+"/readyz")
}

func (s *Server) startEtcd(ctx context.Context, options Options) (string, error) {
	port, err := FreePort(ctx)
	if err != nil {
		return "", err
	}
	url := URL("http", port)
	// etcd has no peers here, so any port will do for them.
	args := []string{"--data-dir=" + options.DataDir, "--listen-client-urls=" + url, "--advertise-client-urls=" + url, "--listen-peer-urls=" + URL("http", 0)}
	if s.etcd, err = startProcess(filepath.Join(options.BinaryDir, "etcd"), args, options.EtcdLog); err != nil {
		return "", err
	}
	return url, s.waitUntilReady(ctx, s.etcd, http.DefaultClient, url+"/health")
}

// waitUntilReady polls url until it answers with 200. It gives up as soon as a child exits.
func (s *Server) waitUntilReady(ctx context.Context, p *process, client *http.Client, url string) error {
	ctx, cancel := s.WhileRunning(ctx)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextCancel(ctx, readyPoll, true, func(context.Context) (bool, error) {
		response, err := client.Do(request)
		if err == nil {
			_ = response.Body.Close()
		}
		return err == nil && response.StatusCode == http.StatusOK, nil
	})
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s was not ready after %s; its log is %s", p.name, startTimeout, p.logPath)
	}
	return context.Cause(ctx)
}

// WhileRunning returns a context that is also canceled when etcd or kube-apiserver exits.
// Its context.Cause then says which one exited, how, and where its log is.
func (s *Server) WhileRunning(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	for _, p := range []*process{s.etcd, s.api} {
		if p == nil {
			continue
		}
		go func() {
			select {
			case <-p.exited:
				cancel(p.exitError())
			case <-ctx.Done():
			}
		}()
	}
	return ctx, func() { cancel(nil) }
}

// Stop ends both processes and waits for them.
func (s *Server) Stop() {
	// The API server stores nothing itself, and its graceful shutdown can take minutes if it is not ready or has lost etcd.
	if s.api != nil {
		s.api.kill()
	}
	if s.etcd != nil {
		s.etcd.stop()
	}
}

// FreePort returns a port of Host that nothing listened on a moment ago.
func FreePort(ctx context.Context) (int, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", net.JoinHostPort(Host, "0"))
	if err != nil {
		return 0, fmt.Errorf("finding a free port: %w", err)
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// URL returns the URL of a port of Host, without a path.
func URL(scheme string, port int) string {
	return scheme + "://" + net.JoinHostPort(Host, strconv.Itoa(port))
}
