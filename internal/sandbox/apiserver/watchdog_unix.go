//go:build unix

package apiserver

import (
	"fmt"
	"os/exec"
	"syscall"
)

// startWithWatchdog starts a child in its own process group, and a shell in that group that reads from a pipe.
// When this program ends, the kernel closes the pipe and the shell kills the group. wait blocks until the child has exited.
//
// Linux does not need this. It is built there so that its test runs there too.
func startWithWatchdog(cmd *exec.Cmd) (wait func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	watchdog := exec.Command("/bin/sh", "-c", "read -r line; kill -s KILL 0")
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: cmd.Process.Pid}
	pipe, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, fmt.Errorf("starting its watchdog: %w", err)
	}
	return func() {
		_ = cmd.Wait()
		_ = pipe.Close()
		_ = watchdog.Wait()
	}, nil
}
