package admission

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/report"
)

const (
	// callsTimeout leaves time to answer within the 30 s that the API server gives the webhook.
	callsTimeout = 24 * time.Second
	// controllerWait is how long a write waits for a hook that the controller is calling, and controllerPoll how often it looks.
	controllerWait = 10 * time.Second
	controllerPoll = 250 * time.Millisecond

	// A writer that tries again in a tight loop gets one call in every callInterval.
	callInterval = time.Second
	callBurst    = 20

	// The API server can send one write to the webhook several times. Its passes are reused for passValidity.
	passValidity    = 5 * time.Second
	maxRecentWrites = 1024

	// rejectionRefresh bounds the status writes for one repeated denial.
	rejectionRefresh = time.Minute
	statusTimeout    = 2 * time.Second
)

// passes has the operations that have passed, each with the extensions that were asked.
type passes map[plan.Operation][]*runtimeregistry.Entry

// writeKey tells one write from another.
type writeKey struct {
	uid        types.UID
	generation int64
	version    string
}

func (pw *partWrite) key() writeKey {
	return writeKey{pw.oldObject.GetUID(), pw.oldObject.GetGeneration(), pw.written.Version}
}

// callHooks calls the Before hooks of a write that must not be stored paused. If one does not pass, it denies the write.
// After each call it reads everything again, so a pass counts only for the extensions that select the Cluster at the end.
func (w *Webhooks) callHooks(parent context.Context, pw *partWrite, a assessment) (assessment, error) {
	ctx, cancel := context.WithTimeout(parent, callsTimeout)
	defer cancel()
	passed, waitUntil := passes{}, time.Now().Add(controllerWait)
	if recent, found := w.recentWrites.Get(pw.key()); found {
		maps.Copy(passed, recent.(passes))
	}
	var reports []report.Report
	for a.mustReject() {
		op := a.next.Operation
		if a.next.Action != plan.Call || a.unconfirmed != nil {
			return a, w.reject(parent, pw, whyNotCalled(a))
		}
		extensions, err := gate.Selecting(w.Hooks.Registry(), hooks.Group, string(op.Hook), pw.cluster, a.namespace)
		asked, hasPassed := passed[op]
		switch {
		case err != nil:
			return a, err
		case !a.part.WaitsFor(op):
			if rep, isPending := awaitController(ctx, pw.cluster, op, waitUntil); isPending {
				return a, w.reject(parent, pw, rep)
			}
		case hasPassed && slices.Equal(asked, extensions):
			a.advance(a.world.After(plan.Pass(a.world, op)))
			continue
		default:
			rep := w.call(ctx, pw.cluster, a.world, op, extensions)
			if !rep.Passed {
				return a, w.reject(parent, pw, report.WithSkipAdvice(a.world, rep))
			}
			passed[op], reports = extensions, append(reports, rep)
		}
		if a, err = w.reassess(ctx, pw); err != nil {
			if ctx.Err() != nil {
				err = w.reject(parent, pw, report.Answers(op, nil, errOutOfTime))
			}
			return a, err
		}
	}
	a.passed, a.passReports = passed, reports
	return a, nil
}

var (
	errOutOfTime  = fmt.Errorf("the handlers did not all answer within the %s that a write can wait", callsTimeout)
	errTooMany    = errors.New("there were too many attempts in the last few seconds")
	errNotYetDone = errors.New("the manager has not finished calling it")
)

func (w *Webhooks) reassess(ctx context.Context, pw *partWrite) (assessment, error) {
	cluster, err := w.getCluster(ctx, pw.cluster.Namespace, pw.cluster.Name)
	if err != nil || cluster == nil {
		return assessment{}, cmp.Or(err, denyf("Cluster %s was deleted meanwhile", pw.cluster.Name))
	}
	pw.cluster = cluster
	return w.assess(ctx, pw)
}

func (w *Webhooks) call(ctx context.Context, cluster *clusterv1.Cluster, world plan.World, op plan.Operation, extensions []*runtimeregistry.Entry) report.Report {
	if w.callLimit.Take(time.Now(), cluster.UID) > 0 {
		return report.Answers(op, nil, errTooMany)
	}
	var answers []gate.Answer
	var err error
	if w.Scheduler.Run(ctx, cluster.Namespace, extensions, func() { answers, err = calls.Call(ctx, w.Hooks, cluster, world, op) }) != nil || ctx.Err() != nil {
		return report.Answers(op, nil, errOutOfTime)
	}
	for _, notice := range report.Notices(op, answers) {
		w.Events.Record(cluster, notice)
	}
	return report.Answers(op, answers, err)
}

