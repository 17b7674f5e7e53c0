package agreement

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

func handlerName(i int) string { return fmt.Sprint("case-", i) }

// extensionWith returns an extension that has one handler of a hook for each case of a table.
func extensionWith(t *testing.T, hook string, cases int, answer func(i int, request []byte) string) *kit.Mock {
	var offers []string
	for i := range cases {
		offers = append(offers, kit.Offer(handlerName(i), hook))
	}
	extension := kit.NewMock(t, offers...)
	for i := range cases {
		extension.ReplyWith(handlerName(i), func(call kit.Call) kit.Reply { return kit.Reply{Body: answer(i, call.Body)} })
	}
	return extension
}

// target returns the flags that name an extension.
func target(t *testing.T, extension *kit.Mock) []string {
	caFile := filepath.Join(t.TempDir(), "ca.crt")
	NewWithT(t).Expect(os.WriteFile(caFile, extension.CA(), 0o600)).To(Succeed())
	return []string{"--url", extension.URL(), "--ca-file", caFile}
}

type finding struct{ Severity, Rule, Subject, Problem string }

// check runs the command with a file on standard input, and returns the errors that it reports for each handler.
func check(t *testing.T, extension *kit.Mock, stdin string, flags ...string) map[string][]finding {
	t.Helper()
	g := NewWithT(t)
	cmd := exec.CommandContext(t.Context(), kit.Build(t, "."), slices.Concat([]string{"check", "-o", "json"}, target(t, extension), flags)...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		g.Expect(exit.ExitCode()).To(Equal(1), "%s", exit.Stderr)
	}
	var report struct {
		Handlers []string
		Findings []finding
	}
	g.Expect(json.Unmarshal(output, &report)).To(Succeed(), "%v", err)
	found := map[string][]finding{}
	for _, handler := range report.Handlers {
		found[handler] = []finding{}
	}
	for _, f := range report.Findings {
		if handler := strings.TrimPrefix(f.Subject, "handler "); f.Severity == "error" {
			found[handler] = append(found[handler], f)
		}
	}
	return found
}

// expectVerdict expects only errors with the ID rule, or none if rule is empty.
func expectVerdict(t *testing.T, found map[string][]finding, i int, rule, description string) {
	t.Helper()
	want := BeEmpty()
	if rule != "" {
		want = HaveEach(HaveField("Rule", rule))
	}
	if ok, _ := HaveKeyWithValue(handlerName(i), want).Match(found); !ok {
		t.Errorf("%s: check reports %+v, and upstream's verdict is %q", description, found[handlerName(i)], rule)
	}
}

// convert copies a value into another type that has the same JSON.
func convert[To, From any](t *testing.T, from From) *To {
	t.Helper()
	to := new(To)
	NewWithT(t).Expect(json.Unmarshal([]byte(asJSON(t, from)), to)).To(Succeed())
	return to
}

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	data, err := json.Marshal(value)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(data)
}
