package client

import (
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// Summary is the aggregate of the fields that the responses of all hooks share.
type Summary struct {
	// RetryAfterSeconds is the lowest positive value, or zero if no handler blocks.
	RetryAfterSeconds int32
	// Message joins the messages, each prefixed with the name of its handler.
	Message string
	// Reason is the reason of the first handler that blocks.
	Reason string
	// Warnings are all warnings, each prefixed with the name of its handler.
	Warnings []string
}

// Aggregate combines the results of CallEach by the rules of CallAll, without calling the handlers again.
// It leaves out handlers that were ignored, and returns the errors of any others that failed.
//
// callErr is the error of CallEach, and is returned if it is not nil. Without it, a call that could reach no handler
// would look like one that has none, which is a pass.
func Aggregate[Resp hooks.Response](results []Result[Resp], callErr error) (Summary, error) {
	if callErr != nil {
		return Summary{}, callErr
	}
	var (
		summary  Summary
		messages []string
		errs     handlerErrors
	)
	for _, result := range results {
		if result.Err != nil {
			if !result.Ignored {
				errs = append(errs, result.Err)
			}
			continue
		}
		response := hooks.Response(result.Response)
		if message := response.GetCommonResponse().Message; message != "" {
			messages = append(messages, result.Handler+": "+message)
		}
		seconds, blocked := retryAfterSeconds(response), summary.RetryAfterSeconds > 0
		if detailed, ok := response.(hooks.DetailedResponse); ok {
			details := detailed.GetCommonDetails()
			if seconds > 0 && !blocked {
				summary.Reason = details.Reason
			}
			for _, warning := range details.Warnings {
				summary.Warnings = append(summary.Warnings, result.Handler+": "+warning)
			}
		}
		if seconds > 0 && (!blocked || seconds < summary.RetryAfterSeconds) {
			summary.RetryAfterSeconds = seconds
		}
	}
	if len(errs) > 0 {
		return Summary{}, errs.orNil()
	}
	summary.Message = strings.Join(messages, "; ")
	return summary, nil
}

// merger adds the payload of one answer to the aggregate.
type merger func(next hooks.Response) error

// mergerFor returns nil for a response with no payload of its own.
func mergerFor(response hooks.Response) (merger, error) {
	v := reflect.ValueOf(response)
	if !hasPayload(v.Type().Elem()) {
		return nil, nil
	}
	if method := v.MethodByName("Merge"); method.IsValid() {
		t := method.Type()
		returnsError := t.NumOut() == 1 && t.Out(0) == reflect.TypeFor[error]()
		if t.NumIn() == 1 && v.Type().AssignableTo(t.In(0)) && (returnsError || t.NumOut() == 0) {
			return func(next hooks.Response) (err error) {
				if out := method.Call([]reflect.Value{reflect.ValueOf(next)}); returnsError {
					err, _ = out[0].Interface().(error)
				}
				return err
			}, nil
		}
	}
	return nil, fmt.Errorf("aggregating would drop the payload of %T: use CallExtension or CallEach, or give it a method Merge(next %[1]T) error", response)
}

func hasPayload(t reflect.Type) bool {
	switch t {
	case reflect.TypeFor[metav1.TypeMeta](), reflect.TypeFor[hooks.CommonResponse](),
		reflect.TypeFor[hooks.CommonRetryResponse](), reflect.TypeFor[hooks.CommonDetails]():
		return false
	}
	for i := range t.NumField() {
		if f := t.Field(i); !f.Anonymous || f.Type.Kind() != reflect.Struct || hasPayload(f.Type) {
			return true
		}
	}
	return false
}

// aggregateInto overwrites response with the aggregate of results, including their payloads.
func aggregateInto(response hooks.Response, results []Result[hooks.Response], merge merger) error {
	summary, err := Aggregate(results, nil)
	if err != nil {
		return err
	}
	reset(response, hooks.StatusSuccess)
	for _, result := range results {
		if merge == nil || result.Ignored {
			continue
		}
		if err := merge(result.Response); err != nil {
			return fmt.Errorf("merging the answer of %s: %w", result.Handler, err)
		}
	}
	*response.GetCommonResponse() = hooks.CommonResponse{Status: hooks.StatusSuccess, Message: summary.Message}
	if retry, ok := response.(hooks.RetryResponse); ok {
		retry.GetCommonRetryResponse().RetryAfterSeconds = summary.RetryAfterSeconds
	}
	if detailed, ok := response.(hooks.DetailedResponse); ok {
		*detailed.GetCommonDetails() = hooks.CommonDetails{Reason: summary.Reason, Warnings: summary.Warnings}
	}
	return nil
}
