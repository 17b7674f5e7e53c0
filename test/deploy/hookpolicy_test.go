package deploy

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// runPolicyExtension runs the released manifest and image of config/policy, with cert-manager's certificates.
func (c *cluster) runPolicyExtension(t *testing.T) {
	const namespace = "runtime-sdk-policy-system"
	const account = "system:serviceaccount:" + namespace + ":runtime-sdk-policy"
	g := NewWithT(t)
	c.apply(t, readFile(t, released(t, "runtime-sdk-policy.yaml")))
	c.unregisterAtEnd(t, "runtime-sdk-policy")
	pods := c.readyPods(t, namespace)
	c.expectRestricted(t, namespace)
	g.Eventually(c.field("", "extensionconfig/runtime-sdk-policy", discovered)).Should(Equal("True"))
	g.Expect(c.allows(t, account, "get", "secrets", workloads)).To(BeFalse())
	g.Expect(c.allows(t, account, "list", "secrets", workloads)).To(BeFalse())
	g.Expect(c.allows(t, account, "create", "jobs.batch", workloads)).To(BeFalse())

	example := filepath.Join(testenv.Root(), "examples", "policies", "approve-new-clusters.yaml")
	g.Eventually(c.Kubectl).WithArguments(t.Context(), "", "apply", "-f", example).Should(HaveSuffix("created"))
	c.apply(t, "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: "+workloads+", name: prod, labels: {env: production}}, spec: {clusterNetwork: {apiServerPort: 443}}}")
	c.expectHeld(t, "prod", "waiting for approval")
	run(t, command(releasedBinary(t), "policy", "approve", "prod", "-n", workloads, "--kubeconfig", c.Kubeconfig))
	c.expectUnpaused(t, "prod")
	g.Eventually(c.field("", "hookpolicy/approve-new-clusters", ".status.conditions[*].status")).Should(Equal("True True"))
	expectNothingForbidden(t, pods)
}

func TestKubeconfigsComponentBindsTheExtensionsAccount(t *testing.T) {
	dir := t.TempDir()
	policy, err := filepath.Rel(dir, filepath.Join(testenv.Root(), "config", "policy"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	writeFile(t, filepath.Join(dir, "kustomization.yaml"), "resources: ["+policy+"]\ncomponents: ["+policy+"/kubeconfigs]\n")
	NewWithT(t).Expect(run(t, command("kubectl", "kustomize", dir))).To(ContainSubstring(`
  kind: ClusterRole
  name: runtime-sdk-policy-kubeconfigs
subjects:
- kind: ServiceAccount
  name: runtime-sdk-policy
  namespace: runtime-sdk-policy-system
`))
}
