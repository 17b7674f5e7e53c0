package lifecycle_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const v1, v2, v3 = "v1.32.0", "v1.33.0", "v1.34.0"

var (
	managedKind = schema.GroupVersionKind{Group: objects.InfrastructureGroup, Version: "v1beta1", Kind: "MockManagedControlPlane"}
	infraKind   = schema.GroupVersionKind{Group: objects.InfrastructureGroup, Version: "v1beta1", Kind: "MockCluster"}
	// An operator has added the first group to the webhooks, and not the second.
	addedKind   = schema.GroupVersionKind{Group: "added.example.com", Version: "v1", Kind: "AddedControlPlane"}
	unknownKind = schema.GroupVersionKind{Group: "rke.cattle.io", Version: "v1", Kind: "RKEControlPlane"}
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // the subtests mostly wait
	os.Exit(m.Run())
}

// suite is an API server and a manager that the subtests share.
type suite struct {
	env     *testenv.Env
	manager *harness.Manager
	// editor may do anything to Cluster API's objects, and has no verb on lifecyclehooks.
	editor *rest.Config
}

func providers(env *envtest.Environment) {
	for _, kind := range []schema.GroupVersionKind{
		mockplane.Kind, managedKind, infraKind, addedKind, unknownKind, objects.DeploymentKind, objects.PoolKind, objects.MachineKind,
	} {
		env.CRDs = append(env.CRDs, mockplane.CRDOf(kind))
	}
	addGroup := func(groups *[]string) {
		if slices.Contains(*groups, objects.ControlPlaneGroup) {
			*groups = append(*groups, addedKind.Group)
		}
	}
	for _, hook := range env.WebhookInstallOptions.MutatingWebhooks[0].Webhooks {
		addGroup(&hook.Rules[0].APIGroups)
	}
	for _, hook := range env.WebhookInstallOptions.ValidatingWebhooks[0].Webhooks {
		addGroup(&hook.Rules[0].APIGroups)
	}
}

