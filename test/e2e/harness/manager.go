// Package harness runs the real manager binary against a real API server, for end-to-end tests and benchmarks.
package harness

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/internal/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testenv"
)

// Patience is how long anything may take on a busy machine.
const Patience = time.Minute

// Standalone installs what a cluster without stock Cluster API has: both CRDs and all webhooks.
func Standalone(env *envtest.Environment) {
	env.CRDs = append(env.CRDs, manifests.ExtensionConfigCRD(), manifests.ClusterCRD())
	manifests.AddWebhooks(&env.WebhookInstallOptions, true)
}

// Manager is a running `runtime-sdk manager`.
type Manager struct {
	*testenv.Process
	HealthAddress, MetricsAddress string
	// Startup is the time from starting the process until /readyz passed.
	Startup time.Duration
}

// StartManager runs the manager until the test ends, and waits until it is ready. Later flags win over earlier ones.
func StartManager(t testing.TB, env *testenv.Env, binary string, flags ...string) *Manager {
	t.Helper()
	m := &Manager{HealthAddress: testenv.FreeAddress(t), MetricsAddress: testenv.FreeAddress(t)}
	hooks := env.WebhookInstallOptions
	start := time.Now()
	m.Process = testenv.Run(t, exec.Command(binary, append([]string{
		"manager", "--kubeconfig", env.Kubeconfig,
		"--webhook-host", hooks.LocalServingHost, "--webhook-port", strconv.Itoa(hooks.LocalServingPort), "--webhook-cert-dir", hooks.LocalServingCertDir,
		"--health-addr", m.HealthAddress, "--diagnostics-address", m.MetricsAddress, "--insecure-diagnostics",
	}, flags...)...))
	gomega.NewWithT(t).Eventually(func() error {
		select {
		case <-m.Done():
			return gomega.StopTrying("the manager exited")
		default:
			_, err := Get("http://" + m.HealthAddress + "/readyz")
			return err
		}
	}, Patience, 20*time.Millisecond).Should(gomega.Succeed())
	m.Startup = time.Since(start)
	return m
}

// Metrics returns the text of /metrics.
func (m *Manager) Metrics() (string, error) { return Get("http://" + m.MetricsAddress + "/metrics") }

// Sum adds up the series of a metric whose labels contain any of the fragments, or all if there are none.
func (m *Manager) Sum(metric string, fragments ...string) (float64, error) {
	text, err := m.Metrics()
	total := 0.0
	for line := range strings.Lines(text) {
		space := strings.LastIndexByte(line, ' ')
		matches := len(fragments) == 0
		for _, fragment := range fragments {
			matches = matches || strings.Contains(line, fragment)
		}
		if matches && (strings.HasPrefix(line, metric+"{") || strings.HasPrefix(line, metric+" ")) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
			total += value
		}
	}
	return total, err
}

// Writes returns how many writes the manager has sent to the API server, Events included.
func (m *Manager) Writes() (float64, error) {
	return m.Sum("rest_client_requests_total", `method="POST"`, `method="PUT"`, `method="PATCH"`, `method="DELETE"`)
}

// Get returns the body of a 200.
func Get(url string) (string, error) {
	resp, err := (&http.Client{Timeout: Patience}).Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", resp.Status, body)
	}
	return string(body), err
}
