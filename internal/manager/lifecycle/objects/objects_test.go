package objects

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

const controlPlane = "apiVersion: controlplane.cluster.x-k8s.io/v1beta2\nkind: Plane\n"

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal([]byte(manifest), object)).To(Succeed())
	return object
}

func withState(object *unstructured.Unstructured, state string) *unstructured.Unstructured {
	object.SetAnnotations(map[string]string{StateAnnotation: state})
	return object
}

// These strings are on users' objects, so every later release has to read them.
func TestStoredFormat(t *testing.T) {
	g := NewWithT(t)
	cluster := &clusterv1.Cluster{}
	cluster.Annotations = map[string]string{
		"sdk.runtime.cluster.x-k8s.io/lifecycle-state": `{"createHeld":true,"userPaused":"true","initializedPending":true,"deletePassed":true,"skipping":{"hook":"BeforeClusterCreate"}}`,
		"sdk.runtime.cluster.x-k8s.io/restored":        "true",
		"sdk.runtime.cluster.x-k8s.io/skip-hook":       "beforeclusterdelete",
		"clusterctl.cluster.x-k8s.io/block-move":       "sdk.runtime.cluster.x-k8s.io/delete-hold",
	}
	view, err := ReadCluster(cluster)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(view).To(Equal(plan.Cluster{
		State: plan.ClusterState{
			CreateHeld: true, UserPaused: plan.PausedTrue, InitializedPending: true, DeletePassed: true, Skipping: plan.Operation{Hook: plan.BeforeClusterCreate},
		},
		Stored: cluster.Annotations[StateAnnotation], Restored: true, Skip: plan.SetOf(plan.BeforeClusterDelete), BlockMove: plan.Us,
	}))
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(cluster)
	g.Expect(err).NotTo(HaveOccurred())
	written := &unstructured.Unstructured{Object: content}
	WriteCluster(written, view)
	g.Expect(written.GetAnnotations()).To(Equal(cluster.Annotations))

	plane := parse(t, controlPlane+`
metadata:
  labels: {sdk.runtime.cluster.x-k8s.io/upgrading: "true"}
  annotations:
    sdk.runtime.cluster.x-k8s.io/lifecycle-state: '{"cluster":"c","held":{"hook":"BeforeClusterUpgrade","from":"v2","to":"v3"},"running":{"hook":"AfterClusterUpgrade","to":"v2"}}'
    sdk.runtime.cluster.x-k8s.io/skipped-hooks: BeforeClusterUpgrade
    sdk.runtime.cluster.x-k8s.io/upgrade-arrived: AfterClusterUpgrade (v2)
    cluster.x-k8s.io/paused: sdk.runtime.cluster.x-k8s.io/upgrade-hold
    clusterctl.cluster.x-k8s.io/block-move: sdk.runtime.cluster.x-k8s.io/upgrade-hold
`)
	part, err := ReadPart(plane)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(part.Marks).To(Equal(plan.Marks{
		State: plan.UpgradeState{
			Cluster: "c", Held: plan.Operation{Hook: plan.BeforeClusterUpgrade, From: "v2", To: "v3"}, Running: plan.Operation{Hook: plan.AfterClusterUpgrade, To: "v2"},
		},
		Stored: plane.GetAnnotations()[StateAnnotation], Arrived: true, Skipped: plan.SetOf(plan.BeforeClusterUpgrade), Pause: plan.Us, BlockMove: plan.Us, Labelled: true,
	}))
	rewritten := plane.DeepCopy()
	WritePart(rewritten, part)
	g.Expect(rewritten).To(Equal(plane))
	WritePart(rewritten, plan.ReleasePart(part))
	g.Expect(rewritten.Object["metadata"]).To(BeEmpty())
}

func TestUnknownFieldsSurviveAWrite(t *testing.T) {
	g := NewWithT(t)
	plane := withState(parse(t, controlPlane), `{"later":1,"held":{"hook":"BeforeClusterUpgrade"},"running":{"hook":"AfterClusterUpgrade","later":2}}`)
	part, err := ReadPart(plane)
	g.Expect(err).NotTo(HaveOccurred())
	part.State.Cluster, part.State.Held = "c", plan.Operation{}
	WritePart(plane, part)
	g.Expect(plane.GetAnnotations()[StateAnnotation]).To(MatchJSON(`{"later":1,"cluster":"c","running":{"hook":"AfterClusterUpgrade","later":2}}`))
}

