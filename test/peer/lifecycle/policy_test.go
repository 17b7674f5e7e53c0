package lifecycle

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

const policiesManifest = `
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata: {name: upgrades}
spec:
  hooks: [BeforeClusterUpgrade]
  when: semver(request.toKubernetesVersion, true).minor() > semver(request.fromKubernetesVersion, true).minor()
  steps:
  - {name: up, check: {expression: "cluster.status.initialization.controlPlaneInitialized"}}
  - {name: sign-off, approval: {}}
  - {name: two-at-a-time, limit: {max: 2}}
---
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata: {name: first-boot}
spec:
  hooks: [AfterControlPlaneInitialized]
  steps:
  - {name: settle, check: {expression: "true", for: 1s}}
`

// TestPolicies has a rig of its own, because our manager must not be installed at first. Its only provider is the mock.
func TestPolicies(t *testing.T) {
	binary := kit.Build(t, ".")
	r := startUpstreamAlone(t)
	policies := kit.StartPolicies(t, r.Env, binary, 1)
	policies.Register(t)
	for _, policy := range decode(NewWithT(t), policiesManifest) {
		NewWithT(t).Expect(r.Client.Create(t.Context(), policy)).To(Succeed())
	}

	t.Run("upstream alone gates a Cluster with a ClusterClass", func(t *testing.T) {
		s := newManagedSite(t, r)
		class, _, _ := strings.Cut(mockClassManifest, "  patches:")
		s.create(class)
		s.awaitClass("class")
		s.create(mockClassyManifest)
		s.awaitInitializedByPolicy()
		s.patch(clusterKind, `{"spec":{"topology":{"version":"`+newVersion+`"}}}`)
		s.awaitCondition(clusterv1.ClusterTopologyReconciledCondition, metav1.ConditionFalse, ContainSubstring(waitingForApproval))
		plane := s.neighbour(s.cluster(s).Spec.ControlPlaneRef.Name)
		s.Expect(field(plane.get(s, s.plane), "spec", "version")).To(Equal(oldVersion))
		s.approve(policies)
		plane.awaitRunning(newVersion)
		s.awaitSlotReleased()
	})

	webhooks := newWebhookServer(t)
	r.installed = r.install(t, ourConfig(), webhooks)
	r.ours = kit.NewManager(t, kit.ManagerOptions{Binary: binary, Kubeconfig: r.accountKubeconfig(t, r.installed), Webhooks: webhooks})
	r.ours.Start(t)

	t.Run("our manager pauses a plain Cluster", func(t *testing.T) {
		t.Parallel()
		s := newManagedSite(t, r)
		s.createCluster()
		s.awaitInitializedByPolicy()
		s.setVersion(newVersion)
		s.awaitCondition(ourCondition, metav1.ConditionFalse, ContainSubstring(waitingForApproval))
		s.expectUpgradeHeld(newVersion)
		s.approve(policies)
		s.awaitRunning(newVersion)
		s.awaitSlotReleased()
	})
	t.Run("our manager rejects the upgrade of a plain Cluster", func(t *testing.T) {
		t.Parallel()
		s := newSiteLabelled(t, r, map[string]string{optInLabel: "enabled", modeLabel: "reject"}).managed()
		s.createCluster()
		s.awaitInitializedByPolicy()
		upgrade := func() error { return s.patchAs(r.editor, s.plane, versionPatch(newVersion)) }
		s.Eventually(upgrade).Should(beDenied(waitingForApproval))
		s.Expect(field(s.get(s, s.plane), "spec", "version")).To(Equal(oldVersion))
		s.approve(policies)
		s.Eventually(upgrade).Should(Succeed())
		s.awaitRunning(newVersion)
		s.awaitSlotReleased()
	})
}

const waitingForApproval = "policy upgrades, step sign-off: waiting for approval"

// startUpstreamAlone runs upstream's core manager and the mock provider.
func startUpstreamAlone(t *testing.T) *rig {
	// The mock provider also watches two kinds of the real providers.
	crds := mockCRDs()
	for _, kind := range []schema.GroupVersionKind{kubeadmPlaneKind, devClusterKind} {
		crd, plural := crds[0].DeepCopy(), strings.ToLower(kind.Kind)+"s"
		crd.Name, crd.Spec.Group, crd.Spec.Names = plural+"."+kind.Group, kind.Group, apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural}
		crds = append(crds, crd)
	}
	idle := kit.NewManager(t, kit.ManagerOptions{})
	r := &rig{name: "policies", Env: kit.StartEnv(t, kit.WithCRDs(crds...)), extension: startExtension(t), bootstrap: idle, controlPlane: idle, inMemory: idle, ours: idle}
	r.core = r.installProvider(t, programs.Core, newWebhookServer(t))
	for _, object := range decode(NewWithT(t), usersManifest) {
		NewWithT(t).Expect(r.Client.Create(t.Context(), object)).To(Succeed())
	}
	r.editor = r.newUser(t, "editor")
	kit.Run(t, exec.Command(filepath.Join(os.Getenv(assetsVariable), "kube-controller-manager"), "--kubeconfig", r.Kubeconfig,
		"--controllers=clusterrole-aggregation", "--secure-port=0", "--leader-elect=false"))
	r.awaitAggregatedRoles(t)
	r.core.Start(t)
	r.mocks = startMocks(t, r)
	return r
}

func (s *site) runsOf(policy string) func() ([]policyv1.HookRun, error) {
	return func() ([]policyv1.HookRun, error) {
		runs := &policyv1.HookRunList{}
		err := s.rig.Client.List(s.t.Context(), runs, client.MatchingFields{"spec.policy": policy, "spec.cluster.namespace": s.Namespace})
		return runs.Items, err
	}
}

// awaitInitializedByPolicy needs the hook to be called again after a Failure, because the first call cannot meet a check with `for`.
func (s *site) awaitInitializedByPolicy() {
	s.t.Helper()
	s.Eventually(s.runsOf("first-boot")).Should(ConsistOf(HaveField("Status.Phase", policyv1.RunPassed)))
}

func (s *site) awaitSlotReleased() {
	s.t.Helper()
	s.Eventually(s.runsOf("upgrades")).Should(ConsistOf(HaveField("Status", And(HaveField("Phase", policyv1.RunPassed), HaveField("Slot.State", policyv1.SlotReleased)))))
}

func (s *site) approve(policies *kit.PolicyRig) {
	s.t.Helper()
	s.Expect(output("", policies.Binary, "policy", "approve", s.Name, "-n", s.Namespace, "--kubeconfig", s.rig.Kubeconfig)).To(HavePrefix("Approved step sign-off"))
}
