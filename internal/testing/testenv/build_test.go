package testenv_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const racy = "./internal/testing/testenv/testdata/racy"

// errorRecorder collects errors instead of failing the test.
type errorRecorder struct {
	testing.TB
	errors []string
}

func (r *errorRecorder) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

func TestADataRaceInAChildFailsTheTest(t *testing.T) {
	recorder := &errorRecorder{}
	t.Run("child", func(t *testing.T) {
		recorder.TB = t
		process := testenv.Run(recorder, exec.Command(testenv.Build(t, racy)))
		NewWithT(t).Eventually(process.Output, time.Minute).Should(ContainSubstring("the race is over"))
		process.Kill()
	})
	if testenv.RaceEnabled {
		NewWithT(t).Expect(recorder.errors).To(ConsistOf(And(HavePrefix("racy reported a data race"), ContainSubstring("racy/main.go"))))
	} else {
		NewWithT(t).Expect(recorder.errors).To(BeEmpty(), "without -race, Build must not pay for the race detector")
	}
}

// The go command decides whether a cached result is still valid from the log that -test.testlogfile writes.
func TestTheTestCacheSeesTheSourcesOfABinary(t *testing.T) {
	g, log := NewWithT(t), filepath.Join(t.TempDir(), "testlog")
	output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestADataRace", "-test.testlogfile="+log).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(output))
	for _, path := range []string{racy, racy + "/main.go", racy + "/message.txt", "internal/wire/safetext/safetext.go", "go.mod"} {
		g.Expect(os.ReadFile(log)).To(ContainSubstring("open " + filepath.Join(testenv.Root(), path) + "\n"))
	}
}
