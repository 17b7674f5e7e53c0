package client

import (
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// merger folds one answer's payload into the aggregate.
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

// aggregate overwrites response with the answers of targets. They are in name order, so equal answers give equal bytes.
func aggregate(targets []*target, response hooks.Response, merge merger) error {
	reset(response, hooks.StatusSuccess)
	var (
		messages []string
		lowest   int32
		details  hooks.CommonDetails
	)
	for _, t := range targets {
		if t.ignored {
			continue
		}
		if merge != nil {
			if err := merge(t.response); err != nil {
				return fmt.Errorf("merging the answer of %s: %w", t.name, err)
			}
		}
		if message := t.response.GetCommonResponse().Message; message != "" {
			messages = append(messages, t.name+": "+message)
		}
		seconds := retryAfterSeconds(t.response)
		if detailed, ok := t.response.(hooks.DetailedResponse); ok {
			own := detailed.GetCommonDetails()
			if firstToBlock := seconds > 0 && lowest == 0; firstToBlock {
				details.Reason = own.Reason
			}
			for _, warning := range own.Warnings {
				details.Warnings = append(details.Warnings, t.name+": "+warning)
			}
		}
		if seconds > 0 && (lowest == 0 || seconds < lowest) {
			lowest = seconds
		}
	}

	*response.GetCommonResponse() = hooks.CommonResponse{Status: hooks.StatusSuccess, Message: strings.Join(messages, "; ")}
	if retry, ok := response.(hooks.RetryResponse); ok {
		retry.GetCommonRetryResponse().RetryAfterSeconds = lowest
	}
	if detailed, ok := response.(hooks.DetailedResponse); ok {
		*detailed.GetCommonDetails() = details
	}
	return nil
}
