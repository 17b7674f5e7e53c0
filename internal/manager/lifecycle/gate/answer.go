package gate

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// Answers stay in memory while their object is held, so they keep only what a condition or an Event can show.
const (
	maxMessageBytes = 30 << 10
	maxReasonBytes  = 256
	maxWarningBytes = 1 << 10
	maxWarnings     = 32
)

// Answer is what one handler said, for any hook.
type Answer struct {
	Handler string
	// Reason, Message, Warnings and RetryAfterSeconds are set if Err is nil.
	Reason, Message   string
	Warnings          []string
	RetryAfterSeconds int32
	Err               error
	// Ignored is true if Err does not count, because the handler's failurePolicy is Ignore.
	Ignored bool
}

// Holds reports whether the handler blocks or fails the hook.
func (a Answer) Holds() bool { return a.RetryAfterSeconds > 0 || a.Err != nil && !a.Ignored }

// CallEach calls every handler of hook that selects object.
func CallEach[Req hooks.Request, Resp hooks.DetailedResponse](ctx context.Context, rc *runtimeclient.Client, object metav1.Object, hook func(Req, Resp), request Req) ([]Answer, error) {
	results, err := runtimeclient.CallEach(ctx, rc, hook, object, request)
	answers := make([]Answer, len(results))
	for i, result := range results {
		a := Answer{Handler: result.Handler, Err: result.Err, Ignored: result.Ignored}
		if result.Err == nil {
			details := result.Response.GetCommonDetails()
			a.Reason, a.Message = safetext.Cut(details.Reason, maxReasonBytes), safetext.Cut(result.Response.GetCommonResponse().Message, maxMessageBytes)
			for _, warning := range details.Warnings[:min(len(details.Warnings), maxWarnings)] {
				a.Warnings = append(a.Warnings, safetext.Cut(warning, maxWarningBytes))
			}
			if retry, ok := hooks.Response(result.Response).(hooks.RetryResponse); ok {
				a.RetryAfterSeconds = retry.GetCommonRetryResponse().RetryAfterSeconds
			}
		}
		answers[i] = a
	}
	return answers, err
}

type namespaceKey struct{}

// WithNamespace returns a context in which a NamespaceReader returns this namespace.
func WithNamespace(ctx context.Context, namespace *metav1.PartialObjectMetadata) context.Context {
	return context.WithValue(ctx, namespaceKey{}, namespace)
}

// NamespaceReader returns the reader for the runtime client that a Gate's calls use. During such a call it returns the
// namespace of the Question, so the call needs no API request and selects the extensions that the Gate expects.
// For every other caller it reads from live.
func NamespaceReader(live client.Reader) client.Reader { return namespaceReader{live} }

type namespaceReader struct{ client.Reader }

func (r namespaceReader) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	namespace, inCall := ctx.Value(namespaceKey{}).(*metav1.PartialObjectMetadata)
	if into, ok := object.(*metav1.PartialObjectMetadata); ok && inCall && into.Kind == "Namespace" && key.Name == namespace.Name {
		namespace.ObjectMeta.DeepCopyInto(&into.ObjectMeta)
		return nil
	}
	return r.Reader.Get(ctx, key, object, options...)
}
