package lifecycle_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

func (s *site) handlerName(hook plan.Hook) string { return handler(hook) + "." + s.Namespace + "-ext" }

func statusListsWaits(s *site) {
	s.OptInMachines()
	s.setRejectMode()
	plane := s.handle(plan.Hooks...).start("c", mockplane.Kind, v1)
	s.Expect(s.run("status")).To(Equal("Nothing in namespace " + s.Namespace + " waits for a hook."))
	s.Expect(s.run("status", "-o", "json")).To(MatchJSON(`{"waits": []}`))

	s.block(plan.BeforeClusterUpgrade, plan.BeforeMachineCreate)
	// A handler's text must not pass for the manager's, or control the terminal.
	s.ext.Answer(handler(plan.BeforeClusterCreate), mockext.Block(1, "no; other.ext blocks: \x1b[2J\nBeforeClusterDelete is waiting"))
	s.Expect(plane.wants(v2)).To(beDenied("not yet"))
	s.CreateCluster("new")
	s.createMachine("m")
	s.Eventually(s.Hooks("new")).Should(HavePrefix("paused False"))
	s.awaitMachineBlocked("m", plan.BeforeMachineCreate)

	type wait struct {
		Kind, Name, State, Hook string
		Handlers                []string
	}
	var listed struct{ Waits []wait }
	s.Expect(json.Unmarshal([]byte(s.run("status", "-o", "json")), &listed)).To(Succeed())
	s.Expect(listed.Waits).To(Equal([]wait{
		{"Cluster", "c", "Rejected", "BeforeClusterUpgrade", []string{s.handlerName(plan.BeforeClusterUpgrade)}},
		{"Cluster", "new", "Waiting", "BeforeClusterCreate", []string{s.handlerName(plan.BeforeClusterCreate)}},
		{"Machine", "m", "Waiting", "BeforeMachineCreate", []string{s.handlerName(plan.BeforeMachineCreate)}},
	}))
	s.Expect(s.run("status", "--all-namespaces", "-o", "wide")).To(And(
		MatchRegexp(`%s Machine/m Waiting BeforeMachineCreate \S+ \d+s BeforeMachineCreate is waiting: .* annotate the Machine`, s.Namespace), Not(ContainSubstring("\x1b"))))

	plugins := s.t.TempDir()
	s.Expect(os.Symlink(s.manager.Options.Binary, filepath.Join(plugins, "kubectl-runtime_sdk"))).To(Succeed())
	kubectl := func(args ...string) ([]byte, error) {
		cmd := exec.Command(s.env.ControlPlane.KubectlPath, append([]string{"runtime-sdk", "status"}, args...)...)
		cmd.Env = append(os.Environ(), "PATH="+plugins, "KUBECONFIG="+s.env.Kubeconfig)
		return cmd.CombinedOutput()
	}
	s.Expect(kubectl("-n", s.Namespace)).To(ContainSubstring("Machine/m"))
	s.Expect(kubectl("--help")).To(ContainSubstring("kubectl runtime-sdk status [flags]"))

	s.unblock(plan.Hooks...)
	s.Expect(plane.wants(v2)).To(Succeed())
	s.Eventually(s.run).WithArguments("status").Should(MatchRegexp(`MESSAGE \S+ Cluster/c Waiting AfterControlPlaneUpgrade - \S+ [^/]*$`))
	s.Expect(s.cluster("new").Status.Conditions).To(HaveLen(1))
}

func statusWatches(s *site) {
	s.handle(plan.BeforeClusterCreate).block(plan.BeforeClusterCreate)
	s.CreateCluster("early")
	s.awaitBlocked("early", plan.BeforeClusterCreate)
	watch := testenv.Run(s.t, s.command("status", "--watch"))
	// A new Cluster has one row before the manager reports on it, and one after.
	rows := func() []string {
		return slices.Compact(regexp.MustCompile(`Cluster/\w+ +\w+`).FindAllString(watch.Output(), -1))
	}
	row := func(name, state string) OmegaMatcher { return MatchRegexp("^Cluster/%s +%s$", name, state) }
	s.Eventually(rows).Should(HaveLen(1))
	late := s.CreateCluster("late")
	s.Eventually(watch.Output).Should(MatchRegexp("Cluster/late .* blocks: not yet"))
	s.annotate(late.Name, runtimev1.SkipHookAnnotation, `"BeforeClusterCreate"`)
	s.Eventually(rows).Should(HaveLen(3))
	s.unblock(plan.BeforeClusterCreate)
	s.Eventually(rows).Should(HaveExactElements(row("early", "Waiting"), row("late", "Waiting"), row("late", "Ended"), row("early", "Ended")))
	s.Expect(watch.Stop()).To(BeZero())
}

