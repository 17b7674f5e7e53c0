package apiserver

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

const (
	// stopTimeout is how long a process has between SIGTERM and SIGKILL.
	stopTimeout = 30 * time.Second
	// logTailBytes is how much of the end of a log is searched for the cause of an exit.
	logTailBytes = 4 << 10
	// maxLineBytes is how much of a log's last line an error quotes.
	maxLineBytes = 500
)

// process is a child that is killed when this program ends, however it ends.
type process struct {
	name, logPath string
	cmd           *exec.Cmd
	// exited is closed once the child has ended.
	exited chan struct{}
}

func startProcess(binary string, args []string, log *os.File) (*process, error) {
	p := &process{name: filepath.Base(binary), logPath: log.Name(), cmd: exec.Command(binary, args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the thread that started the child ends, and the Go runtime
		// can end a thread at any time unless a goroutine holds it. So this goroutine does, until the child has exited.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		wait, err := startBoundToParent(p.cmd)
		started <- err
		if err == nil {
			wait()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", p.name, err)
	}
	return p, nil
}

// stop asks the process to end, and kills it if that takes too long.
func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have exited already
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.kill()
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have exited already
	<-p.exited
}

// exitError describes a process that has exited.
func (p *process) exitError() *exitError {
	e := &exitError{process: p}
	// A process that was ended by a signal has not logged why.
	if p.cmd.ProcessState.ExitCode() > 0 {
		e.logTail = readTail(p.logPath)
	}
	return e
}

// readTail returns the end of a file, or nothing if it cannot be read.
func readTail(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	tail := make([]byte, logTailBytes)
	n, _ := file.ReadAt(tail, max(0, info.Size()-logTailBytes)) // a shorter file gives io.EOF
	return bytes.TrimSpace(tail[:n])
}

type exitError struct {
	process *process
	logTail []byte
}

func (e *exitError) Error() string {
	message := fmt.Sprintf("%s exited unexpectedly (%s); its log is %s", e.process.name, e.process.cmd.ProcessState, e.process.logPath)
	if lastLine := e.logTail[bytes.LastIndexByte(e.logTail, '\n')+1:]; len(lastLine) > 0 {
		message += " and ends with: " + safetext.Clean(string(lastLine), maxLineBytes)
	}
	return message
}

func (e *exitError) portWasTaken() bool {
	return bytes.Contains(e.logTail, []byte(syscall.EADDRINUSE.Error()))
}
