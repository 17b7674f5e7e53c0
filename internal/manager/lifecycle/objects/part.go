package objects

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// Cluster API's kinds that an upgrade concerns.
var (
	DeploymentKind = clusterv1.GroupVersion.WithKind("MachineDeployment")
	PoolKind       = clusterv1.GroupVersion.WithKind("MachinePool")
	MachineKind    = clusterv1.GroupVersion.WithKind("Machine")
)

func roleOf(kind schema.GroupKind) plan.Role {
	switch kind {
	case DeploymentKind.GroupKind():
		return plan.Deployment
	case PoolKind.GroupKind():
		return plan.Pool
	}
	return plan.ControlPlane
}

// ReadPart returns the view of a control plane, a MachineDeployment or a MachinePool, through the fields of
// Cluster API's contracts. If its state is damaged, the view has none and the error is a *DamagedError.
func ReadPart(object *unstructured.Unstructured) (plan.Part, error) {
	content := fields(object.Object)
	p := plan.Part{
		PartID:      plan.PartID{Role: roleOf(object.GroupVersionKind().GroupKind()), Kind: object.GetKind(), Name: object.GetName()},
		Version:     content.text("spec", "template", "spec", "version"),
		Replicas:    content.numberOr(1, "spec", "replicas"),
		UsesKubeadm: content.text("spec", "template", "spec", "bootstrap", "configRef", "kind") == "KubeadmConfigTemplate",
		Provisioned: len(content.list("spec", "providerIDList")) > 0,
		Deleting:    object.GetDeletionTimestamp() != nil,
		Moving:      IsMoving(object),
		Status: plan.Status{
			Running:  content.runningVersions(),
			Nodes:    max(content.numberOr(0, "status", "readyReplicas"), len(content.list("status", "nodeRefs"))),
			Changing: content.hasWorkUnderWay(),
		},
	}
	if p.Role == plan.ControlPlane {
		p.Version, p.Changing = content.text("spec", "version"), p.Changing || content.statusLagsSpec()
		p.Initialized = content.flag("status", "initialization", "controlPlaneInitialized") || content.flag("status", "initialized")
		p.Hosted = content.flag("status", "externalManagedControlPlane")
	}
	p.Pause, p.BlockMove = readOwner(object, clusterv1.PausedAnnotation, upgradeHold), readOwner(object, BlockMoveAnnotation, upgradeHold)
	p.Skipped, _ = plan.ParseHooks(object.GetAnnotations()[SkippedAnnotation], plan.ClusterHooks)
	_, p.Labelled = object.GetLabels()[UpgradeLabel]
	var err error
	p.State, p.Stored, err = readState(object, func(state plan.UpgradeState) error { return validateHooks(p.Role, state) })
	// Release one advances the state without touching this annotation, so it counts only for the hook that it names.
	p.Arrived = p.State.Running.Exists() && object.GetAnnotations()[ArrivedAnnotation] == p.State.Running.String()
	p.Labelled = p.Labelled || err != nil // so that releasing the part is a change
	if p.Role != plan.ControlPlane && p.State != (plan.UpgradeState{}) {
		p.State.Cluster = ClusterNameOf(object)
	}
	return p, err
}

func validateHooks(role plan.Role, state plan.UpgradeState) error {
	before, after := plan.SetOf(plan.BeforeWorkersUpgrade), plan.SetOf(plan.AfterWorkersUpgrade)
	if role == plan.ControlPlane {
		before, after = plan.SetOf(plan.BeforeClusterUpgrade, plan.BeforeControlPlaneUpgrade), plan.SetOf(plan.AfterControlPlaneUpgrade, plan.AfterClusterUpgrade)
	}
	if state.Held.Exists() && !before.Has(state.Held.Hook) || state.Running.Exists() && !after.Has(state.Running.Hook) {
		return fmt.Errorf("it may name only %s as held and %s as running", before, after)
	}
	return nil
}

// WritePart makes a part match view.
func WritePart(object *unstructured.Unstructured, view plan.Part) {
	writeState(object, view.State, view.Stored)
	setAnnotation(object, ArrivedAnnotation, valueIf(view.Arrived, view.State.Running.String()))
	setAnnotation(object, SkippedAnnotation, view.Skipped.String())
	writeOwner(object, clusterv1.PausedAnnotation, upgradeHold, view.Pause)
	writeOwner(object, BlockMoveAnnotation, upgradeHold, view.BlockMove)
	labels := with(object.GetLabels(), UpgradeLabel, valueIf(view.Labelled, "true"))
	if view.Labelled && view.Role != plan.ControlPlane {
		// Upstream sets this too. Workers are listed by it, so a held group must not be without it.
		labels = with(labels, clusterv1.ClusterNameLabel, ClusterNameOf(object))
	}
	object.SetLabels(labels)
}

