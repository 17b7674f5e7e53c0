package lifecycle

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// retryInterval is how often a GitOps tool tries again here.
	retryInterval = 3 * time.Second
	dryRunWarning = `(?i)warning.*dry.run`
)

// beDeniedBy matches an error that has the message of the hook's handler.
func beDeniedBy(name hook) types.GomegaMatcher {
	return MatchError(And(ContainSubstring("denied"), ContainSubstring(name.handler()+".gates"), ContainSubstring("not yet")))
}

func rejectModeWithEachTool(t *testing.T, r *rig) {
	s := newSiteLabelled(t, r, map[string]string{optInLabel: "enabled", modeLabel: "reject"})
	everything := func(version string) string {
		return s.render(clusterManifest, infraManifest, planeManifest(version, oldTemplate), workersManifest(version, oldTemplate))
	}
	chart := s.writeChart(everything("{{ .Values.version }}"))
	helm := func(s *site, version string) error {
		return s.helm("upgrade", "--install", s.Name, chart, "--set", "version="+version, "--disable-openapi-validation")
	}
	kubectl := func(flags ...string) func(*site, string) error {
		return func(s *site, version string) error {
			_, err := s.tryKubectl(everything(version), append([]string{"apply", "--as=editor"}, flags...)...)
			return err
		}
	}
	s.Expect(helm(s, oldVersion)).To(Succeed())
	s.awaitPassed(afterInitialized)
	s.awaitProvisioned()

	s.step("dry run", func(s *site) {
		s.block(upgradeHooks...)
		s.Expect(s.dryRunUpgrade()).To(MatchRegexp(dryRunWarning))
		s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized}))
		s.unblock(upgradeHooks...)
	})
	s.step("Helm", retryUntilAccepted(helm, oldVersion, newVersion))
	s.step("server-side apply", retryUntilAccepted(kubectl("--server-side", "--force-conflicts"), newVersion, newestVersion))
	s.step("kubectl apply", retryUntilAccepted(kubectl("--openapi-patch=false"), newestVersion, "v1.34.2"))
}

// retryUntilAccepted repeats one apply of the whole Cluster, as a GitOps tool does.
func retryUntilAccepted(tool func(s *site, version string) error, from, to string) func(*site) {
	return func(s *site) {
		apply := func() error { return tool(s, to) }
		before, callsBefore := s.machines(), len(s.calls())
		s.block(beforeUpgrade, beforeWorkersUpgrade)
		s.Expect(apply()).To(beDeniedBy(beforeUpgrade))
		s.expectNotPaused()
		s.Expect(field(s.get(s, s.plane), "spec", "version")).To(Equal(from))
		s.Expect(field(s.get(s, deploymentKind), "spec", "template", "spec", "version")).To(Equal(from))
		s.Expect(s.machines()).To(Equal(before))

		// The control plane is accepted now, and the workers are not yet.
		s.unblock(beforeUpgrade)
		s.Expect(apply()).To(MatchError(ContainSubstring("denied")))
		s.expectNotPaused()
		s.awaitPlane(run(1, to))
		s.Eventually(apply).WithPolling(retryInterval).Should(beDeniedBy(beforeWorkersUpgrade))
		s.Expect(s.machines().Workers).To(Equal(before.Workers))

		s.unblock(beforeWorkersUpgrade)
		s.Expect(apply()).To(Succeed())
		s.awaitWorkers(run(1, to))
		s.Eventually(s.calls).Should(ContainElement(beCall(afterUpgrade, "", to)))
		s.awaitPassed(afterUpgrade)
		s.awaitAtRest()
		passed := slices.DeleteFunc(s.calls()[callsBefore:], func(c call) bool { return c.Blocked })
		s.Expect(firstCalls(passed)).To(Equal(upgradeSequence(from, to)))
	}
}

// longRejection takes a control plane from one Machine to three, and repairs one, while its new version is rejected again and again.
func longRejection(s *site) {
	s.labelNamespace(modeLabel, `"reject"`)
	defer s.labelNamespace(modeLabel, "null")
	// The manager reads namespaces from a cache. It says that a dry run calls no hook once it has seen the label.
	s.Eventually(s.dryRunUpgrade).Should(MatchRegexp(dryRunWarning))
	awaitWhileRejected := func(plane types.GomegaMatcher) {
		s.t.Helper()
		s.Eventually(func() (machines, error) {
			s.Expect(s.patchAs(s.rig.editor, s.plane, versionPatch(newVersion))).To(beDeniedBy(beforeUpgrade))
			return s.readMachines()
		}).WithPolling(retryInterval).Should(HaveField("Plane", plane))
		s.expectNotPaused()
	}
	awaitWhileRejected(run(1, oldVersion))
	s.awaitWarning(ContainSubstring("not yet"))

	s.patch(s.plane, `{"spec":{"replicas":3}}`)
	awaitWhileRejected(run(3, oldVersion))
	s.awaitAtRest()

	failed := s.machines().Plane[0]
	finishRepair := s.holdDeletion(failed)
	s.fail(failed)
	awaitWhileRejected(ContainElement(beDeleting(failed)))
	s.Eventually(func(g Gomega) {
		plane := s.get(g, s.plane)
		g.Expect(meta.IsStatusConditionTrue(conditionsOf(plane), clusterv1.RemediatingCondition)).To(BeTrue())
		g.Expect(number(plane, "status", "readyReplicas")).To(BeEquivalentTo(2))
	}).Should(Succeed(), "the status must tell of the repair")
	finishRepair()
	awaitWhileRejected(haveReplaced(failed, 3))
	s.awaitAtRest()
}

func (s *site) dryRunUpgrade() string {
	s.t.Helper()
	return s.kubectl(planeManifest(newVersion, oldTemplate), "apply", "--as=editor", "--server-side", "--force-conflicts", "--dry-run=server")
}

func (s *site) expectNotPaused() {
	s.t.Helper()
	for _, group := range s.list(s, s.plane, deploymentKind) {
		s.Expect(group.GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation), group.GetKind())
	}
}

func (s *site) writeChart(template string) string {
	chart := s.t.TempDir()
	s.Expect(os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: cluster, version: 1.0.0}\n"), 0o600)).To(Succeed())
	s.Expect(os.Mkdir(filepath.Join(chart, "templates"), 0o750)).To(Succeed())
	s.Expect(os.WriteFile(filepath.Join(chart, "templates", "cluster.yaml"), []byte(template), 0o600)).To(Succeed())
	return chart
}

// helm runs as the editor. Its error has Helm's output.
func (s *site) helm(args ...string) error {
	cmd := exec.CommandContext(s.t.Context(), programs.Helm, append(args, "--kubeconfig", s.rig.editor.kubeconfig, "--namespace", s.Namespace)...)
	cmd.Env = []string{"HOME=" + s.t.TempDir()}
	if printed, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, printed)
	}
	return nil
}
