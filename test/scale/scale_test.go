package scale

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testpki"
)

const (
	handlers = 10
	// maxGrowth is what ten times the size may cost.
	maxGrowth = 12
	patience  = 5 * time.Minute
)

// costs are in seconds and MiB.
type costs struct{ discovered, cpu, memory, ready float64 }

func BenchmarkScale(b *testing.B) {
	binary := testenv.Build(b, ".")
	var small, large costs
	var unlimitedSmall, unlimitedLarge costs
	b.Run("100", func(b *testing.B) { small, unlimitedSmall = measure(b, binary, 100) })
	b.Run("1000", func(b *testing.B) { large, unlimitedLarge = measure(b, binary, 1000) })
	if b.Failed() {
		return
	}

	fmt.Printf("\n| Measure | 100 | 1,000 | Growth (at most %d) |\n|---|--:|--:|--:|\n", maxGrowth)
	row := func(name, unit string, small, large float64) {
		verdict := ""
		if large > maxGrowth*small {
			verdict = " (missed)"
		}
		fmt.Printf("| %s | %.2f %s | %.2f %s | %.1f%s |\n", name, small, unit, large, unit, large/small, verdict)
	}
	row("Start until the healthy ones are discovered", "s", unlimitedSmall.discovered, unlimitedLarge.discovered)
	row("The same at the default `--kube-api-qps`", "s", small.discovered, large.discovered)
	row("The manager's CPU time until then", "s", small.cpu, large.cpu)
	row("Its resident memory then", "MiB", small.memory, large.memory)
	row("Restart until ready", "s", small.ready, large.ready)
	fmt.Println()
}

// measure discovers the same ExtensionConfigs twice: with default flags, and with no limit on the rate of status writes.
func measure(b *testing.B, binary string, size int) (limited, unlimited costs) {
	f := &fleet{B: b, WithT: NewWithT(b), binary: binary, size: size}
	f.env = testenv.Start(b, testenv.WithCRDs(manifests.ExtensionConfigCRD()))
	f.serve()
	f.create()
	unlimited = f.discover("--kube-api-qps=100000", "--kube-api-burst=100000")
	f.Expect(f.env.Client.DeleteAllOf(b.Context(), &runtimev1.ExtensionConfig{})).To(Succeed())
	f.create()
	limited = f.discover()

	start := time.Now()
	restarted := f.startManager()
	f.Eventually(http.Get, patience, 5*time.Millisecond).WithArguments(restarted.health + "/readyz").Should(HaveHTTPStatus(http.StatusOK))
	limited.ready = time.Since(start).Seconds()
	return limited, unlimited
}

// fleet is a control plane with ExtensionConfigs, of which every tenth hangs.
type fleet struct {
	*testing.B
	*WithT
	binary string
	size   int
	env    *testenv.Env
	url    string
	ca     []byte
}

func (f *fleet) serve() {
	var offers []string
	for i := range handlers {
		offers = append(offers, fmt.Sprintf(`{"name":"h%d","requestHook":{"apiVersion":"%s/v1alpha1","hook":"BeforeClusterCreate"}}`, i, hooks.Group))
	}
	leaf := testpki.Leaf(f.B)
	f.ca, f.url = leaf.CA, testpki.Serve(f.B, leaf, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if strings.HasPrefix(r.URL.Path, "/0/") {
			<-r.Context().Done()
			return
		}
		_, _ = fmt.Fprintf(w, `{"status":"Success","handlers":[%s]}`, strings.Join(offers, ","))
	})).URL
}

func (f *fleet) create() {
	for i := range f.size {
		f.Expect(f.env.Client.Create(f.Context(), &runtimev1.ExtensionConfig{
			ObjectMeta: metav1.ObjectMeta{Name: "ext" + strconv.Itoa(i)},
			Spec:       runtimev1.ExtensionConfigSpec{ClientConfig: runtimev1.ClientConfig{URL: f.url + "/" + strconv.Itoa(i%10), CABundle: f.ca}},
		})).To(Succeed())
	}
}

type manager struct {
	*testenv.Process
	health, metrics string
}

func (f *fleet) startManager(flags ...string) manager {
	health, metrics := testenv.FreeAddress(f.B), testenv.FreeAddress(f.B)
	return manager{testenv.Run(f.B, exec.Command(f.binary, append([]string{
		"manager", "--kubeconfig", f.env.Kubeconfig, "--webhook-port=0", "--health-addr", health, "--diagnostics-address", metrics, "--insecure-diagnostics",
	}, flags...)...)), "http://" + health, "http://" + metrics}
}

// discover runs a manager until every healthy extension's handlers are in its status.
func (f *fleet) discover(flags ...string) costs {
	list := &runtimev1.ExtensionConfigList{}
	f.Expect(f.env.Client.List(f.Context(), list, client.Limit(1))).To(Succeed())
	watch, err := f.env.Client.Watch(f.Context(), list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
	f.Expect(err).NotTo(HaveOccurred())
	defer watch.Stop()
	defer time.AfterFunc(patience, watch.Stop).Stop()

	start := time.Now()
	m := f.startManager(flags...)
	defer m.Stop()
	for discovered := map[string]bool{}; len(discovered) < f.size*9/10; {
		config, ok := (<-watch.ResultChan()).Object.(*runtimev1.ExtensionConfig)
		f.Expect(ok).To(BeTrue(), "the watch ended with %d discovered", len(discovered))
		if meta.IsStatusConditionTrue(config.Status.Conditions, runtimev1.DiscoveredCondition) && len(config.Status.Handlers) == handlers {
			discovered[config.Name] = true
		}
	}
	elapsed := time.Since(start)

	resp, err := http.Get(m.metrics + "/metrics")
	f.Expect(err).NotTo(HaveOccurred())
	defer resp.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(resp.Body)
	f.Expect(err).NotTo(HaveOccurred())
	return costs{
		discovered: elapsed.Seconds(),
		cpu:        families["process_cpu_seconds_total"].GetMetric()[0].GetCounter().GetValue(),
		memory:     families["process_resident_memory_bytes"].GetMetric()[0].GetGauge().GetValue() / (1 << 20),
	}
}