func TestLifecycle(t *testing.T) {
	g, binary := NewWithT(t), testenv.Build(t, ".")
	s := suite{env: testenv.Start(t, harness.Standalone, providers)}
	s.manager = harness.StartManager(t, s.env, binary, "--extra-api-groups", addedKind.Group)
	name := metav1.ObjectMeta{Name: "editor"}
	g.Expect(s.env.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{
		APIGroups: []string{clusterv1.GroupVersion.Group, objects.ControlPlaneGroup, objects.InfrastructureGroup}, Resources: []string{"*"}, Verbs: []string{"*"},
	}}})).To(Succeed())
	g.Expect(s.env.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "editor"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "editor"}},
	})).To(Succeed())
	s.editor = rest.CopyConfig(s.env.Config)
	s.editor.Impersonate.UserName = "editor"

	t.Run("a namespace without the label for Machines", func(t *testing.T) {
		machinesNotOptedIn(&site{Tenant: harness.NewTenant(t, s.env), t: t, suite: s})
	})
	for name, test := range map[string]func(*site){
		"an upgrade of control plane and workers": upgradeInOrder,
		"workers alone":                                  workersAlone,
		"a blocking After hook is not overtaken":         afterHookStaysDue,
		"held by release one after a restore":            restoredUnderReleaseOne,
		"no handler":                                     noHandler,
		"a second minor, and a rollback":                 secondMinorAndRollback,
		"an annotation blocks the upgrade":               annotationBlocks,
		"a pause prevents a repair":                      pausePreventsRepair,
		"damaged state":                                  damagedState,
		"state of a later release":                       laterRelease,
		"a second Cluster refers to a held part":         secondCluster,
		"release lifts every hold":                       releaseLiftsAll,
		"reject mode":                                    rejectMode,
		"reject mode and skip-hook":                      rejectAndSkip,
		"a busy control plane is not paused":             busyControlPlane,
		"a MachinePool":                                  machinePool,
		"a MachinePool goes with its control plane":      poolWithControlPlane,
		"a later mutating webhook":                       laterMutator,
		"providers' versions":                            providersVersions,
		"a shorter version in the status":                shorterStatusVersion,
		"a provider completes the version":               providerCompletesVersion,
		"control planes in other groups":                 otherGroups,
		"no controlPlaneRef":                             noControlPlaneRef,
		"deleted during the create hold":                 deletedDuringCreateHold,
		"spec.paused goes back to its field manager":     pausedFalseServerSide,
		"a restored running Cluster":                     restoredRunningCluster,
		"restored by a user who may not move":            restoredByEditor,
		"a restored upgrade hold":                        restoredUpgradeHold,
		"a mover without the verb":                       moverWithoutVerb,
		"the order of teardown":                          orderOfTeardown,
		"status":                                         statusListsWaits,
		"status --watch":                                 statusWatches,
		"status of a held part":                          statusListsHeldParts,
		"a hold that ends without its handler":           holdsEndWithATrace,
		"a Machine's hold that ends without its handler": machineHoldEndsWithATrace,
		"explain":                                             explainNamesReasons,
		"the log and Events say who did what":                 whoDidWhat,
		"audit mode":                                          auditHoldsNothing,
		"audit mode beside a gate":                            auditBesideGate,
		"audit mode for Machines":                             auditOfMachines,
		"annotations in place of fields":                      annotationsForFields,
		"AfterClusterDelete":                                  afterClusterDelete,
		"the life of a Machine":                               machineLife,
		"a Machine is deleted during the create hold":         machineDeletedWhileHeld,
		"only the drain has a handler":                        onlyDrainHasHandler,
		"a stray control plane Machine":                       strayControlPlaneMachine,
		"edits of a held Machine":                             editsOfHeldMachine,
		"Machines that are not held at create":                machinesNotHeldAtCreate,
		"a Machine is deleted just after its handler appears": machineDeletedAtOnce,
		"a Machine whose Cluster is missing":                  machineWithoutCluster,
		"nothing is left on Machines":                         nothingLeftOnMachines,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(&site{Tenant: harness.NewTenant(t, s.env).OptIn(), t: t, suite: s})
		})
	}
}

// site is a namespace with one extension, whose handlers are named after their hooks.
type site struct {
	*harness.Tenant
	suite
	t   *testing.T
	ext *mockext.Extension
}

func handler(hook plan.Hook) string { return strings.ToLower(string(hook)) }

func offers(hooks []plan.Hook) (all []string) {
	for _, hook := range hooks {
		all = append(all, mockext.Offer(handler(hook), calls.Group(hook)+"/v1alpha1/"+string(hook)))
	}
	return all
}

func (s *site) handle(hooks ...plan.Hook) *site {
	s.ext = mockext.New(s.t, offers(hooks)...)
	s.Register(s.NewConfig("ext", s.ext))
	return s
}

func (s *site) block(hooks ...plan.Hook) {
	for _, hook := range hooks {
		s.ext.Answer(handler(hook), mockext.Block(1, "not yet"))
	}
}

func (s *site) unblock(hooks ...plan.Hook) {
	for _, hook := range hooks {
		s.ext.Reset(handler(hook))
	}
}

// upgradeCalls returns the calls of upgrade hooks for a Cluster as "hook from to", without the repeats of a retry.
func (s *site) upgradeCalls(cluster string) []string {
	var calls []string
	for _, call := range s.ext.AllCalls() {
		var request struct{ Kind, FromKubernetesVersion, ToKubernetesVersion, KubernetesVersion string }
		s.Expect(json.Unmarshal(call.Body, &request)).To(Succeed())
		if hook, _ := strings.CutSuffix(request.Kind, "Request"); call.Cluster == cluster && strings.HasSuffix(hook, "Upgrade") {
			calls = append(calls, strings.Join(strings.Fields(fmt.Sprintln(hook, request.FromKubernetesVersion, request.ToKubernetesVersion, request.KubernetesVersion)), " "))
		}
	}
	return slices.Compact(calls)
}

