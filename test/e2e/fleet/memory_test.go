//go:build !race

// This takes ten times as long under the race detector, so make test-limits runs it without.

package fleet

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

func TestMemoryOfLargeAnswers(t *testing.T) {
	s := suite{env: startEnv(t)}
	s.manager = harness.StartManager(t, s.env, testenv.Build(t, "."))
	n, clusters := s.tenant(t), names("c", 60)
	mock := n.register("ext", createHook, `"timeoutSeconds":30`)
	body, release := []byte(harness.Block(3600, strings.Repeat("x", 19<<20))), make(chan struct{})
	mock.Handle(handler, func(w http.ResponseWriter, _ *http.Request) {
		<-release
		_, _ = w.Write(body)
	})
	n.createAll(clusters)
	close(release)
	for _, name := range clusters {
		n.Eventually(n.Hooks(name), 5*harness.Patience).Should(HavePrefix("paused False HookBlocked"))
	}
	// This is all that Go has ever obtained from the system.
	peak := s.metric(t, "go_memstats_sys_bytes") / (1 << 20)
	t.Logf("%d answers of 19 MiB took %.0f MiB", mock.Count(handler), peak)
	n.Expect(peak).To(And(BeNumerically(">", 19), BeNumerically("<", 400)))
}
