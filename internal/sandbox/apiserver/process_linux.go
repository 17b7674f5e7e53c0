package apiserver

import (
	"os/exec"
	"syscall"
)

// startBoundToParent starts a child that the kernel kills when the calling thread ends. wait blocks until the child has exited.
// The child has its own process group, so that Ctrl-C reaches only the parent, which stops its children in order.
func startBoundToParent(cmd *exec.Cmd) (wait func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return func() { _ = cmd.Wait() }, cmd.Start()
}