func (s *site) awaitBlocked(cluster string, hook plan.Hook) {
	s.t.Helper()
	s.Eventually(s.Hooks(cluster)).Should(MatchRegexp(`^\w+ False HookBlocked: %s\b.* blocks: not yet`, hook))
}

func (s *site) awaitWaiting(cluster string, hook plan.Hook, what string) {
	s.t.Helper()
	s.Eventually(s.Hooks(cluster)).Should(MatchRegexp(`^\w+ False WaitingForUpgrade: %s .* is waiting for %s to run`, hook, what))
}

// awaitDone waits until no hook is pending, and the parts carry nothing of ours.
func (s *site) awaitDone(cluster string, parts ...*part) {
	s.t.Helper()
	for _, p := range parts {
		s.Eventually(p.marks).ShouldNot(ContainSubstring(objects.Group), p.GetKind())
	}
	s.Eventually(s.Hooks(cluster)).Should(HavePrefix("running True"))
}

func (s *site) setRejectMode() {
	s.Patch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}, fmt.Sprintf(`{"metadata":{"labels":{%q:"reject"}}}`, runtimev1.UpgradeModeLabel))
}

func (s *site) annotate(cluster, key, jsonValue string) {
	s.t.Helper()
	s.Patch(s.NewCluster(cluster), fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, key, jsonValue))
}

func (s *site) cluster(name string) *clusterv1.Cluster {
	s.t.Helper()
	cluster, err := s.Cluster(name)()
	s.Expect(err).NotTo(HaveOccurred())
	return cluster
}

func (s *site) asEditor() client.Client {
	editor, err := client.New(s.editor, client.Options{Scheme: s.env.Client.Scheme(), Mapper: s.env.Client.RESTMapper()})
	s.Expect(err).NotTo(HaveOccurred())
	return editor
}

// input returns the documents of a file in testdata.
func (s *site) input(name string) []string {
	content, err := os.ReadFile("testdata/" + name + ".yaml")
	s.Expect(err).NotTo(HaveOccurred())
	return strings.Split(string(content), "\n---\n")
}

func (s *site) apply(documents ...string) {
	s.t.Helper()
	s.Kubectl(strings.Join(documents, "\n---\n"), "create", "--validate=false", "-f", "-")
}

// command returns a command line of ours for the site's namespace.
func (s *site) command(args ...string) *exec.Cmd {
	return exec.Command(s.manager.Options.Binary, append(args, "--namespace", s.Namespace, "--kubeconfig", s.env.Kubeconfig)...)
}

// run returns the output of a command, with single spaces between its words.
func (s *site) run(args ...string) string {
	s.t.Helper()
	output, err := s.command(args...).CombinedOutput()
	s.Expect(err).NotTo(HaveOccurred(), "%s", output)
	return strings.Join(strings.Fields(string(output)), " ")
}

func (s *site) release() string {
	s.t.Helper()
	return s.run("release", "--extra-api-groups", addedKind.Group)
}

// start creates a Cluster with a control plane of some kind that runs version.
func (s *site) start(name string, kind schema.GroupVersionKind, version string) *part {
	s.t.Helper()
	plane := s.part(kind, name).create(name, fmt.Sprintf(`{"version":%q}`, version))
	cluster := s.NewCluster(name)
	cluster.Spec.ControlPlaneRef = objects.ReferenceTo(plane.Unstructured)
	s.Create(cluster)
	s.boot(plane, version)
	return plane
}

// boot does what providers do once the Cluster of the same name is released.
func (s *site) boot(plane *part, version string) {
	s.t.Helper()
	s.Eventually(s.Hooks(plane.GetName())).Should(HavePrefix("running True"))
	plane.runs(version)
	s.Expect(s.env.Client.Status().Patch(s.t.Context(), s.NewCluster(plane.GetName()), mockplane.ClusterInitialized)).To(Succeed())
	s.Eventually(s.Hooks(plane.GetName())).Should(HavePrefix("running True HookPassed: AfterControlPlaneInitialized passed"))
}

