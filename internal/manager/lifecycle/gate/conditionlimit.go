package gate

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-runtime/runtime-sdk/internal/kube/throttle"
)

// A handler that counts down in its message would otherwise cause a write at every call.
const (
	conditionInterval = 15 * time.Second
	conditionBurst    = 5
)

// ConditionLimit bounds how often the condition of a held object is rewritten. It is safe for concurrent use.
type ConditionLimit struct{ buckets *throttle.Buckets[types.UID] }

// NewConditionLimit returns a limit that no object has used yet.
func NewConditionLimit() ConditionLimit {
	return ConditionLimit{throttle.NewBuckets[types.UID](conditionInterval, conditionBurst)}
}

// Delay returns zero if the object's condition may be rewritten now, and counts that write.
// Otherwise the controller must reconcile again after the returned time, so that the last state is written in the end.
func (l ConditionLimit) Delay(object types.UID) time.Duration {
	return l.buckets.Take(time.Now(), object)
}
