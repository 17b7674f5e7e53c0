package fleet

import (
	"bytes"
	"fmt"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// BenchmarkStatus compares runtime-sdk status on two namespaces, in which every tenth Cluster waits. No manager runs.
func BenchmarkStatus(b *testing.B) {
	const runs, waitingOneIn = 5, 10
	env, binary := startEnv(b), testenv.Build(b, ".")
	var costs [][2]time.Duration
	fmt.Print("\n| Clusters | Time of `status` | Its CPU |\n|---|---|---|\n")
	for _, size := range []int{*largeFleet / 10, *largeFleet} {
		n := tenant{harness.NewTenant(b, env), b}
		n.createAll(names("c", size-size/waitingOneIn))
		n.writeAll(names("waiting", size/waitingOneIn), func(name string) error {
			cluster := n.NewCluster(name)
			if err := env.Client.Create(b.Context(), cluster); err != nil {
				return err
			}
			return objects.StoreCondition(b.Context(), env.Client, cluster, metav1.Condition{
				Type: runtimev1.LifecycleHooksPassedCondition, Status: metav1.ConditionFalse, Reason: runtimev1.HookBlockedReason, LastTransitionTime: metav1.Now(),
			}, objects.NewWait(plan.BeforeClusterCreate, []string{"gate.ext"}))
		})
		var elapsed, cpu []time.Duration
		for range runs {
			cmd, start := exec.CommandContext(b.Context(), binary, "status", "--kubeconfig", env.Kubeconfig, "-n", n.Namespace), time.Now()
			output, err := cmd.Output()
			n.Expect(err).NotTo(HaveOccurred())
			elapsed, cpu = append(elapsed, time.Since(start)), append(cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
			n.Expect(bytes.Count(output, []byte("gate.ext"))).To(Equal(size / waitingOneIn))
		}
		costs = append(costs, [2]time.Duration{median(elapsed), median(cpu)})
		fmt.Printf("| %d | %.0f ms | %.0f ms |\n", size, milliseconds(median(elapsed)), milliseconds(median(cpu)))
	}
	elapsed, cpu := float64(costs[1][0])/float64(costs[0][0]), float64(costs[1][1])/float64(costs[0][1])
	fmt.Printf("| Growth | %.1f times | %.1f times |\n", elapsed, cpu)
	if max(elapsed, cpu) > maxGrowth {
		b.Errorf("the time grew %.1f times and CPU %.1f times; the limit is %d", elapsed, cpu, maxGrowth)
	}
}
