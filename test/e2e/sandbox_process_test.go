package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// childOf returns the id of the sandbox's child process that runs the named program.
func childOf(t *testing.T, sandbox *testenv.Process, program string) int {
	t.Helper()
	for line := range strings.Lines(run(t, "", nil, "ps", "-A", "-ww", "-o", "ppid=", "-o", "pid=", "-o", "args=")) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[0] == strconv.Itoa(sandbox.PID()) && strings.Contains(line, "/"+program+" --") {
			pid, err := strconv.Atoi(fields[1])
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			return pid
		}
	}
	t.Fatalf("the sandbox runs no %s", program)
	return 0
}

func TestSandboxAndItsChildrenEndTogether(t *testing.T) {
	t.Parallel()
	binary, dir := testenv.Build(t, "."), t.TempDir()
	// All cases use one directory, so each also shows that the crash before it lost nothing.
	var stored []string
	start := func(t *testing.T, configMap string) *testenv.Process {
		sandbox := startSandbox(t, binary, dir)
		NewWithT(t).Expect(strings.Fields(sandboxKubectl(t, dir, "get", "configmaps", "-o", "jsonpath={.items[*].metadata.name}"))).To(ConsistOf(stored))
		sandboxKubectl(t, dir, "create", "configmap", configMap)
		stored = append(stored, configMap)
		return sandbox
	}

	t.Run("the sandbox is killed", func(t *testing.T) {
		sandbox := start(t, "sandbox")
		children := []int{childOf(t, sandbox, "etcd"), childOf(t, sandbox, "kube-apiserver")}
		sandbox.Kill()
		defer func() {
			if t.Failed() {
				for _, pid := range children {
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
			}
		}()
		NewWithT(t).Eventually(func() []string { return processesIn(t, dir) }, harness.Patience, "200ms").Should(BeEmpty())
	})
	for _, program := range []string{"etcd", "kube-apiserver"} {
		t.Run(program+" dies", func(t *testing.T) {
			g, sandbox := NewWithT(t), start(t, program)
			g.Expect(syscall.Kill(childOf(t, sandbox, program), syscall.SIGKILL)).To(Succeed())
			g.Eventually(sandbox.Done(), harness.Patience).Should(BeClosed())
			g.Expect(sandbox.ExitCode()).To(Equal(1))
			g.Expect(sandbox.Output()).To(And(
				ContainSubstring("Error: "+program+" exited unexpectedly (signal: killed)"),
				ContainSubstring(filepath.Join("box", "logs", program+".log"))))
			g.Expect(processesIn(t, dir)).To(BeEmpty())
		})
	}
}

func TestCommandsNeedNoWritableCacheOrTemporaryDirectory(t *testing.T) {
	t.Parallel()
	binary := testenv.Build(t, ".")
	// Not even root can create a directory below a device.
	unwritable := filepath.Join(os.DevNull, "dir")
	env := []string{"HOME=" + unwritable, "XDG_CACHE_HOME=" + unwritable, "TMPDIR=" + unwritable, "KUBEBUILDER_ASSETS=", "PATH="}
	g := NewWithT(t)
	g.Expect(run(t, "", env, binary, "version")).To(HavePrefix("runtime-sdk "))
	g.Expect(run(t, "", env, binary, "openapi")).To(ContainSubstring("openapi: 3"))

	// The sandbox has nowhere to download its binaries to, and says so.
	sandbox := exec.CommandContext(t.Context(), binary, "sandbox", "--dir", t.TempDir())
	sandbox.Env = env
	output, _ := sandbox.CombinedOutput()
	g.Expect(string(output)).To(And(ContainSubstring("set KUBEBUILDER_ASSETS"), ContainSubstring("not a directory")))
	g.Expect(sandbox.ProcessState.ExitCode()).To(Equal(1))
}