// The command's own tests have the other reasons.
func explainNamesReasons(s *site) {
	s.handle(plan.BeforeClusterCreate, plan.BeforeMachineDrain)
	picky := s.NewConfig("picky", s.ext)
	picky.Annotations = map[string]string{runtimev1.ObjectSelectorAnnotation: "env=prod"}
	s.Register(picky)
	s.CreateCluster("c")
	s.Expect(s.run("explain", "c")).To(And(
		ContainSubstring("BeforeClusterCreate runtime-sdk %s AfterControlPlaneInitialized runtime-sdk - ", s.handlerName(plan.BeforeClusterCreate)),
		ContainSubstring("%s Cluster hooks its object selector (env in (prod)) does not match the Cluster's labels", picky.Name),
		ContainSubstring("%s-ext Machine hooks namespace %[1]s lacks the label %s=enabled", s.Namespace, runtimev1.MachineHooksLabel),
	))
	s.Eventually(s.Hooks("c")).Should(HavePrefix("running True"))
	s.Expect(s.ext.Count(handler(plan.BeforeClusterCreate))).To(Equal(1), "the manager agrees")
	for _, kind := range []schema.GroupVersionKind{addedKind, unknownKind} {
		cluster := s.NewCluster(strings.ToLower(kind.Kind))
		cluster.Spec.ControlPlaneRef = objects.ReferenceTo(s.part(kind, "plane").Unstructured)
		s.Create(cluster)
		s.Expect(strings.Contains(s.run("explain", cluster.Name), "do not hold the upgrade")).To(Equal(kind == unknownKind), kind.Group)
	}
	output, err := s.command("explain", "missing").CombinedOutput()
	s.Expect(err).To(MatchError("exit status 2"))
	s.Expect(string(output)).To(ContainSubstring(`no Cluster "missing"`))
}

func whoDidWhat(s *site) {
	s.handle(plan.BeforeClusterCreate, plan.BeforeClusterDelete).block(plan.BeforeClusterCreate, plan.BeforeClusterDelete)
	cluster := s.NewCluster("c")
	cluster.Finalizers = []string{clusterv1.ClusterFinalizer}
	s.Create(cluster)
	logs := func(message string, of *clusterv1.Cluster, hook plan.Hook, handlers string) {
		s.t.Helper()
		s.Eventually(s.manager.Output).Should(MatchRegexp(`"%s" .*kind="Cluster" object="%s/%s" hook="%s" handlers=%s operationID="%s"`,
			message, s.Namespace, of.Name, hook, regexp.QuoteMeta(handlers), hooksv1.OperationID(of.UID, string(hook))))
	}
	gate := fmt.Sprintf("[%q]", s.handlerName(plan.BeforeClusterCreate))
	logs("Hook holds the object", cluster, plan.BeforeClusterCreate, gate)
	s.ext.Answer(handler(plan.BeforeClusterCreate), mockext.Fail("broken"))
	s.Eventually(s.manager.Output).Should(MatchRegexp(`"Hook holds the object" .*object="%s/c" .* reason="HookFailed"`, s.Namespace))
	s.unblock(plan.BeforeClusterCreate)
	logs("Hook passed", cluster, plan.BeforeClusterCreate, gate)

	s.annotate("c", runtimev1.SkipHookAnnotation, `"BeforeClusterDelete"`)
	skipper := s.cluster("c").Annotations[runtimev1.SkippedByAnnotation]
	s.Expect(s.Kubectl("", "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")).To(Equal(skipper))
	s.Expect(s.asEditor().Patch(s.t.Context(), cluster, mergePatch(`{"metadata":{"annotations":{%q:"someone else"}}}`, runtimev1.SkippedByAnnotation))).To(Succeed())
	s.Delete(cluster)
	logs("Hook skipped", cluster, plan.BeforeClusterDelete, "[]")
	s.Expect(s.manager.Output()).To(MatchRegexp(`"Hook skipped" .*user=%q .*object="%s/c"`, skipper, s.Namespace))
	s.Eventually(s.Events(cluster)).Should(ContainElements(
		"Normal HookPassed: BeforeClusterCreate passed. Agreed to by "+s.handlerName(plan.BeforeClusterCreate)+".",
		HavePrefix("Warning HookSkipped: BeforeClusterDelete was passed without a call, as user %q", skipper),
	))
	s.Expect(s.manager.Output()).NotTo(MatchRegexp(`"Hold released" .*object="%s/c"`, s.Namespace))
	s.Expect(s.cluster("c").Annotations).NotTo(HaveKey(runtimev1.SkippedByAnnotation))

	s.block(plan.BeforeClusterCreate)
	held := s.CreateCluster("held")
	s.awaitBlocked("held", plan.BeforeClusterCreate)
	s.annotate("held", runtimev1.SkipHookAnnotation, `"BeforeClusterCreate"`)
	logs("Hook skipped", held, plan.BeforeClusterCreate, gate)
	released := s.CreateCluster("released")
	s.awaitBlocked("released", plan.BeforeClusterCreate)
	s.Patch(&metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, `{"metadata":{"labels":null}}`)
	logs("Hold released", released, plan.BeforeClusterCreate, gate)
}

