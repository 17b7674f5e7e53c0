package discovery

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// maxMessageBytes is the API server's limit for a condition.
const maxMessageBytes = 32 << 10

// configError is a mistake in an ExtensionConfig or its Secret. Only an edit fixes it.
type configError struct {
	reason string
	err    error
}

func (e *configError) Error() string { return e.err.Error() }

func isPaused(config *runtimev1.ExtensionConfig) bool {
	_, paused := config.Annotations[clusterv1.PausedAnnotation]
	return paused
}

func isDiscovered(conditions []metav1.Condition) bool {
	return meta.IsStatusConditionTrue(conditions, runtimev1.DiscoveredCondition)
}

func isWarning(c metav1.Condition) bool {
	switch c.Type {
	case runtimev1.DiscoveredCondition, runtimev1.HooksSupportedCondition:
		return c.Status == metav1.ConditionFalse
	case runtimev1.HooksDeprecatedCondition, runtimev1.AnnotationsInvalidCondition:
		return c.Status == metav1.ConditionTrue
	}
	return false
}

// conditions returns the conditions whose value is known now. result may be nil. handlers are used only if known is true.
func (r *reconciler) conditions(config *runtimev1.ExtensionConfig, result *outcome, known bool, handlers []runtimeregistry.Handler) []metav1.Condition {
	var conditions []metav1.Condition
	add := func(conditionType string, status metav1.ConditionStatus, reason, message string) {
		conditions = append(conditions, metav1.Condition{
			Type: conditionType, Status: status, Reason: reason, Message: safetext.Clean(message, maxMessageBytes), ObservedGeneration: config.Generation,
		})
	}

	if result != nil && result.err == nil {
		add(runtimev1.DiscoveredCondition, metav1.ConditionTrue, runtimev1.DiscoveredReason, fmt.Sprintf("Handlers found: %d", len(result.handlers)))
	} else if result != nil {
		reason, cause := failureReason(result.err)
		add(runtimev1.DiscoveredCondition, metav1.ConditionFalse, reason, cause.Error())
	}

	if known {
		if problems := unsupported(r.catalog, handlers); len(problems) > 0 {
			add(runtimev1.HooksSupportedCondition, metav1.ConditionFalse, runtimev1.UnsupportedHooksReason, strings.Join(problems, "; "))
		} else {
			add(runtimev1.HooksSupportedCondition, metav1.ConditionTrue, runtimev1.HooksSupportedReason, "")
		}
		if notices := extensionconfig.DeprecationNotices(r.catalog, handlers); len(notices) > 0 {
			add(runtimev1.HooksDeprecatedCondition, metav1.ConditionTrue, runtimev1.DeprecatedHooksReason, strings.Join(notices, "; "))
		} else {
			add(runtimev1.HooksDeprecatedCondition, metav1.ConditionFalse, runtimev1.NoDeprecatedHooksReason, "")
		}
	}

	if problems := extensionconfig.AnnotationProblems(config); len(problems) > 0 {
		add(runtimev1.AnnotationsInvalidCondition, metav1.ConditionTrue, runtimev1.AnnotationsInvalidCondition, strings.Join(problems, "; "))
	}
	if isPaused(config) {
		add(runtimev1.PausedCondition, metav1.ConditionTrue, runtimev1.PausedReason, "The annotation "+clusterv1.PausedAnnotation+" stops discovery; known handlers are still called")
	} else {
		add(runtimev1.PausedCondition, metav1.ConditionFalse, runtimev1.NotPausedReason, "")
	}
	return conditions
}

// addressChangedCondition records in the status that its handlers come from an earlier address, so that every replica knows.
func addressChangedCondition(config *runtimev1.ExtensionConfig) metav1.Condition {
	return metav1.Condition{
		Type: runtimev1.HooksSupportedCondition, Status: metav1.ConditionUnknown, Reason: runtimev1.AddressChangedReason, ObservedGeneration: config.Generation,
		Message: "The extension has not been discovered at its new address yet; status.handlers lists those of the previous address",
	}
}

// failureReason returns the reason for a failed discovery, and the part of the error that stays the same from one try to the next.
func failureReason(err error) (string, error) {
	if mistake, ok := errors.AsType[*configError](err); ok {
		return mistake.reason, err
	}
	if _, ok := errors.AsType[*runtimeclient.FailureError](err); ok {
		return runtimev1.ExtensionFailedReason, err
	}
	if _, ok := errors.AsType[*runtimeclient.InvalidDiscoveryError](err); ok {
		return runtimev1.InvalidAnswerReason, err
	}
	callErr, ok := errors.AsType[*runtimeclient.CallError](err)
	if !ok {
		return runtimev1.UnreachableReason, err
	}
	// The fault leaves out the body of an error page, which may hold a request id or the time.
	if fault, ok := errors.AsType[*transport.Fault](err); ok {
		err = fault
	}
	switch reason := callErr.Reason(); reason {
	case runtimev1.InvalidAnswerReason, runtimev1.CertificateNotTrustedReason, runtimev1.CAInvalidReason, runtimev1.InvalidConfigReason:
		return string(reason), err
	default:
		return runtimev1.UnreachableReason, err
	}
}

// unsupported returns one line for each handler whose hook or version the catalog lacks.
func unsupported(catalog *runtimecatalog.Catalog, handlers []runtimeregistry.Handler) []string {
	var problems []string
	for _, h := range handlers {
		if d, ok := catalog.Find(h.Hook); ok && !d.IsDiscovery() {
			continue
		}
		problem := fmt.Sprintf("handler %s: unknown hook %s %s", h.Name, h.Hook.GroupVersion(), h.Hook.Hook)
		if versions := catalog.Versions(h.Hook.Group, h.Hook.Hook); len(versions) > 0 && !versions[0].IsDiscovery() {
			problem = fmt.Sprintf("handler %s: unknown version %s of %s, so its calls fail; the newest known is %s", h.Name, h.Hook.Version, h.Hook.Hook, versions[0].Version)
		}
		problems = append(problems, problem)
	}
	return problems
}
