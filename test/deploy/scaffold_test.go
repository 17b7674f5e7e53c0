package deploy

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// newProject has `runtime-sdk new` write the extension "quota".
func newProject(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "quota")
	run(t, newProjectCommand(release(t), dir))
	return dir
}

func newProjectCommand(release, dir string) *exec.Cmd {
	return command(filepath.Join(release, "runtime-sdk-linux-"+runtime.GOARCH),
		"new", "quota", "--dir", dir, "--module", "example.com/quota", "--hooks", "BeforeClusterCreate", "--sdk-path", testenv.Root())
}

const quotaImage = registry + "/quota:" + version

// builtProject is a new project with its image in image.tar. It needs the release.
var builtProject = shared("quota", func(dir string) error {
	binary := filepath.Join(dir, "extension")
	return runAll(newProjectCommand(filepath.Join(scratch, "release"), dir), buildStatic(dir, binary),
		command("go", "-C", "hack/image", "run", ".", "--name", quotaImage, "--entrypoint", "/extension", "--output", filepath.Join(dir, "image.tar"), runtime.GOARCH+"="+binary))
})

func (c *cluster) runNewProject(t *testing.T) {
	g := NewWithT(t)
	manifest := run(t, command("kubectl", "kustomize", filepath.Join(builtProject(t), "config", "default")))
	importImage(t, filepath.Join(builtProject(t), "image.tar"))
	tagImage(t, quotaImage, find[appsv1.Deployment](t, manifest, "Deployment").Spec.Template.Spec.Containers[0].Image)

	c.kubectl(t, "", "cordon", nodeName)
	c.apply(t, manifest)
	c.unregisterAtEnd(t, "quota")
	// The Cluster waits, because an extension that has not been discovered yet may have a blocking handler.
	c.apply(t, workloadManifest("first"))
	c.expectHeld(t, "first", "quota")

	c.kubectl(t, "", "uncordon", nodeName)
	for _, p := range c.readyPods(t, "quota-system") {
		g.Expect(p.Spec.Volumes).To(ConsistOf(HaveField("Name", "certs")), "it has no token")
	}
	c.expectRestricted(t, "quota-system")
	c.expectReachableFromManager(t, "quota-system")
	g.Eventually(c.field("", "extensionconfig/quota", ".status.handlers[*].requestHook.hook")).Should(Equal("BeforeClusterCreate"))
	c.expectUnpaused(t, "first")
}