// workers creates a MachineDeployment or a MachinePool with one Node.
func (s *site) workers(kind schema.GroupVersionKind, name, cluster, version string) *part {
	s.t.Helper()
	return s.part(kind, name).create(cluster, fmt.Sprintf(`{"clusterName":%q,"replicas":1,"template":{"spec":{"version":%q}}}`, cluster, version)).runs(version)
}

func (s *site) machine(name, cluster, label, value string) *part {
	s.t.Helper()
	m := s.part(objects.MachineKind, name)
	m.SetLabels(map[string]string{label: value})
	return m.create(cluster, fmt.Sprintf(`{"clusterName":%q,"version":%q}`, cluster, v1)).status(`{"nodeRef":{"name":"node"}}`)
}

// part is an object whose provider the test plays.
type part struct {
	*unstructured.Unstructured
	site *site
}

func (s *site) part(kind schema.GroupVersionKind, name string) *part {
	p := &part{&unstructured.Unstructured{}, s}
	p.SetGroupVersionKind(kind)
	p.SetNamespace(s.Namespace)
	p.SetName(name)
	return p
}

func (p *part) create(cluster, spec string) *part {
	p.site.t.Helper()
	p.Object["spec"] = json.RawMessage(spec)
	p.site.Expect(unstructured.SetNestedField(p.Object, cluster, "metadata", "labels", clusterv1.ClusterNameLabel)).To(Succeed())
	p.site.Create(p.Unstructured)
	return p
}

func mergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(k8stypes.MergePatchType, fmt.Appendf(nil, format, args...))
}

func (p *part) isWorkers() bool { return p.GroupVersionKind().Group == clusterv1.GroupVersion.Group }

// wants asks for a version, as a user does.
func (p *part) wants(version string, options ...client.PatchOption) error {
	patch := mockplane.Want(version)
	if p.isWorkers() {
		patch = mergePatch(`{"spec":{"template":{"spec":{"version":%q}}}}`, version)
	}
	return p.site.env.Client.Patch(p.site.t.Context(), p.Unstructured, patch, options...)
}

func (p *part) status(status string) *part {
	p.site.t.Helper()
	p.site.Expect(p.site.env.Client.Status().Patch(p.site.t.Context(), p.Unstructured, mergePatch(`{"status":%s}`, status))).To(Succeed())
	return p
}

func (p *part) runs(version string) *part {
	p.site.t.Helper()
	if p.isWorkers() {
		return p.status(fmt.Sprintf(`{"versions":[{"version":%q}],"readyReplicas":1}`, version))
	}
	return p.status(fmt.Sprintf(`{"version":%q}`, version))
}

func (p *part) refresh() error {
	return p.site.env.Client.Get(p.site.t.Context(), client.ObjectKeyFromObject(p), p.Unstructured)
}

// marks polls the labels and annotations.
func (p *part) marks() (string, error) {
	err := p.refresh()
	return fmt.Sprint(p.GetLabels(), p.GetAnnotations()), err
}

func bePaused() types.GomegaMatcher { return ContainSubstring(clusterv1.PausedAnnotation) }

func beDenied(pattern string) types.GomegaMatcher {
	return And(MatchError(apierrors.IsForbidden, "IsForbidden"), MatchError(MatchRegexp(pattern)))
}

// wholeUpgrade returns the calls of an upgrade of control plane and workers, in upstream's order.
func wholeUpgrade(from, to string) []string {
	return []string{
		"BeforeClusterUpgrade " + from + " " + to, "BeforeControlPlaneUpgrade " + from + " " + to, "AfterControlPlaneUpgrade " + to,
		"BeforeWorkersUpgrade " + from + " " + to, "AfterWorkersUpgrade " + to, "AfterClusterUpgrade " + to,
	}
}

func withoutWorkers(calls []string) []string { return slices.Concat(calls[:3], calls[5:]) }
