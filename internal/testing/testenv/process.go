package testenv

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	// maxLoggedBytes is how much of a process's output is shown when its test fails.
	maxLoggedBytes = 16 << 10
	// raceReportStart is the first line of a report of the race detector.
	raceReportStart = "WARNING: DATA RACE"
)

// Process is a child process of a test.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// Run starts cmd, and stops it when the test ends. The test fails if the process reported a data race,
// even if it was killed afterwards. If the test failed, the end of the process's output is logged.
func Run(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p, p, time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // see ExitCode
		close(p.done)
	}()
	t.Cleanup(func() {
		p.Stop()
		name, output := filepath.Base(cmd.Path), p.Output()
		if at := strings.Index(output, raceReportStart); at >= 0 {
			t.Errorf("%s reported a data race:\n%s", name, output[at:min(len(output), at+maxLoggedBytes)])
		} else if t.Failed() {
			t.Logf("%s printed:\n%s", name, output[max(0, len(output)-maxLoggedBytes):])
		}
	})
	return p
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output returns all that the process has printed.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Running reports whether the process has not ended yet.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// ExitCode waits for the process to end.
func (p *Process) ExitCode() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM, and SIGKILL if that takes a minute. It returns the exit code.
func (p *Process) Stop() int {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	select {
	case <-p.done:
	case <-time.After(time.Minute):
		p.Kill()
	}
	return p.ExitCode()
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}
