//go:build unix

package apiserver

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// parentVariable makes the test binary act as the parent in TestChildrenDieWithTheirParent.
const parentVariable = "APISERVER_TEST_PARENT"

func TestChildrenDieWithTheirParent(t *testing.T) {
	if method := os.Getenv(parentVariable); method != "" {
		start := map[string]func(*exec.Cmd) (func(), error){"default": startBoundToParent, "watchdog": startWithWatchdog}[method]
		runtime.LockOSThread()
		child := exec.Command("sleep", "120")
		child.Stdout = os.Stdout
		wait, err := start(child)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		_, _ = os.Stdout.WriteString("started\n")
		wait()
		return
	}
	for _, method := range []string{"default", "watchdog"} {
		t.Run(method, func(t *testing.T) {
			g := NewWithT(t)
			parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChildrenDieWithTheirParent$")
			parent.Env = append(os.Environ(), parentVariable+"="+method)
			stdout, err := parent.StdoutPipe()
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(parent.Start()).To(Succeed())
			defer func() { _ = parent.Wait() }()
			g.Expect(bufio.NewReader(stdout).ReadString('\n')).To(Equal("started\n"))

			// The child shares the pipe, so the pipe ends only when both have exited.
			ended := make(chan struct{})
			go func() {
				_, _ = io.Copy(io.Discard, stdout)
				close(ended)
			}()
			g.Expect(parent.Process.Kill()).To(Succeed())
			g.Eventually(ended, time.Minute).Should(BeClosed())
		})
	}
}

func TestChildOutlivesTheThreadOfItsCaller(t *testing.T) {
	g := NewWithT(t)
	log := createLog(t, "sleep")
	var child *process
	var err error
	// A goroutine that returns while it is locked ends its thread. The first call starts the child, and the others end idle threads.
	for i := range 50 {
		var caller sync.WaitGroup
		caller.Go(func() {
			runtime.LockOSThread()
			if i == 0 {
				child, err = startProcess("sleep", []string{"120"}, log)
			}
		})
		caller.Wait()
	}
	g.Expect(err).NotTo(HaveOccurred())
	g.Consistently(child.exited).ShouldNot(BeClosed())
	child.stop()
	g.Expect(child.exitError()).To(MatchError(ContainSubstring("signal: terminated")))
}

func TestStartNamesTheProcessThatFailedAndWhy(t *testing.T) {
	g := NewWithT(t)
	binaries, err := Locate(t.Context(), os.Stderr)
	g.Expect(err).NotTo(HaveOccurred())
	options := Options{
		BinaryDir: binaries, DataDir: filepath.Join(os.DevNull, "etcd"), CredentialsDir: t.TempDir(),
		EtcdLog: createLog(t, "etcd"), APIServerLog: createLog(t, "kube-apiserver"),
	}
	_, err = Start(t.Context(), options)
	g.Expect(err).To(MatchError(And(HavePrefix("etcd exited unexpectedly (exit status"), ContainSubstring(options.EtcdLog.Name()), ContainSubstring(options.DataDir))))

	options.BinaryDir = t.TempDir()
	_, err = Start(t.Context(), options)
	g.Expect(err).To(MatchError(And(HavePrefix("starting etcd"), ContainSubstring("no such file"))))
}

func TestStartTriesAnotherPortIfItsPortWasTaken(t *testing.T) {
	g := NewWithT(t)
	options := Options{BinaryDir: t.TempDir(), EtcdLog: createLog(t, "etcd")}
	script := "#!/bin/sh\necho 'bind: address already in use'\nexit 1\n"
	g.Expect(os.WriteFile(filepath.Join(options.BinaryDir, "etcd"), []byte(script), 0o700)).To(Succeed())
	_, err := Start(t.Context(), options)
	g.Expect(err).To(MatchError(HaveSuffix("address already in use")))
	g.Expect(os.ReadFile(options.EtcdLog.Name())).To(MatchRegexp(`^(bind: .*\n){%d}$`, startAttempts))
}

func createLog(t *testing.T, name string) *os.File {
	log, err := os.Create(filepath.Join(t.TempDir(), name+".log"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = log.Close() })
	return log
}