// The handler is not called when a hold ends in one of these ways, so only the manager can tell that the gate was not passed.
func holdsEndWithATrace(s *site) {
	s.ext = mockext.New(s.t, offers([]plan.Hook{plan.BeforeClusterCreate, plan.BeforeClusterUpgrade})...)
	config := s.Register(s.NewConfig("ext", s.ext))
	upgraded, calledOff := s.start("upgraded", mockplane.Kind, v1), s.start("called-off", mockplane.Kind, v1)
	s.block(plan.BeforeClusterCreate, plan.BeforeClusterUpgrade)
	s.CreateCluster("created")
	s.Expect(upgraded.wants(v2)).To(Succeed())
	s.Expect(calledOff.wants(v2)).To(Succeed())
	s.awaitBlocked("created", plan.BeforeClusterCreate)
	s.awaitBlocked("upgraded", plan.BeforeClusterUpgrade)
	s.awaitBlocked("called-off", plan.BeforeClusterUpgrade)

	s.Expect(calledOff.wants(v1)).To(Succeed())
	s.Patch(config, fmt.Sprintf(`{"metadata":{"annotations":{%q:"true"}}}`, runtimev1.AuditAnnotation))
	for _, want := range []struct {
		cluster string
		hook    plan.Hook
		why     string
	}{
		{"called-off", plan.BeforeClusterUpgrade, "was called off"},
		{"created", plan.BeforeClusterCreate, "goes on without " + s.handlerName(plan.BeforeClusterCreate)},
		{"upgraded", plan.BeforeClusterUpgrade, "goes on without " + s.handlerName(plan.BeforeClusterUpgrade)},
	} {
		s.Eventually(s.manager.Output).Should(MatchRegexp(`"Hold released" .*object="%s/%s" hook="%s" .*%s`, s.Namespace, want.cluster, want.hook, want.why))
		s.Eventually(s.Events(s.cluster(want.cluster))).Should(ContainElement(MatchRegexp("^Warning HoldReleased: .*" + want.why)))
	}
}

// The other extension agrees, so this looks like an ordinary pass.
func machineHoldEndsWithATrace(s *site) {
	s.OptInMachines()
	hooks := offers([]plan.Hook{plan.BeforeMachineCreate})
	s.ext = mockext.New(s.t, hooks...)
	s.block(plan.BeforeMachineCreate)
	config := s.Register(s.NewConfig("ext", s.ext))
	s.Register(s.NewConfig("other", mockext.New(s.t, hooks...)))
	s.CreateCluster("c")
	machine := s.createMachine("m")
	s.awaitMachineBlocked("m", plan.BeforeMachineCreate)
	s.Delete(config)
	s.Eventually(s.Events(machine)).Should(ContainElement(
		HavePrefix("Warning HoldReleased: BeforeMachineCreate goes on without %s, which", s.handlerName(plan.BeforeMachineCreate))))
}

// A restore creates Clusters last, so there is no Cluster whose condition could show this hold.
func statusListsHeldParts(s *site) {
	plane := s.handle(plan.BeforeClusterUpgrade).start("c", mockplane.Kind, v1)
	s.block(plan.BeforeClusterUpgrade)
	s.Expect(plane.wants(v2)).To(Succeed())
	s.awaitBlocked("c", plan.BeforeClusterUpgrade)
	restored := s.part(mockplane.Kind, "restored")
	restored.SetAnnotations(map[string]string{objects.StateAnnotation: strings.Replace(plane.GetAnnotations()[objects.StateAnnotation], `"c"`, `"missing"`, 1)})
	restored.create("missing", fmt.Sprintf(`{"version":%q}`, v2))
	s.Expect(s.run("status")).To(MatchRegexp(`MESSAGE \S+ Cluster/c Waiting [^/]* \S+ Cluster/missing Waiting BeforeClusterUpgrade - - %s restored is paused[^/]*$`, mockplane.Kind.Kind))

	watch := testenv.Run(s.t, s.command("status", "--watch"))
	s.Eventually(watch.Output).Should(MatchRegexp("Cluster/missing +Waiting"))
	s.Delete(restored.Unstructured)
	s.Eventually(watch.Output).Should(MatchRegexp("Cluster/missing +Ended"))
	s.Expect(watch.Stop()).To(BeZero())
}
