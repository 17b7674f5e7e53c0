package author_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/apiserver"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// projectEnv makes a generated project use only downloaded modules. It turns off vet, which would analyze every dependency.
func projectEnv() []string {
	return append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=-vet=off -buildvcs=false", "MAKEFLAGS=", "MAKELEVEL=")
}

// runIn runs a command in a generated project, and returns its output.
func runIn(t *testing.T, project, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = project, projectEnv()
	output, err := cmd.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(output))
	return string(output)
}

func TestNewWritesAProjectThatPassesCheck(t *testing.T) {
	g, dir := NewWithT(t), filepath.Join(t.TempDir(), "new")
	testenv.DependOnPackages(t, "./exp/runtime/runtimetest", "./test/extension")
	g.Expect(run(t, "", "new all --module example.org/team/all --dir", dir, "--sdk-path", testenv.Root(), "--hooks", strings.Join(hookrequest.Names(), ","))).To(exit(0))
	g.Expect(runIn(t, dir, "make", "build", "test")).To(ContainSubstring("ok  \texample.org/team/all/handlers"))
	g.Expect(runIn(t, dir, "go", "fmt", "./...")).To(BeEmpty())
	g.Expect(run(t, "", "check", start(t, filepath.Join(dir, "bin", "all")).target())).To(exit(0, "Passed: 20 handlers called, 0 errors, 0 warnings."))
	handler := filepath.Join(dir, "handlers", "before_machine_drain.go")
	source, err := os.ReadFile(handler)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(handler, bytes.Replace(source, []byte("= 30,"), []byte("= 0,"), 1), 0o600)).To(Succeed())
	g.Expect(runIn(t, dir, "sh", "-c", "! go test ./handlers")).To(ContainSubstring(`got {"status":"Success","message":"not yet","retryAfterSeconds":0} and <nil>, want it to block`))
	g.Expect(os.ReadFile(filepath.Join(dir, "config", "default", "namespace.yaml"))).To(HavePrefix("apiVersion:"), "the template's header is not written")

	g.Expect(testenv.Start(t).Kubectl(t.Context(), "", "kustomize", filepath.Join(dir, "config", "default"))).To(And(
		ContainSubstring("- all.all-system.svc"), ContainSubstring("inject-ca-from-secret: all-system/all-tls"), ContainSubstring("image: example.com/all:dev")))
}

func TestProjectIsReleasedAsAClusterctlProvider(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	// This name is also the end of "capi", whose namespace the NetworkPolicy allows.
	g.Expect(run(t, "", "new api --dir", dir)).To(exit(0))
	kustomization := filepath.Join(dir, "config", "default", "kustomization.yaml")
	source, err := os.ReadFile(kustomization)
	g.Expect(err).NotTo(HaveOccurred())
	edited := strings.NewReplacer("example.com/api", "registry.test:5000/api", "newTag: dev", "newTag: latest").Replace(string(source))
	g.Expect(os.WriteFile(kustomization, []byte(edited), 0o600)).To(Succeed())
	binaries, err := apiserver.Locate(t.Context(), t.Output())
	g.Expect(err).NotTo(HaveOccurred())
	release := "PATH='" + binaries + "':$PATH make release "

	g.Expect(runIn(t, dir, "sh", "-c", "! "+release+"VERSION=v0.1")).To(ContainSubstring("such as VERSION=v0.1.0"))
	g.Expect(runIn(t, dir, "sh", "-c", "! "+release+"VERSION=v0.1.0")).To(ContainSubstring("No container runs example.com/api"))
	for _, version := range []string{"v1.2.0-rc.1", "v1.2.0"} {
		runIn(t, dir, "sh", "-c", release+"IMAGE=registry.test:5000/api:latest VERSION="+version)
	}
	provider := filepath.Join(dir, "dist", "runtime-extension-api", "v1.2.0")
	g.Expect(os.ReadFile(filepath.Join(provider, "metadata.yaml"))).To(HaveSuffix("releaseSeries:\n- {major: 1, minor: 2, contract: v1beta2}\n"))
	g.Expect(os.ReadFile(filepath.Join(provider, "runtime-extension-components.yaml"))).To(And(
		ContainSubstring("image: registry.test:5000/api:v1.2.0\n"),
		ContainSubstring("- api.${API_NAMESPACE:=api-system}.svc\n"),
		ContainSubstring("inject-ca-from-secret: ${API_NAMESPACE:=api-system}/api-tls\n"),
		ContainSubstring("- ${RUNTIME_SDK_NAMESPACE:=runtime-sdk-system}\n"),
		ContainSubstring("- capi-system\n"),
	))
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
