package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

func TestSandboxResumesWithoutPolicies(t *testing.T) {
	t.Parallel()
	g, dir, binary := NewWithT(t), t.TempDir(), testenv.Build(t, ".")
	testenv.DependOnFiles(t, "config/samples", "examples/policies")
	first := testenv.Run(t, exec.Command(binary, "sandbox", "--dir", filepath.Join(dir, "box"), "--policies"))
	g.Eventually(first.Output, 3*harness.Patience).Should(MatchRegexp(`(?m)Their Jobs get no Pods.*\nReady`))
	sandboxKubectl(t, dir, "apply", "-f", filepath.Join(testenv.Root(), "examples/policies/approve-new-clusters.yaml"), "-f", filepath.Join(testenv.Root(), "config/samples/production"))
	sandboxKubectl(t, dir, "wait", "cluster/prod", "--for", "condition=LifecycleHooksPassed=False", "--timeout", "60s")
	g.Expect(first.Stop()).To(BeZero())

	second := startSandbox(t, binary, dir)
	g.Expect(second.Output()).To(ContainSubstring("HookPolicies are kept, but have no effect"))
	sandboxKubectl(t, dir, "wait", "cluster/prod", "--for", "condition=LifecycleHooksPassed", "--timeout", "60s")
	g.Expect(sandboxKubectl(t, dir, "get", "hookpolicies", "-o", "name")).To(ContainSubstring("approve-new-clusters"))
}
