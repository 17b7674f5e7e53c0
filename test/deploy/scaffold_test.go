package deploy

import (
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capi-runtime/runtime-sdk/internal/testenv"
)

// newProject has `runtime-sdk new` write the extension "quota".
func newProject(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "quota")
	run(t, command(releasedBinary(t), "new", "quota", "--dir", dir, "--module", "example.com/quota", "--hooks", "BeforeClusterCreate", "--sdk-path", testenv.Root()))
	return dir
}

func TestNewProjectDeploys(t *testing.T) {
	g := NewWithT(t)
	project, binary, archive := newProject(t), filepath.Join(t.TempDir(), "extension"), filepath.Join(t.TempDir(), "image.tar")
	build := command("go", "-C", project, "build", "-trimpath", "-o", binary, ".")
	build.Env = append(build.Env, "CGO_ENABLED=0")
	run(t, build)
	run(t, command("go", "-C", "hack/image", "run", ".", "--name", registry+"/quota:"+version, "--entrypoint", "/extension", "--output", archive, runtime.GOARCH+"="+binary))
	manifest := run(t, command("kubectl", "kustomize", filepath.Join(project, "config", "default")))

	c := startCluster(t, withClusterAPI())
	c.images[find[appsv1.Deployment](t, manifest, "Deployment").Spec.Template.Spec.Containers[0].Image] = unpack(t, archive)
	c.resolve = []string{"--resolve=" + c.expose(t, find[corev1.Service](t, manifest, "Service"))}
	c.install(t, readFile(t, released(t, "runtime-sdk-standalone.yaml")))
	c.apply(t, manifest)
	// It has not been discovered, so it may hold a gate.
	c.apply(t, workloadManifest("first"))
	c.expectHeld(t, "first", "quota")

	for _, p := range c.runPods(t, "quota-system") {
		g.Expect(p.Spec.Volumes).To(ConsistOf(HaveField("Name", "certs")), "it has no token")
	}
	c.expectRestricted(t, "quota-system")
	c.expectReachableFromManager(t, "quota-system")
	g.Eventually(c.field("", "extensionconfig/quota", ".status.handlers[*].requestHook.hook")).Should(Equal("BeforeClusterCreate"))
	c.expectUnpaused(t, "first")
}
