package deploy

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

func TestTiltLocalMode(t *testing.T) {
	t.Parallel()
	user, workDir, project := newTiltUser(t), t.TempDir(), newProject(t)
	_, port, err := net.SplitHostPort(testenv.FreeAddress(t))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	settings := func(addon string) string {
		return fmt.Sprintf("{mode: local, work_dir: %s, local_port: %s, addon_repos: [%s], enable_addons: [%s]}", workDir, port, project, addon)
	}
	expectNothingLeft := func(g Gomega) {
		// Every process has the directory in its arguments, except the API server, which the sandbox stops before etcd.
		g.Eventually(func() (string, error) { return output(command("ps", "-eww", "-o", "args")) }).ShouldNot(ContainSubstring(workDir))
	}

	runSteps(t,
		step{"tilt ci passes", func(t *testing.T) {
			g := NewWithT(t)
			printed := run(t, user.tilt(t, settings("test-extension"), "ci", "--port=0", "--timeout=20m"))
			g.Expect(printed).To(ContainSubstring("extensionconfig.runtime.cluster.x-k8s.io/test-extension condition met"))
			expectNothingLeft(g)
		}},
		step{"a new project is rebuilt on save", func(t *testing.T) {
			g := NewWithT(t)
			tilt := testenv.Run(t, user.tilt(t, settings("quota"), "up", "--stream", "--port=0"))
			g.Eventually(tilt.Output).Should(ContainSubstring("extensionconfig.runtime.cluster.x-k8s.io/quota condition met"))

			writeFile(t, filepath.Join(project, "handlers", "saved.go"), "package handlers\n\nfunc init() { println(\"the new build runs\") }\n")
			g.Eventually(func() string {
				_, since, _ := strings.Cut(tilt.Output(), "the new build runs")
				return since
			}).Should(ContainSubstring("Serving hooks"))
			tilt.Stop()
			expectNothingLeft(g)
		}},
	)
}
