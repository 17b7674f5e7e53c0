package admission

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/kube/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/report"
)

// partWrite is an update of a control plane, a MachineDeployment or a MachinePool.
type partWrite struct {
	dryRun            bool
	oldObject, object *unstructured.Unstructured
	// written has whatever marks the writer claims.
	old, written plan.Part
	// cluster is nil if the part has none.
	cluster *clusterv1.Cluster
}

// readPartWrite returns nil if the write is none of this manager's business.
func (w *Webhooks) readPartWrite(ctx context.Context, req admission.Request) (*partWrite, error) {
	pw := &partWrite{dryRun: ptr.Deref(req.DryRun, false), oldObject: &unstructured.Unstructured{}, object: &unstructured.Unstructured{}}
	if err := errors.Join(pw.object.UnmarshalJSON(req.Object.Raw), pw.oldObject.UnmarshalJSON(req.OldObject.Raw)); err != nil {
		return nil, err
	}
	var damage, err error
	pw.old, damage = objects.ReadPart(pw.oldObject)
	pw.written, _ = objects.ReadPart(pw.object) // its state is replaced
	if pw.old.Role == plan.ControlPlane && !w.Filter.Groups.HasControlPlane(pw.object.GroupVersionKind().GroupKind()) {
		return nil, nil
	}
	switch pw.cluster, err = w.clusterOfPart(ctx, pw.oldObject, pw.old); {
	case err != nil, pw.cluster != nil && !w.Filter.Manages(pw.cluster):
		return nil, err
	case damage != nil && pw.cluster == nil:
		return nil, nil
	case damage != nil:
		return nil, denial(damage.Error())
	}
	return pw, nil
}

// admitPart holds a version change, and keeps our marks on a part whatever else is written.
func (w *Webhooks) admitPart(ctx context.Context, req admission.Request) (admission.Response, error) {
	if req.Operation == admissionv1.Create {
		return w.admitNewPart(ctx, req)
	}
	pw, err := w.readPartWrite(ctx, req)
	if err != nil || pw == nil {
		return admission.Allowed(""), err
	}
	changesVersion := pw.written.Version != pw.old.Version
	var checked metav1.Object = pw.oldObject
	if changesVersion {
		checked = &metav1.ObjectMeta{} // the annotation may date from before we saw this part
	}
	if err := w.requireFor(ctx, req, verbMove, objects.MoveAnnotation, checked, pw.object); err != nil {
		return admission.Response{}, err
	}

	part, warnings := plan.KeepMarks(pw.old, pw.written), []string(nil)
	if changesVersion {
		if part, warnings, err = w.admitVersion(ctx, pw); err != nil {
			return admission.Response{}, err
		}
	}
	if held := part.State.Held; held.Exists() && (held != pw.old.State.Held || pw.written.Pause == plan.Nobody) {
		warnings = append(warnings, fmt.Sprintf("%s is paused until the hooks for its upgrade to %s pass: see the condition %s of Cluster %s",
			part, held.To, runtimev1.LifecycleHooksPassedCondition, part.State.Cluster))
	}
	return patched(req, func(object *unstructured.Unstructured) { objects.WritePart(object, part) }, warnings...)
}

func (w *Webhooks) admitNewPart(ctx context.Context, req admission.Request) (admission.Response, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(req.Object.Raw); err != nil {
		return admission.Response{}, err
	}
	part, damage := objects.ReadPart(object)
	if damage != nil {
		return admission.Allowed(""), nil //nolint:nilerr // the Cluster's condition reports it, and a restore must not fail over it
	}
	mayMove, err := w.may(ctx, req, verbMove)
	if err != nil {
		return admission.Response{}, err
	}
	return patched(req, func(object *unstructured.Unstructured) { objects.WritePart(object, plan.AdmitNewPart(part, mayMove)) })
}

// admitVersion returns the part as it is to be stored: paused, free to roll out, or not at all.
func (w *Webhooks) admitVersion(ctx context.Context, pw *partWrite) (plan.Part, []string, error) {
	a, err := w.assess(ctx, pw)
	switch {
	case err != nil:
		return plan.Part{}, nil, err
	case a.mustReject() && pw.dryRun:
		return plan.KeepMarks(pw.old, pw.written), []string{fmt.Sprintf(
			"a dry run calls no lifecycle hook: the real change of %s to %s is denied unless %s passes", pw.old, pw.written.Version, a.part.State.Held.Hook)}, nil
	case a.mustReject():
		if a, err = w.callHooks(ctx, pw, a); err != nil {
			return plan.Part{}, nil, err
		}
	}
	var events []kubeevents.Event
	if a.change.Rollback {
		events = append(events, report.RolledBack(pw.old, pw.written.Version))
	}
	if lost, isLost := plan.Overtaken(a.world, pw.old, a.part); isLost {
		events = append(events, report.Overtaken(a.part, lost))
	}
	var warnings []string
	for _, event := range events {
		warnings = append(warnings, event.Note)
	}
	if pw.cluster != nil && !pw.dryRun {
		w.accept(ctx, pw, a, events)
	}
	return a.part, warnings, nil
}