func TestDamagedStateIsReportedAndCanBeReleased(t *testing.T) {
	for _, state := range []string{"", "{", "[]", `{"held":"yes"}`, `{"held":{"hook":"BeforeWorkersUpgrade"}}`, `{"running":{"hook":"Later"}}`} {
		g, plane := NewWithT(t), withState(parse(t, controlPlane), state)
		part, err := ReadPart(plane)
		g.Expect(err).To(BeAssignableToTypeOf(&DamagedError{}), state)
		g.Expect(part.IsMarked()).To(BeTrue(), state)
		WritePart(plane, plan.ReleasePart(part))
		g.Expect(plane.GetAnnotations()).To(BeEmpty(), state)
	}
}

func TestOtherPeoplesAnnotationsStay(t *testing.T) {
	plane := parse(t, controlPlane+`metadata: {annotations: {cluster.x-k8s.io/paused: "", clusterctl.cluster.x-k8s.io/block-move: backup}}`)
	before := plane.GetAnnotations()
	part, _ := ReadPart(plane)
	WritePart(plane, plan.ReleasePart(part))
	NewWithT(t).Expect(plane.GetAnnotations()).To(Equal(before))
}

func TestAControlPlaneIsChanging(t *testing.T) {
	for manifest, want := range map[string]bool{
		`status: {}`: false,
		`status: {replicas: 2, conditions: "of another type"}`:                              false,
		"spec: {replicas: 3}\nstatus: {replicas: 3, readyReplicas: 3, upToDateReplicas: 3}": false,
		"spec: {replicas: 3}\nstatus: {replicas: 4}":                                        true,
		"spec: {replicas: 3}\nstatus: {replicas: 3, readyReplicas: 2}":                      true,
		"spec: {replicas: 3}\nstatus: {replicas: 3, updatedReplicas: 0}":                    true,
		"metadata: {generation: 2}\nstatus: {observedGeneration: 1}":                        true,
		`status: {conditions: [{type: RollingOut, status: "False"}]}`:                       false,
		`status: {conditions: [7, {type: ScalingUp, status: "True"}]}`:                      true,
	} {
		NewWithT(t).Expect(ReadPart(parse(t, controlPlane+manifest))).To(HaveField("Changing", want), manifest)
	}
}

func TestReadMachine(t *testing.T) {
	const machine = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Machine\nspec: {version: v1.33.0}\n"
	g := NewWithT(t)
	g.Expect(ReadMachine(parse(t, machine+`metadata: {name: m, annotations: {cluster.x-k8s.io/remediate-machine: ""}}`))).To(Equal(
		plan.Machine{Name: "m", Version: "v1.33.0", Running: "v1.33.0", Failed: true, Standalone: true}))
	g.Expect(ReadMachine(parse(t, machine+"metadata: {labels: {cluster.x-k8s.io/deployment-name: md}}\nstatus: {nodeRef: {name: node}, nodeInfo: {kubeletVersion: v1.32.0}}"))).To(Equal(
		plan.Machine{Part: &plan.PartID{Role: plan.Deployment, Kind: "MachineDeployment", Name: "md"}, Version: "v1.33.0", Running: "v1.32.0", HasNode: true, Standalone: true}))
}

func TestWhichKindsAreControlPlanes(t *testing.T) {
	for kind, want := range map[string]bool{
		"KubeadmControlPlane." + ControlPlaneGroup:         true,
		"KubeadmControlPlaneTemplate." + ControlPlaneGroup: false,
		"AzureManagedControlPlane." + InfrastructureGroup:  true,
		"AzureCluster." + InfrastructureGroup:              false,
		"AddedControlPlane.added.example.com":              true,
		"RKEControlPlane.rke.cattle.io":                    false,
	} {
		NewWithT(t).Expect(Groups{"added.example.com"}.HasControlPlane(schema.ParseGroupKind(kind))).To(Equal(want), kind)
	}
}
