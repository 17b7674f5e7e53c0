//go:build unix

package author_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(sh|text)\n(.*?)^```$")
	varying     = regexp.MustCompile(`[\d.]+ms|[0-9a-f]{16}\.json`)
)

func page(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// TestTutorial runs the page's sh blocks in one shell, and expects the lines of its text blocks in their output, in order.
func TestTutorial(t *testing.T) {
	g := NewWithT(t)
	ports := strings.NewReplacer("127.0.0.1:9443", testenv.FreeAddress(t), "127.0.0.1:9444", testenv.FreeAddress(t))
	blocks := map[string]string{}
	for _, block := range fencedBlock.FindAllStringSubmatch(ports.Replace(page(t, "writing-extensions.md")), -1) {
		blocks[block[1]] += block[2]
	}
	g.Expect(blocks).To(HaveLen(2))

	bin := filepath.Dir(testenv.Build(t, "."))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	log, err := os.Create(filepath.Join(t.TempDir(), "log")) // a pipe would be held open by the background jobs
	g.Expect(err).NotTo(HaveOccurred())
	defer log.Close()
	shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", blocks["sh"])
	shell.Dir, shell.Stdout, shell.Stderr, shell.SysProcAttr = t.TempDir(), log, log, &syscall.SysProcAttr{Setpgid: true}
	shell.Env = append(projectEnv(), "SDK="+testenv.Root(), "PATH="+bin+":"+os.Getenv("PATH"), ports.Replace("ADDR=127.0.0.1:9443"))
	g.Expect(shell.Start()).To(Succeed())
	err = shell.Wait()
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // none is left if it ran to its end
	output, _ := os.ReadFile(log.Name())
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)

	normal := func(text string) string { return strings.Join(strings.Fields(varying.ReplaceAllString(text, "")), " ") }
	rest := normal(string(output))
	for line := range strings.Lines(blocks["text"]) {
		var found bool
		_, rest, found = strings.Cut(rest, normal(line))
		g.Expect(found).To(BeTrue(), "the page shows\n%s\nand the commands printed\n%s", line, output)
	}
}

func TestDocsCoverEveryHookAndCommand(t *testing.T) {
	g := NewWithT(t)
	for _, hook := range hookrequest.Names() {
		g.Expect(page(t, "hooks.md")).To(ContainSubstring("`" + hook + "`"))
	}
	commands, err := exec.CommandContext(t.Context(), testenv.Build(t, "."), "__complete", "").Output()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(commands)).To(ContainSubstring("check\t"))
	for line := range strings.Lines(string(commands)) {
		if command, _, ok := strings.Cut(line, "\t"); ok {
			g.Expect(page(t, "cli.md")).To(ContainSubstring("`"+command), "docs/cli.md lacks a command")
		}
	}
}
