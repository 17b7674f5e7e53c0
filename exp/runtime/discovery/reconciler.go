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
	"github.com/capi-runtime/runtime-sdk/internal/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/kubeevents"
)

// catchUp is the wait for a cache that is a moment behind.
const catchUp = 100 * time.Millisecond

var errLoaderBehind = errors.New("the registry has not seen this ExtensionConfig yet")

// reconciler has each extension discovered, and reports the outcome: to status in Own mode, to memory in Follow mode.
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
		return reconcile.Result{RequeueAfter: catchUp}, nil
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

// prepare checks config and injects its CA. It returns whatever outside the spec and metadata calls for a new discovery.
func (r *reconciler) prepare(ctx context.Context, config *runtimev1.ExtensionConfig) (string, error) {
	if err := runtimeregistry.New().Set(extensionconfig.Extension(config, nil)); err != nil {
		return "", &configError{runtimev1.InvalidConfigReason, err}
	}
	if r.mode == Own {
		return r.injector.inject(ctx, config)
	}
	// If the owner found other handlers, so may we. Stock lists them in no fixed order.
	stored := extensionconfig.StoredHandlers(config)
	slices.SortFunc(stored, func(a, b runtimeregistry.Handler) int { return cmp.Compare(a.Name, b.Name) })
	return fmt.Sprint(stored), nil
}

func (r *reconciler) report(ctx context.Context, config *runtimev1.ExtensionConfig, result *outcome) error {
	worked := result != nil && result.err == nil
	var changed []metav1.Condition

	if r.mode == Follow {
		if !r.loader.remember(config, func(m *memory) {
			if worked {
				m.discovered, m.handlers = true, result.handlers
			}
			changed = apply(&m.conditions, r.conditions(config, result, m.discovered, m.handlers))
		}) {
			return errLoaderBehind
		}
	} else {
		before := config.DeepCopy()
		if worked {
			config.Status.Handlers = extensionconfig.StatusHandlers(config, result.handlers)
		}
		config.Status.Endpoint = extensionconfig.Endpoint(config.Spec.ClientConfig)
		known := worked || extensionconfig.WasDiscovered(config)
		changed = apply(&config.Status.Conditions, r.conditions(config, result, known, extensionconfig.StoredHandlers(config)))
		if !equality.Semantic.DeepEqual(before.Status, config.Status) {
			if err := r.client.Status().Patch(ctx, config, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
				return err
			}
		}
	}

	for _, condition := range changed {
		log.FromContext(ctx).Info("Condition changed", "type", condition.Type, "status", condition.Status, "reason", condition.Reason, "message", condition.Message)
		kubeevents.Record(r.recorder, config, kubeevents.Event{
			Warning: isTrouble(condition), Action: "Discover", Reason: condition.Reason, Note: cmp.Or(condition.Message, condition.Reason),
		})
	}
	return nil
}

// apply sets the wanted conditions, keeps foreign ones, and returns those whose change is news.
func apply(conditions *[]metav1.Condition, wanted []metav1.Condition) (news []metav1.Condition) {
	for _, c := range wanted {
		old := meta.FindStatusCondition(*conditions, c.Type)
		if old == nil && c.Message != "" || old != nil && (old.Reason != c.Reason || old.Message != c.Message) {
			news = append(news, c)
		}
		meta.SetStatusCondition(conditions, c)
	}
	return news
}
