//go:build !race

// These take ten times as long under the race detector, so make test-limits runs them without it.

package hookrequest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
)

func TestSmallFilesCannotFillMemory(t *testing.T) {
	emptyItems := func(count int) string {
		return `{"kind":"BeforeClusterCreateRequest","cluster":{"spec":{"topology":{"workers":{"MACHINEDEPLOYMENTS":[` + strings.Repeat("{},", count) + "{}]}}}}}"
	}
	for name, tc := range map[string]struct {
		fileName, content string
		files             int
		cause             string
	}{
		"one recording":   {"BeforeClusterCreate-%016x.json", emptyItems(900_000), 1, "lists and maps are too long"},
		"many recordings": {"BeforeClusterCreate-%016x.json", emptyItems(100_000), 20, "more than 256 MiB of memory"},
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := NewWithT(t), t.TempDir()
			for i := range tc.files {
				g.Expect(os.WriteFile(filepath.Join(dir, fmt.Sprintf(tc.fileName, i)), []byte(tc.content), 0o600)).To(Succeed())
			}
			hook, err := hookrequest.Find("BeforeClusterCreate")
			g.Expect(err).NotTo(HaveOccurred())
			_, err = hookrequest.Read(dir, nil, hook)
			g.Expect(err).To(MatchError(ContainSubstring(tc.cause)))
		})
	}
}
