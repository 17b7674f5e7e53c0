package author_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/testenv"
)

// projectEnv keeps a generated project to the modules that are there, and spares it vetting all that it imports.
func projectEnv() []string {
	return append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=-vet=off -buildvcs=false", "MAKEFLAGS=", "MAKELEVEL=")
}

func TestNewWritesAProjectThatPassesCheck(t *testing.T) {
	g, dir := NewWithT(t), filepath.Join(t.TempDir(), "new")
	inProject := func(name string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Env = dir, projectEnv()
		output, err := cmd.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(output))
		return string(output)
	}
	g.Expect(run(t, "", "new all --module example.org/team/all --dir", dir, "--sdk-path", testenv.Root(), "--hooks", strings.Join(hookrequest.Names(), ","))).To(exit(0))
	g.Expect(inProject("make", "build", "test")).To(ContainSubstring("ok  \texample.org/team/all/handlers"))
	g.Expect(inProject("go", "fmt", "./...")).To(BeEmpty())
	g.Expect(run(t, "", "check", start(t, filepath.Join(dir, "bin", "all")).target())).To(exit(0, "Passed: 16 handlers called, 0 errors, 0 warnings."))

	g.Expect(testenv.Start(t).Kubectl(t.Context(), "", "kustomize", filepath.Join(dir, "config", "default"))).To(And(
		ContainSubstring("- all.all-system.svc"), ContainSubstring("inject-ca-from-secret: all-system/all-tls"), ContainSubstring("image: example.com/all:dev")))
}

func TestNewNeverOverwrites(t *testing.T) {
	g, mine := NewWithT(t), file(t, "tilt-addon.yaml", "mine")
	dir := filepath.Dir(mine)
	g.Expect(run(t, "", "new quota --dir", dir)).To(exit(2, "tilt-addon.yaml exists, so nothing was written"))
	for line, cause := range map[string]string{
		"Quota":                          "lower-case",
		"no":                             "YAML reads the name",
		"quota --hooks BeforeClusterDel": "did you mean BeforeClusterDelete?",
		"quota --hooks=":                 "--hooks is empty",
		"quota --module https://a.b/c":   "is not the path",
		"quota --sdk-path " + dir:        "is not a checkout",
	} {
		g.Expect(run(t, "", "new", line, "--dir", filepath.Join(dir, "sub"))).To(exit(2, cause))
	}
	g.Expect(os.ReadDir(dir)).To(HaveLen(1))
	g.Expect(os.ReadFile(mine)).To(BeEquivalentTo("mine"))
}
