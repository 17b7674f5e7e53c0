package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const module = "github.com/capi-runtime/runtime-sdk"

// run returns the output of a command that has to succeed.
func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
	return string(output)
}

// processesIn returns the processes that have a file below dir on their command line.
func processesIn(t *testing.T, dir string) (found []string) {
	for line := range strings.Lines(run(t, "", nil, "ps", "-A", "-ww", "-o", "args=")) {
		if strings.Contains(line, dir) {
			found = append(found, line)
		}
	}
	return found
}

// startSandbox runs a sandbox in dir/box. It has no usable temporary directory, because it must not need one.
func startSandbox(t *testing.T, binary, dir string) *testenv.Process {
	cmd := exec.Command(binary, "sandbox", "--dir", "box")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+os.DevNull)
	sandbox := testenv.Run(t, cmd)
	NewWithT(t).Eventually(sandbox.Output, 3*harness.Patience).Should(MatchRegexp(`(?m)^(Ready|Error)`))
	return sandbox
}

// sandboxKubectl runs the kubectl of the sandbox that startSandbox started in dir.
func sandboxKubectl(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return run(t, dir, nil, append([]string{filepath.Join(dir, "box/bin/kubectl"), "--kubeconfig", "box/kubeconfig", "--cache-dir", "cache"}, args...)...)
}

func TestInstalledBinaryRunsASandboxThatResumes(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	fromCheckout, fromGit, dir := t.TempDir(), t.TempDir(), t.TempDir()
	testenv.DependOnPackages(t, ".")
	testenv.DependOnFiles(t, "config/samples")
	run(t, testenv.Root(), []string{"GOBIN=" + fromCheckout}, "go", "install", ".")
	run(t, dir, []string{
		"GOBIN=" + fromGit, "GOPROXY=off", "GOPRIVATE=" + module, "GOSUMDB=off", "GOFLAGS=", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + commitCheckout(t) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "install", module+"@main")
	kubectl := func(args ...string) string { return sandboxKubectl(t, dir, args...) }

	first := startSandbox(t, filepath.Join(fromCheckout, "runtime-sdk"), dir)
	g.Expect(kubectl("create", "-f", filepath.Join(testenv.Root(), "config/samples/cluster"), "-o", "jsonpath={.spec.paused}")).To(Equal("true"))
	kubectl("wait", "cluster/demo", "--for", "condition=LifecycleHooksPassed", "--timeout", "60s")
	g.Expect(processesIn(t, dir)).To(ConsistOf(ContainSubstring("etcd --"), ContainSubstring("kube-apiserver --")))

	concurrent := startSandbox(t, filepath.Join(fromGit, "runtime-sdk"), dir)
	g.Expect(concurrent.ExitCode()).To(Equal(2))
	g.Expect(concurrent.Output()).To(ContainSubstring("another sandbox may be running"))

	g.Expect(syscall.Kill(first.PID(), syscall.SIGINT)).To(Succeed())
	g.Expect(first.ExitCode()).To(BeZero())
	g.Expect(processesIn(t, dir)).To(BeEmpty())

	second := startSandbox(t, filepath.Join(fromGit, "runtime-sdk"), dir)
	g.Expect(kubectl("delete", "cluster", "demo", "--timeout", "60s")).To(ContainSubstring("deleted"))
	g.Expect(second.Stop()).To(BeZero())
	g.Expect(processesIn(t, dir)).To(BeEmpty())
}

// commitCheckout returns a bare repository with the files as they are now. Equal files give
// an equal commit, so that repeated runs add nothing to the module cache.
func commitCheckout(t *testing.T) string {
	repository := t.TempDir()
	env := []string{"GIT_DIR=" + repository, "GIT_CONFIG_GLOBAL=" + os.DevNull}
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env = append(env, "GIT_"+role+"_NAME=test", "GIT_"+role+"_EMAIL=test@example.com", "GIT_"+role+"_DATE=2026-01-01T00:00:00Z")
	}
	run(t, "", env, "git", "init", "--quiet", "--bare", "--initial-branch", "main")
	run(t, testenv.Root(), env, "git", "--work-tree", ".", "add", "--all")
	run(t, testenv.Root(), env, "git", "--work-tree", ".", "commit", "--quiet", "--message", "test")
	return repository
}

func TestSandboxRefusesWhatItCannotUse(t *testing.T) {
	binary := testenv.Build(t, ".")
	for name, tc := range map[string]struct {
		file, content, message string
		status                 int
	}{
		"an existing kubeconfig": {"kubeconfig", "mine", "kubeconfig would be overwritten", 2},
		"a newer format":         {"sandbox.json", `{"format":2}`, "a newer runtime-sdk wrote it", 2},
		"a foreign sandbox.json": {"sandbox.json", `[]`, "was not written by a sandbox", 2},
		"no control plane":       {"notes.txt", "mine", "KUBEBUILDER_ASSETS is set to", 1},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := NewWithT(t), t.TempDir()
			g.Expect(os.WriteFile(filepath.Join(dir, tc.file), []byte(tc.content), 0o600)).To(Succeed())
			ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
			defer cancel()
			cmd := exec.CommandContext(ctx, binary, "sandbox", "--dir", dir)
			cmd.Env = append(os.Environ(), "KUBEBUILDER_ASSETS="+t.TempDir())
			output, _ := cmd.CombinedOutput()
			g.Expect(string(output)).To(ContainSubstring(tc.message))
			g.Expect(cmd.ProcessState.ExitCode()).To(Equal(tc.status))
			g.Expect(os.ReadFile(filepath.Join(dir, tc.file))).To(BeEquivalentTo(tc.content))
		})
	}
}

func TestMakeRun(t *testing.T) {
	t.Parallel()
	g, dir := NewWithT(t), t.TempDir()
	testenv.DependOnPackages(t, ".", "./test/extension")
	testenv.DependOnFiles(t, "Makefile", "hack/make", "hack/demo.sh", "hack/progress.sh", "config/samples", "examples/policies")
	output := run(t, testenv.Root(), []string{"TMPDIR=" + dir}, "make", "run")
	g.Expect(output).To(MatchRegexp(`(?s)Building.*sample +True.*before-cluster-create.sample +BeforeClusterCreate.*` +
		`before-cluster-create.sample blocks: waiting for quota.*spec.paused: true.*BeforeClusterCreate passed.*spec.paused: false.*` +
		`backing up volumes.*No resources found.*policy approve-new-clusters, step sign-off: waiting for approval.*Approved step.*Passed +admin.*Done`))
	g.Expect(processesIn(t, dir)).To(BeEmpty())
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
}
