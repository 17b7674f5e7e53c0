package deploy

import (
	"encoding/base64"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// TestFollow runs config/default in a cluster where somebody else owns the ExtensionConfig CRD, as upstream Cluster API does.
func TestFollow(t *testing.T) { isolated(t, testFollow) }

func testFollow(t *testing.T) {
	g := NewWithT(t)
	foreign := manifests.ExtensionConfigCRD()
	foreign.Labels = nil
	c := startCluster(t, withClusterAPI(), testenv.WithCRDs(foreign))

	manifest := readFile(t, released(t, "runtime-sdk.yaml"))
	g.Expect(manifest).NotTo(Or(ContainSubstring("kind: CustomResourceDefinition"), ContainSubstring("/validate-extensionconfig")))
	extension := readFile(t, released(t, "test-extension.yaml"))
	managers := c.install(t, manifest)
	for _, verb := range []string{"create", "update", "patch", "delete"} {
		g.Expect(c.allows(t, managerUser, verb, extensionConfigs, "")).To(BeFalse())
		g.Expect(c.allows(t, managerUser, verb, "extensionconfigs/status.runtime.cluster.x-k8s.io", "")).To(BeFalse())
	}
	g.Expect(c.allows(t, managerUser, "get", "secrets", extensionNamespace)).To(BeFalse())

	c.apply(t, extension)
	c.readyPods(t, extensionNamespace)
	// The owner of the CRD is responsible for injecting the CA.
	ca := base64.StdEncoding.EncodeToString(c.secret(t, extensionNamespace, "test-extension-tls")["ca.crt"])
	c.kubectl(t, "", "patch", "extensionconfig/test-extension", "--type=merge", "--patch", fmt.Sprintf(`{"spec": {"clientConfig": {"caBundle": %q}}}`, ca))

	c.walkLifecycle(t, "one")
	g.Expect(c.field("", "extensionconfig/test-extension", ".status")()).To(BeEmpty())
	expectNothingForbidden(t, managers)

	// Uninstall as docs/operating.md describes.
	c.holdAtCreate(t, "left")
	c.kubectl(t, "", "label", "namespaces", "--all", "sdk.runtime.cluster.x-k8s.io/lifecycle-hooks-")
	run(t, command(releasedBinary(t), "release", "--all-namespaces", "--kubeconfig", c.Kubeconfig))
	c.kubectl(t, manifest, "delete", "--wait=false", "-f", "-")
	g.Expect(c.kubectl(t, "", "get", "--namespace", workloads, "cluster/left", "-o", "yaml")).NotTo(Or(
		ContainSubstring("paused: true"), ContainSubstring("sdk.runtime.cluster.x-k8s.io/"), ContainSubstring("LifecycleHooksPassed")))
	g.Expect(c.field("", "extensionconfig/test-extension", ".metadata.name")()).To(Equal("test-extension"), "upstream's objects stay")
}
