package author_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// Each line of released-flags.txt has a command and its flags. Add to that file, but never change or remove an entry.
func TestReleasedCommandsAndFlagsStay(t *testing.T) {
	released, err := os.ReadFile("testdata/released-flags.txt")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for line := range strings.Lines(string(released)) {
		command, flags, _ := strings.Cut(line, " ")
		t.Run(command, func(t *testing.T) {
			g := NewWithT(t)
			help, err := exec.CommandContext(t.Context(), testenv.Build(t, "."), command, "--help").Output()
			g.Expect(err).NotTo(HaveOccurred())
			for flag := range strings.FieldsSeq(flags) {
				g.Expect(string(help)).To(MatchRegexp(`(?m)^ {2,6}(-\w, )?%s[, ]`, flag))
			}
		})
	}
}
