package scale

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	handlers = 10
	patience = 5 * time.Minute
)

// costs has times in seconds and memory in MiB.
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

	fmt.Print("\n| Measure | 100 | 1,000 | Growth |\n|---|--:|--:|--:|\n")
	row := func(name, unit string, small, large float64) {
		fmt.Printf("| %s | %.2f %s | %.2f %s | %.1f |\n", name, small, unit, large, unit, large/small)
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

	restarted := f.newManager()
	restarted.Start(b)
	limited.ready = restarted.Startup.Seconds()
	return limited, unlimited
}

// fleet is a control plane with ExtensionConfigs. Discovery hangs for every tenth of them.
type fleet struct {
	*testing.B
	*WithT
	binary    string
	size      int
	env       *testenv.Env
	extension *mockext.Extension
}

func (f *fleet) serve() {
	var offers []string
	for i := range handlers {
		offers = append(offers, mockext.Offer("h"+strconv.Itoa(i), "BeforeClusterCreate"))
	}
	f.extension = mockext.NewWithOptions(f.B, mockext.Options{Record: mockext.RecordCounts})
	discovered := mockext.Discovered(offers...)
	f.extension.ReplyWith(mockext.Discovery, func(call mockext.Call) mockext.Reply {
		return mockext.Reply{Body: discovered, Hang: strings.HasPrefix(call.Path, "/0/")}
	})
}

func (f *fleet) create() {
	for i := range f.size {
		f.Expect(f.env.Client.Create(f.Context(), &runtimev1.ExtensionConfig{
			ObjectMeta: metav1.ObjectMeta{Name: "ext" + strconv.Itoa(i)},
			Spec:       runtimev1.ExtensionConfigSpec{ClientConfig: runtimev1.ClientConfig{URL: f.extension.URL() + "/" + strconv.Itoa(i%10), CABundle: f.extension.CA()}},
		})).To(Succeed())
	}
}

func (f *fleet) newManager(flags ...string) *harness.Manager {
	return harness.NewManager(f.B, harness.ManagerOptions{Binary: f.binary, Kubeconfig: f.env.Kubeconfig, Flags: flags})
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
	m := f.newManager(flags...)
	m.Launch()
	defer m.Stop()
	for discovered := map[string]bool{}; len(discovered) < f.size*9/10; {
		config, ok := (<-watch.ResultChan()).Object.(*runtimev1.ExtensionConfig)
		f.Expect(ok).To(BeTrue(), "the watch ended with %d discovered", len(discovered))
		if meta.IsStatusConditionTrue(config.Status.Conditions, runtimev1.DiscoveredCondition) && len(config.Status.Handlers) == handlers {
			discovered[config.Name] = true
		}
	}
	elapsed := time.Since(start)

	cpu, err := m.Sum("process_cpu_seconds_total")
	f.Expect(err).NotTo(HaveOccurred())
	memory, err := m.Sum("process_resident_memory_bytes")
	f.Expect(err).NotTo(HaveOccurred())
	return costs{discovered: elapsed.Seconds(), cpu: cpu, memory: memory / (1 << 20)}
}
