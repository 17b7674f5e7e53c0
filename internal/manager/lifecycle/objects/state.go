package objects

import (
	"bytes"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// DamagedError means that our annotation cannot be read. Only an operator can fix that.
type DamagedError struct {
	object string
	cause  error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("the annotation %s of %s is damaged, and `runtime-sdk release` removes it: %v", StateAnnotation, e.object, e.cause)
}

type storedState interface {
	plan.ClusterState | plan.UpgradeState
}

// readState returns the state and the text that it came from. Both are empty if the text is damaged.
func readState[S storedState](object metav1.Object, validate func(S) error) (state S, stored string, err error) {
	stored, ok := object.GetAnnotations()[StateAnnotation]
	if !ok {
		return state, "", nil
	}
	if err = json.Unmarshal([]byte(stored), &state); err == nil {
		err = validate(state)
	}
	if err != nil {
		var none S
		return none, "", &DamagedError{object: object.GetName(), cause: err}
	}
	return state, stored, nil
}

// writeState changes only those fields of the stored text that differ from state, so that a later release's fields survive.
func writeState[S storedState](object metav1.Object, state S, stored string) {
	// The stored text is empty or was read before, and strings and booleans always encode.
	var old S
	var fields map[string]json.RawMessage
	_, _ = json.Unmarshal([]byte(stored), &old), json.Unmarshal([]byte(stored), &fields)
	if old == state {
		setAnnotation(object, StateAnnotation, stored)
		return
	}

	was, is := fieldsOf(old), fieldsOf(state)
	for name, value := range fields {
		if bytes.Equal(was[name], is[name]) { // unknown, or unchanged
			is[name] = value
		}
	}
	encoded, _ := json.Marshal(is)
	setAnnotation(object, StateAnnotation, valueIf(len(is) > 0, string(encoded)))
}

func fieldsOf[S storedState](state S) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	encoded, _ := json.Marshal(state)
	_ = json.Unmarshal(encoded, &fields)
	return fields
}
