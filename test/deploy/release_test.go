package deploy

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestReleaseIsCompleteAndReportsItsVersion(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	check := command("sha256sum", "--check", "--strict", "SHA256SUMS")
	check.Dir = release(t)
	g.Expect(strings.Fields(strings.ReplaceAll(run(t, check), ": OK", ""))).To(ConsistOf(
		"LICENSE", "openapi.yaml", "runtime-sdk-linux-"+runtime.GOARCH, "runtime-sdk.oci.tar", "test-extension.oci.tar",
		"runtime-sdk.yaml", "runtime-sdk-standalone.yaml", "runtime-sdk-monitoring.yaml", "runtime-sdk-policy.yaml", "test-extension.yaml",
		"runtime-extension-components.yaml", "runtime-sdk-policy-components.yaml", "test-extension-components.yaml", "metadata.yaml",
		"runtime-sdk-"+version[1:]+".tgz",
	))
	g.Expect(run(t, command(releasedBinary(t), "version"))).To(HavePrefix("runtime-sdk " + version + " "))
	g.Expect(run(t, command(releasedBinary(t), "version", "-o", "json"))).To(ContainSubstring(`"version": "` + version + `"`))
}

func TestReleaseNeedsAVersion(t *testing.T) {
	g, baselines := NewWithT(t), t.TempDir()
	_, err := output(command("make", "--keep-going", "release", "VERSION=1.2", "ALLOW_BREAKING=1", "BASELINES="+baselines))
	g.Expect(err).To(MatchError(ContainSubstring("such as VERSION=v1.2.3")))
	g.Expect(os.ReadDir(baselines)).To(BeEmpty(), "a refused release must not record baselines")
}

func TestWorkflowIsValid(t *testing.T) {
	run(t, command("actionlint", "-shellcheck=", ".github/workflows/ci.yaml"))
}

func TestImagesAreReproducible(t *testing.T) {
	t.Parallel()
	release(t)
	again := t.TempDir()
	run(t, makeInto(again, "image"))
	for _, name := range []string{"runtime-sdk.oci.tar", "test-extension.oci.tar"} {
		run(t, command("cmp", released(t, name), filepath.Join(again, name)))
	}
}