// ClusterNameOf returns the name of the Cluster that a Machine or a group of workers belongs to, or nothing for other kinds.
func ClusterNameOf(object *unstructured.Unstructured) string {
	if object.GroupVersionKind().Group != clusterv1.GroupVersion.Group {
		return ""
	}
	return fields(object.Object).text("spec", "clusterName")
}

// ReadMachine returns the view of a Machine.
func ReadMachine(object *unstructured.Unstructured) plan.Machine {
	content, labels := fields(object.Object), object.GetLabels()
	_, remediate := object.GetAnnotations()[clusterv1.RemediateMachineAnnotation]
	m := plan.Machine{
		Name:        object.GetName(),
		Version:     content.text("spec", "version"),
		Provisioned: content.text("spec", "providerID") != "",
		HasNode:     content.text("status", "nodeRef", "name") != "",
		Failed:      remediate || content.condition(clusterv1.MachineHealthCheckSucceededCondition) == metav1.ConditionFalse,
		Deleting:    object.GetDeletionTimestamp() != nil,
		Standalone:  metav1.GetControllerOfNoCopy(object) == nil,
	}
	m.Running = cmp.Or(content.text("status", "nodeInfo", "kubeletVersion"), m.Version)
	if _, inControlPlane := labels[clusterv1.MachineControlPlaneLabel]; inControlPlane {
		m.Part = &plan.PartID{Role: plan.ControlPlane}
	} else if name := labels[clusterv1.MachineDeploymentNameLabel]; name != "" {
		m.Part = &plan.PartID{Role: plan.Deployment, Kind: DeploymentKind.Kind, Name: name}
	} else if name := labels[clusterv1.MachinePoolNameLabel]; name != "" {
		m.Part = &plan.PartID{Role: plan.Pool, Kind: PoolKind.Kind, Name: name}
	}
	return m
}

// fields reads an object of any provider. A field that is missing or has another type counts as empty.
type fields map[string]any

func field[T any](f fields, path ...string) (T, bool) {
	value, _, _ := unstructured.NestedFieldNoCopy(f, path...)
	typed, ok := value.(T)
	return typed, ok
}

func (f fields) text(path ...string) string {
	text, _ := field[string](f, path...)
	return text
}

func (f fields) flag(path ...string) bool {
	flag, _ := field[bool](f, path...)
	return flag
}

func (f fields) numberOr(otherwise int, path ...string) int {
	if number, ok := field[int64](f, path...); ok {
		return int(number)
	}
	return otherwise
}

func (f fields) list(path ...string) []fields {
	items, _ := field[[]any](f, path...)
	list := make([]fields, len(items))
	for i, item := range items {
		list[i], _ = item.(map[string]any)
	}
	return list
}

func (f fields) condition(conditionType string) metav1.ConditionStatus {
	for _, condition := range f.list("status", "conditions") {
		if condition.text("type") == conditionType {
			return metav1.ConditionStatus(condition.text("status"))
		}
	}
	return ""
}

func (f fields) runningVersions() []string {
	var versions []string
	for _, entry := range f.list("status", "versions") {
		versions = append(versions, entry.text("version"))
	}
	if lowest := f.text("status", "version"); len(versions) == 0 && lowest != "" {
		return []string{lowest}
	}
	return versions
}

func (f fields) hasWorkUnderWay() bool {
	return slices.ContainsFunc([]string{clusterv1.RollingOutCondition, clusterv1.ScalingUpCondition, clusterv1.ScalingDownCondition, clusterv1.RemediatingCondition},
		func(condition string) bool { return f.condition(condition) == metav1.ConditionTrue })
}

// statusLagsSpec finds the work of a provider that lacks those conditions. What a provider does not report is no sign of any.
func (f fields) statusLagsSpec() bool {
	generation, replicas := f.numberOr(0, "metadata", "generation"), f.numberOr(-1, "spec", "replicas")
	isOff := func(counter string) bool { return replicas >= 0 && f.numberOr(replicas, "status", counter) != replicas }
	return f.numberOr(generation, "status", "observedGeneration") < generation ||
		slices.ContainsFunc([]string{"replicas", "readyReplicas", "upToDateReplicas", "updatedReplicas"}, isOff)
}
