package deploy

import (
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// scratchVariable is set only in the copy of this program that isolated starts, and names the directory of the shared files.
const scratchVariable = "DEPLOY_TEST_SCRATCH"

var isolate = shared("isolate", func(binary string) error {
	_, err := output(command("go", "-C", "test/deploy", "build", "-o", binary, "./isolate"))
	return err
})

func isIsolated() bool { return os.Getenv(scratchVariable) != "" }

// isolated runs the body of a top-level test as root, in a copy of this program that has namespaces of its own.
// Such tests run in parallel. The copy has no network to build with, so name the shared files that it needs besides the release.
func isolated(t *testing.T, body func(*testing.T), needs ...func(*testing.T) string) {
	t.Helper()
	if isIsolated() {
		body(t)
		return
	}
	t.Parallel()
	for _, need := range append([]func(*testing.T) string{release, certManager, certManagerCRDs}, needs...) {
		need(t)
	}
	pattern := "^" + t.Name() + "$"
	if _, subtests, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
		pattern += "/" + subtests
	}
	args := []string{
		"env", "PATH=" + os.Getenv("PATH"), "KUBEBUILDER_ASSETS=" + os.Getenv("KUBEBUILDER_ASSETS"), scratchVariable + "=" + scratch,
		isolate(t), os.Args[0], "-test.v", "-test.run=" + pattern,
	}
	if deadline, ok := t.Deadline(); ok {
		// The copy times out first, so that its output is shown and nothing is left running.
		args = append(args, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	if os.Geteuid() != 0 {
		args = slices.Insert(args, 0, "sudo")
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
}
