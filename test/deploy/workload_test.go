package deploy

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	managerNamespace   = "runtime-sdk-system"
	extensionNamespace = "test-extension-system"
	// workloads is the namespace of the Clusters.
	workloads = "workloads"

	hookMessage = `.status.conditions[?(@.type=="LifecycleHooksPassed")].message`
	discovered  = `.status.conditions[?(@.type=="Discovered")].status`
)

// withClusterAPI installs the kinds that the lifecycle controller reads. Nothing acts on them.
func withClusterAPI() func(*envtest.Environment) {
	return testenv.WithCRDs(manifests.ClusterCRD(),
		schemalessCRD("controlplane.cluster.x-k8s.io", "MockControlPlane", "mockcontrolplanes"),
		schemalessCRD("cluster.x-k8s.io", "MachineDeployment", "machinedeployments"),
		schemalessCRD("cluster.x-k8s.io", "MachinePool", "machinepools"),
		schemalessCRD("cluster.x-k8s.io", "Machine", "machines"))
}

func schemalessCRD(group, kind, plural string) *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group, Labels: map[string]string{"cluster.x-k8s.io/v1beta2": "v1beta2"}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1beta2", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
			}},
		},
	}
}

func (c *cluster) install(t *testing.T, manifest string) []*pod {
	t.Helper()
	c.apply(t, manifest)
	return c.awaitManager(t)
}

// awaitManager waits for the manager's Pods and webhooks, and opts the workloads in.
func (c *cluster) awaitManager(t *testing.T) []*pod {
	t.Helper()
	pods := c.readyPods(t, managerNamespace)
	c.optIn(t)
	return pods
}

// optIn labels the namespace of the workloads, and waits until the webhooks answer.
func (c *cluster) optIn(t *testing.T) {
	t.Helper()
	c.apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+workloads+", labels: {"+optInLabel+": enabled}}}")
	g := NewWithT(t)
	g.Eventually(func() (string, error) {
		return c.Kubectl(t.Context(), workloadManifest("probe"), "create", "--dry-run=server", "-f", "-", "-o", "jsonpath={.spec.paused}")
	}).Should(Equal("true"))
	g.Eventually(c.Kubectl).WithArguments(t.Context(), "", "get", "validatingwebhookconfigurations", "-o",
		`go-template={{range .items}}{{range .webhooks}}{{if not .clientConfig.caBundle}}{{.name}}{{end}}{{end}}{{end}}`).Should(BeEmpty())
}

// unregisterAtEnd deletes an ExtensionConfig when the test ends, so that it holds no Cluster of the next one.
func (c *cluster) unregisterAtEnd(t *testing.T, name string) {
	t.Cleanup(func() {
		NewWithT(t).Expect(c.Kubectl(c.t.Context(), "", "delete", "extensionconfig", name)).To(HaveSuffix("deleted"))
	})
}

func workloadManifest(name string) string {
	return fmt.Sprintf(`
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: MockControlPlane
metadata: {namespace: %[1]s, name: %[2]s, labels: {cluster.x-k8s.io/cluster-name: %[2]s}}
spec: {version: v1.33.0}
status: {version: v1.33.0}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {namespace: %[1]s, name: %[2]s}
spec:
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: MockControlPlane, name: %[2]s}
`, workloads, name)
}

// answer has the sample extension block a hook for one Cluster, with the hook's name as its message. It passes all others.
func (c *cluster) answer(t *testing.T, name, blockedHook string) {
	t.Helper()
	c.apply(t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: test-extension},
  data: {%s.%[3]s: "{retryAfterSeconds: 1, message: held at %[3]s}"}}`, extensionNamespace, name, blockedHook))
}

func (c *cluster) expectHeld(t *testing.T, name, message string) {
	t.Helper()
	NewWithT(t).Eventually(c.field(workloads, "cluster/"+name, hookMessage)).Should(ContainSubstring(message))
}

func (c *cluster) expectUnpaused(t *testing.T, name string) {
	t.Helper()
	NewWithT(t).Eventually(c.field(workloads, "cluster/"+name, ".spec.paused")).Should(BeElementOf("", "false"))
}

// holdAtCreate creates a Cluster, and waits until it is paused and the sample extension has blocked it.
func (c *cluster) holdAtCreate(t *testing.T, name string) {
	t.Helper()
	c.answer(t, name, "BeforeClusterCreate")
	c.apply(t, workloadManifest(name))
	NewWithT(t).Expect(c.field(workloads, "cluster/"+name, ".spec.paused")()).To(Equal("true"))
	c.expectHeld(t, name, "held at BeforeClusterCreate")
}

// walkLifecycle takes a Cluster through every hold, which makes the manager use every permission that it needs.
func (c *cluster) walkLifecycle(t *testing.T, name string) {
	t.Helper()
	g := NewWithT(t)
	object, controlPlane := "cluster/"+name, "mockcontrolplane/"+name
	patch := func(target, body string, flags ...string) {
		c.kubectl(t, "", append([]string{"patch", "--namespace", workloads, target, "--type=merge", "--patch", body}, flags...)...)
	}
	controlPlanePause := c.field(workloads, controlPlane, ".metadata.annotations")

	c.holdAtCreate(t, name)
	c.answer(t, name, "BeforeClusterUpgrade")
	c.expectUnpaused(t, name)
	patch(object, `{"status": {"initialization": {"controlPlaneInitialized": true}}}`, "--subresource=status")

	patch(controlPlane, `{"spec": {"version": "v1.34.0"}}`)
	g.Expect(controlPlanePause()).To(ContainSubstring(`"cluster.x-k8s.io/paused"`))
	c.expectHeld(t, name, "held at BeforeClusterUpgrade")
	c.answer(t, name, "AfterClusterUpgrade")
	g.Eventually(controlPlanePause).ShouldNot(ContainSubstring(`"cluster.x-k8s.io/paused"`))
	patch(controlPlane, `{"status": {"version": "v1.34.0"}}`)
	c.expectHeld(t, name, "held at AfterClusterUpgrade")

	c.answer(t, name, "BeforeClusterDelete")
	c.kubectl(t, "", "delete", "--namespace", workloads, object, "--wait=false")
	c.expectHeld(t, name, "held at BeforeClusterDelete")
	denial, err := c.Kubectl(t.Context(), "", "delete", "--namespace", workloads, controlPlane)
	g.Expect(err).To(HaveOccurred())
	g.Expect(denial).To(ContainSubstring("BeforeClusterDelete"))
	c.answer(t, "other", "BeforeClusterDelete")
	g.Eventually(c.Kubectl).WithArguments(t.Context(), "", "get", "--namespace", workloads, object, "--ignore-not-found").Should(BeEmpty())
	c.kubectl(t, "", "delete", "--namespace", workloads, controlPlane)

	g.Eventually(c.field(workloads, "events", `.items[?(@.involvedObject.name=="`+name+`")].message`)).Should(ContainSubstring("held at BeforeClusterCreate"))
}