// awaitController gives the controller a moment for a hook that comes before the write's own, as when one apply
// changes a control plane and then a MachinePool. If that hook does not pass at once, it returns the reason.
func awaitController(ctx context.Context, cluster *clusterv1.Cluster, op plan.Operation, until time.Time) (rep report.Report, isPending bool) {
	if c := objects.Condition(cluster); c != nil && c.Status == metav1.ConditionFalse && c.Reason != runtimev1.WaitingForUpgradeReason && strings.HasPrefix(c.Message, op.String()) {
		return report.Report{Operation: op, Reason: c.Reason, Message: c.Message, Handlers: objects.ReadWait(cluster.Status.Conditions, c.Type).Handlers()}, true
	}
	select {
	case <-ctx.Done():
	case <-time.After(controllerPoll):
	}
	return report.Answers(op, nil, errNotYetDone), !time.Now().Before(until)
}

func whyNotCalled(a assessment) report.Report {
	switch op := a.next.Operation; {
	case !op.Exists():
		return report.Report{Reason: runtimev1.HookBlockedReason, Message: "The Cluster is being deleted or moved."}
	case a.next.Action == plan.Call:
		return report.WithSkipAdvice(a.world, report.Answers(op, nil, a.unconfirmed))
	default:
		return report.WithSkipAdvice(a.world, report.Waiting(a.world, a.next))
	}
}

// reject returns the denial of a write, and shows it in an Event and a condition of the Cluster.
func (w *Webhooks) reject(ctx context.Context, pw *partWrite, rep report.Report) error {
	rep.Message = fmt.Sprintf("%s%s yet. %s", rejectionPrefix(pw.old), pw.written.Version, rep.Message)
	isNews := false
	w.updateStatus(ctx, pw.cluster, func(ctx context.Context, cluster *clusterv1.Cluster) error {
		last := objects.Rejection(cluster)
		isRecent := last != nil && time.Since(last.LastTransitionTime.Time) < rejectionRefresh
		// Workers that only wait for the control plane must not hide why the control plane was denied in the same apply.
		hidesCause := isRecent && rep.Reason == runtimev1.WaitingForUpgradeReason && last.Reason != rep.Reason && !strings.HasPrefix(last.Message, rejectionPrefix(pw.old))
		if hidesCause || isRecent && (last.Message == rep.Message || w.conditionLimit.Delay(cluster.UID) > 0) {
			return nil
		}
		isNews = true
		return objects.StoreCondition(ctx, w.Client, cluster, metav1.Condition{
			Type: runtimev1.UpgradeRejectedCondition, Status: metav1.ConditionTrue, Reason: rep.Reason, Message: rep.Message,
			ObservedGeneration: cluster.Generation, LastTransitionTime: metav1.Now(),
		}, rep.Wait())
	})
	// This does not depend on the write, which can report a failure although it was stored.
	if isNews {
		report.Log("Hook rejected an upgrade", pw.cluster, rep)
		event := rep.Event()
		event.Warning, event.Reason = true, runtimev1.UpgradeRejectedCondition
		w.Events.Record(pw.cluster, event)
	}
	return denial(rep.Message + " Nothing was changed: apply it again later.")
}

func rejectionPrefix(part plan.Part) string { return part.String() + " cannot go to " }

// clearRejection removes the condition that reject wrote for this part.
func (w *Webhooks) clearRejection(ctx context.Context, pw *partWrite) {
	w.updateStatus(ctx, pw.cluster, func(ctx context.Context, cluster *clusterv1.Cluster) error {
		if last := objects.Rejection(cluster); last == nil || !strings.HasPrefix(last.Message, rejectionPrefix(pw.old)) {
			return nil
		}
		return objects.RemoveConditions(ctx, w.Client, cluster, runtimev1.UpgradeRejectedCondition)
	})
}

// updateStatus only logs a failure, because the answer to the write does not depend on it.
func (w *Webhooks) updateStatus(ctx context.Context, cluster *clusterv1.Cluster, update func(context.Context, *clusterv1.Cluster) error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	if err := objects.Update(ctx, w.Client, cluster.DeepCopy(), func(cluster *clusterv1.Cluster) error { return update(ctx, cluster) }); err != nil {
		log.FromContext(ctx).Error(err, "Cannot update a condition", "type", runtimev1.UpgradeRejectedCondition, "cluster", cluster.Name)
	}
}
