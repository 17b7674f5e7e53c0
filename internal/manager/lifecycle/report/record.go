package report

import (
	"cmp"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/kube/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
)

// Record logs a report and sends its Event. The log is the record that lasts: Events expire, and are dropped over their limits.
func Record(events *kubeevents.Sender, object client.Object, r Report) {
	message := "Hook holds the object"
	switch {
	case r.Passed && r.Reason == runtimev1.HookSkippedReason:
		message = "Hook skipped"
	case r.Passed && r.Reason == releasedReason:
		message = "Hold released"
	case r.Passed:
		message = "Hook passed"
	}
	Log(message, object, r)
	events.Record(object, r.Event())
}

// Log writes one structured line about a report. It has the same keys whether a controller or a webhook writes it.
func Log(message string, object client.Object, r Report) {
	var id string
	if r.Operation.Exists() {
		id = calls.OperationID(object, r.Operation)
	}
	logger := log.Log.WithName("lifecycle")
	if r.User != "" {
		logger = logger.WithValues("user", r.User)
	}
	logger.Info(message, "kind", objects.KindOf(object), "object", client.ObjectKeyFromObject(object).String(),
		"hook", cmp.Or(string(r.Operation.Hook), r.Skipped.String()), "handlers", append([]string{}, r.Handlers...),
		"operationID", id, "reason", r.Reason, "message", r.Message)
}

// Wait returns what a report says as data.
func (r Report) Wait() objects.Wait {
	if r.Passed {
		return objects.Wait{}
	}
	return objects.NewWait(r.Operation.Hook, r.Handlers)
}
