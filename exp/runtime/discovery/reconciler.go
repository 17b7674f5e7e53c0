package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/kube/kubeevents"
)

// cacheRetry is how long to wait for a cache that is slightly behind.
const cacheRetry = 100 * time.Millisecond

var errLoaderBehind = errors.New("the registry has not seen this ExtensionConfig yet")

// reconciler starts the discovery of each extension and stores the outcome: in the status in Own mode, in memory in Follow mode.
type reconciler struct {
	mode     Mode
	client   client.Client
	catalog  *runtimecatalog.Catalog
	recorder events.EventRecorder
	prober   *prober
	loader   *loader
	injector *injector
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	config := &runtimev1.ExtensionConfig{}
	err := r.client.Get(ctx, req.NamespacedName, config)
	if apierrors.IsNotFound(err) || config.DeletionTimestamp != nil {
		r.prober.forget(req.Name)
		r.injector.forget(req.Name)
		return reconcile.Result{}, nil
	}
	var result *outcome
	var next time.Duration
	if err == nil {
		result, next, err = r.discover(ctx, config)
	}
	if awaitsFirstAnswer := result == nil && next > 0; err == nil && !awaitsFirstAnswer {
		err = r.report(ctx, config, result)
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || errors.Is(err, errLoaderBehind) {
		return reconcile.Result{RequeueAfter: cacheRetry}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

// discover returns the outcome for config as it is now, if there is one yet, and when to look again.
func (r *reconciler) discover(ctx context.Context, config *runtimev1.ExtensionConfig) (*outcome, time.Duration, error) {
	if isPaused(config) {
		r.prober.forget(config.Name)
		return nil, 0, nil
	}
	trigger, err := r.prepare(ctx, config)
	if _, ok := errors.AsType[*configError](err); ok {
		r.prober.forget(config.Name)
		return &outcome{err: err}, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	revision := fmt.Sprint(config.UID, config.Generation, config.Labels, config.Annotations, trigger)
	result, next := r.prober.poll(ctx, revision, extensionconfig.Extension(config, nil))
	return result, next, nil
}

// prepare checks config and injects its CA. It returns a value that changes when something other than
// the spec and metadata makes a new discovery necessary.
func (r *reconciler) prepare(ctx context.Context, config *runtimev1.ExtensionConfig) (string, error) {
	if err := runtimeregistry.New().Set(extensionconfig.Extension(config, nil)); err != nil {
		return "", &configError{runtimev1.InvalidConfigReason, err}
	}
	if r.mode == Own {
		return r.injector.inject(ctx, config)
	}
	// Discover again when the owner of the status has found other handlers. Upstream Cluster API lists them in no fixed order.
	stored := extensionconfig.StoredHandlers(config)
	slices.SortFunc(stored, func(a, b runtimeregistry.Handler) int { return cmp.Compare(a.Name, b.Name) })
	return fmt.Sprint(stored), nil
}

func (r *reconciler) report(ctx context.Context, config *runtimev1.ExtensionConfig, result *outcome) error {
	succeeded := result != nil && result.err == nil
	var changed []metav1.Condition

	if r.mode == Follow {
		if !r.loader.remember(config, func(m *memory) {
			if succeeded {
				m.discovered, m.handlers, m.stored = true, result.handlers, extensionconfig.StoredHandlers(config)
			}
			changed = apply(&m.conditions, r.conditions(config, result, m.discovered, m.handlers))
		}) {
			return errLoaderBehind
		}
	} else {
		before := config.DeepCopy()
		if succeeded {
			config.Status.Handlers = extensionconfig.StatusHandlers(config, result.handlers)
		}
		addressChanged := !succeeded && extensionconfig.AddressChanged(config)
		known := succeeded || !addressChanged && extensionconfig.WasDiscovered(config)
		wanted := r.conditions(config, result, known, extensionconfig.StoredHandlers(config))
		if addressChanged {
			wanted = append(wanted, addressChangedCondition(config))
		}
		config.Status.Endpoint = extensionconfig.Endpoint(config.Spec.ClientConfig)
		changed = apply(&config.Status.Conditions, wanted)
		if !equality.Semantic.DeepEqual(before.Status, config.Status) {
			if err := r.client.Status().Patch(ctx, config, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
				return err
			}
		}
	}

	for _, condition := range changed {
		log.FromContext(ctx).Info("Condition changed", "type", condition.Type, "status", condition.Status, "reason", condition.Reason, "message", condition.Message)
		kubeevents.Record(r.recorder, config, kubeevents.Event{
			Warning: isWarning(condition), Action: "Discover", Reason: condition.Reason, Note: cmp.Or(condition.Message, condition.Reason),
		})
	}
	return nil
}

// apply sets the wanted conditions, keeps those of other controllers, and returns the changes that deserve an Event.
func apply(conditions *[]metav1.Condition, wanted []metav1.Condition) (changed []metav1.Condition) {
	if meta.FindStatusCondition(wanted, runtimev1.AnnotationsInvalidCondition) == nil {
		meta.RemoveStatusCondition(conditions, runtimev1.AnnotationsInvalidCondition)
	}
	for _, c := range wanted {
		old := meta.FindStatusCondition(*conditions, c.Type)
		if old == nil && c.Message != "" || old != nil && (old.Reason != c.Reason || old.Message != c.Message) {
			changed = append(changed, c)
		}
		meta.SetStatusCondition(conditions, c)
	}
	return changed
}