// accept records the Events of a write once, however often the API server sends it, and remembers its passes for that.
func (w *Webhooks) accept(ctx context.Context, pw *partWrite, a assessment, events []kubeevents.Event) {
	if _, seen := w.recentWrites.Get(pw.key()); !seen {
		w.recentWrites.Add(pw.key(), a.passed, passValidity)
		for _, rep := range a.passReports {
			report.Record(w.Events, pw.cluster, rep)
		}
		if pw.old.IsHeld() && !a.change.Part.IsHeld() {
			report.Record(w.Events, pw.cluster, report.CalledOff(pw.cluster, pw.old, pw.written.Version))
		}
		for _, event := range events {
			w.Events.Record(pw.cluster, event)
		}
		for _, op := range a.change.Passed(a.part) {
			w.Auditor.AuditCluster(ctx, pw.cluster, a.namespace, a.world, op)
		}
	}
	w.clearRejection(ctx, pw)
}

// assessment is how far a version change gets without a call.
type assessment struct {
	change    plan.Change
	namespace *metav1.PartialObjectMetadata
	// unconfirmed is why the registry may be out of date.
	unconfirmed error

	// world has part in it, and next is what part waits for if it is held.
	world plan.World
	part  plan.Part
	next  plan.Step
	// pauses is true if a held part is stored paused.
	pauses bool

	// passed and passReports are the outcome of callHooks.
	passed      passes
	passReports []report.Report
}

func (a assessment) mustReject() bool { return a.part.IsHeld() && !a.pauses }

// advance takes the steps that need no call.
func (a *assessment) advance(world plan.World) {
	a.world, a.next = plan.Attempt(world, a.part.PartID, !a.pauses)
	a.part = a.world.Part(a.part.PartID)
}

// assess reads everything from the API server, and decides on the write.
func (w *Webhooks) assess(ctx context.Context, pw *partWrite) (a assessment, err error) {
	// A part without a Cluster is either held, as in the middle of a restore, or belongs to nothing that runs.
	world := plan.World{Cluster: plan.Cluster{Name: pw.old.State.Cluster}}
	if pw.cluster != nil {
		if world, err = w.loadWorld(ctx, pw, &a); err != nil {
			return a, err
		}
	}
	if a.change, err = plan.AdmitVersion(world.With(pw.old), pw.old, pw.written); err != nil {
		return a, denial(err.Error())
	}
	a.part, a.pauses = a.change.Part, true
	if pw.cluster != nil && a.part.IsHeld() {
		// A part that is paused already stays so, because denying the next edit would not unpause it.
		a.pauses = a.change.MayPause && (pw.old.IsHeld() || a.namespace.Labels[runtimev1.UpgradeModeLabel] != runtimev1.UpgradeModeReject)
		a.advance(world.With(a.part))
	}
	return a, nil
}

// loadWorld also fills in the namespace and the result of the registry check.
func (w *Webhooks) loadWorld(ctx context.Context, pw *partWrite, a *assessment) (plan.World, error) {
	var (
		reads   errgroup.Group
		members objects.Members
	)
	a.namespace = objects.NewNamespace()
	reads.Go(func() (err error) { members, err = w.Filter.Groups.LoadMembers(ctx, w.Client, pw.cluster); return err })
	reads.Go(func() error { return w.Client.Get(ctx, client.ObjectKey{Name: pw.cluster.Namespace}, a.namespace) })
	a.unconfirmed = w.RegistryCheck.Wait(ctx)
	if err := reads.Wait(); err != nil {
		return plan.World{}, err
	}
	cluster, damage := objects.ReadCluster(pw.cluster)
	if damage = errors.Join(damage, members.Damage); damage != nil {
		return plan.World{}, denial(damage.Error())
	}
	world := plan.World{Cluster: cluster, Parts: members.Parts, Machines: members.Machines, Handled: plan.AllHooks}
	world.Audited = w.Auditor.Hooks(plan.ClusterHooks, pw.cluster, a.namespace)
	if a.unconfirmed == nil {
		world.Handled, _ = calls.Handled(w.Hooks.Registry(), plan.ClusterHooks, pw.cluster, a.namespace)
	}
	return world, nil
}

// verifyPart runs after every mutating webhook. The API server calls admitPart again after a later one only if it
// has called it before, so a webhook that turns an unrelated edit into a version change would otherwise go unseen.
func (w *Webhooks) verifyPart(ctx context.Context, req admission.Request) (admission.Response, error) {
	pw, err := w.readPartWrite(ctx, req)
	if err != nil || pw == nil || pw.dryRun {
		return admission.Allowed(""), err
	}
	switch {
	case pw.written.Version == pw.old.Version:
		kept := plan.KeepMarks(pw.old, pw.written)
		if kept.State == pw.written.State && kept.Pause == pw.written.Pause {
			return admission.Allowed(""), nil
		}
	case pw.written.RecordsUpgrade():
		return admission.Allowed(""), nil
	default:
		a, err := w.assess(ctx, pw)
		if err != nil || !a.part.IsHeld() || a.part.Marks == pw.written.Marks {
			return admission.Allowed(""), err
		}
	}
	return admission.Response{}, denyf("the lifecycle hooks of %s were not checked for this write: try again, "+
		"and if it is denied again, look for a mutating webhook that changes its version or annotations", pw.old)
}
