// Package harness runs real manager binaries against a real API server, for end-to-end tests and benchmarks.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	// Patience is how long a test waits for something to happen on a busy machine.
	Patience = time.Minute
	// readyTimeout is longer, because a manager may have to load thousands of objects first.
	readyTimeout = 5 * time.Minute
	readyPolling = 10 * time.Millisecond
)

// Standalone installs what a cluster without upstream Cluster API needs: both CRDs and all webhooks.
func Standalone(env *envtest.Environment) {
	env.CRDs = append(env.CRDs, manifests.ExtensionConfigCRD(), manifests.ClusterCRD())
	env.WebhookInstallOptions.MutatingWebhooks = append(env.WebhookInstallOptions.MutatingWebhooks, manifests.MutatingWebhooks()...)
	env.WebhookInstallOptions.ValidatingWebhooks = append(env.WebhookInstallOptions.ValidatingWebhooks, manifests.ValidatingWebhooks()...)
}

// ManagerOptions say how to run a manager.
type ManagerOptions struct {
	// Binary and Kubeconfig are paths. Both are required.
	Binary, Kubeconfig string
	// Upstream says that Binary is a manager of upstream Cluster API or of a provider, and not runtime-sdk.
	// These take the same flags, but have no subcommand and no --webhook-host, so their webhooks listen on every interface.
	Upstream bool
	// Command is the subcommand of runtime-sdk, "manager" by default.
	Command []string
	// Webhooks has the address and the certificate that the API server expects.
	// If it is nil, the manager gets --webhook-port=0, which turns off the webhooks of runtime-sdk.
	Webhooks *envtest.WebhookInstallOptions
	// Flags come last on the command line, so they override the launcher's own.
	Flags []string
	// Environ is added to the test's environment. Each entry is NAME=value.
	Environ []string
}

// Manager is a manager that can be stopped and started again with the same addresses.
// It belongs to the test that created it and ends with that test, even if a subtest restarts it.
// Its methods are safe for concurrent use, except that Start writes Startup.
type Manager struct {
	Options                       ManagerOptions
	HealthAddress, MetricsAddress string
	// Startup is how long the last Start took.
	Startup time.Duration

	owner testing.TB
	mu    sync.Mutex
	runs  []*testenv.Process
}

// StartManager runs `runtime-sdk manager` as the admin of env, with env's webhooks, and waits until it is ready.
func StartManager(t testing.TB, env *testenv.Env, binary string, flags ...string) *Manager {
	t.Helper()
	m := NewManager(t, ManagerOptions{Binary: binary, Kubeconfig: env.Kubeconfig, Webhooks: &env.WebhookInstallOptions, Flags: flags})
	m.Start(t)
	return m
}

// NewManager returns a manager that is not running yet.
func NewManager(t testing.TB, options ManagerOptions) *Manager {
	t.Helper()
	return &Manager{Options: options, HealthAddress: testenv.FreeAddress(t), MetricsAddress: testenv.FreeAddress(t), owner: t}
}

func (m *Manager) command() *exec.Cmd {
	o := m.Options
	args := slices.Clone(o.Command)
	if !o.Upstream && len(args) == 0 {
		args = append(args, "manager")
	}
	args = append(args, "--kubeconfig", o.Kubeconfig, "--health-addr", m.HealthAddress, "--diagnostics-address", m.MetricsAddress, "--insecure-diagnostics")
	if o.Webhooks == nil {
		args = append(args, "--webhook-port=0")
	} else {
		args = append(args, "--webhook-port", strconv.Itoa(o.Webhooks.LocalServingPort), "--webhook-cert-dir", o.Webhooks.LocalServingCertDir)
		if !o.Upstream {
			args = append(args, "--webhook-host", o.Webhooks.LocalServingHost)
		}
	}
	cmd := exec.Command(o.Binary, append(args, o.Flags...)...)
	cmd.Env = append(os.Environ(), o.Environ...)
	return cmd
}

// Launch starts the process unless it is running, and does not wait.
func (m *Manager) Launch() {
	m.owner.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.runs) == 0 || !m.runs[len(m.runs)-1].Running() {
		m.runs = append(m.runs, testenv.Run(m.owner, m.command()))
	}
}

// Start launches the manager and waits until it is ready. t is the calling test, which fails if that does not happen.
func (m *Manager) Start(t testing.TB) {
	t.Helper()
	start := time.Now()
	m.Launch()
	m.WaitReady(t)
	m.Startup = time.Since(start)
}

// WaitReady waits until /readyz passes. It fails t at once if the process exits.
func (m *Manager) WaitReady(t testing.TB) {
	t.Helper()
	name, process, deadline := filepath.Base(m.Options.Binary), m.process(), time.After(readyTimeout)
	for err := m.Ready(); err != nil; err = m.Ready() {
		select {
		case <-process.Done():
			t.Fatalf("%s exited with status %d before it was ready", name, process.ExitCode())
		case <-deadline:
			t.Fatalf("%s is not ready after %s: %v", name, readyTimeout, err)
		case <-time.After(readyPolling):
		}
	}
}

// Ready asks /readyz once.
func (m *Manager) Ready() error {
	_, err := Get("http://" + m.HealthAddress + "/readyz")
	return err
}

// Running reports whether the manager has been launched and has not exited since.
func (m *Manager) Running() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.runs) > 0 && m.runs[len(m.runs)-1].Running()
}

// Stop shuts the manager down as the kubelet would, and returns its exit code.
func (m *Manager) Stop() int { return m.process().Stop() }

// Kill ends the manager as a crash would.
func (m *Manager) Kill() { m.process().Kill() }

// PID returns the process ID of the latest run.
func (m *Manager) PID() int { return m.process().PID() }

// Done is closed once the latest run has ended.
func (m *Manager) Done() <-chan struct{} { return m.process().Done() }

// ExitCode waits for the latest run to end.
func (m *Manager) ExitCode() int { return m.process().ExitCode() }

// Output returns everything that all runs have printed.
func (m *Manager) Output() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var all strings.Builder
	for _, run := range m.runs {
		all.WriteString(run.Output())
	}
	return all.String()
}

func (m *Manager) process() *testenv.Process {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.runs) == 0 {
		panic(fmt.Sprintf("%s has not been launched", m.Options.Binary))
	}
	return m.runs[len(m.runs)-1]
}
