// Package kubeevents records Events that the API server accepts whatever their text.
package kubeevents

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"

	"github.com/capi-runtime/runtime-sdk/internal/safetext"
)

// maxNoteBytes is the API server's limit. It refuses a longer Event whole.
const maxNoteBytes = 1024

// Event is something that an operator may want to know.
type Event struct {
	Warning bool
	// Action is what was being done. Events that differ only in Note are counted as repeats of the first.
	Action, Reason, Note string
}

// Record sends event in the background.
func Record(recorder events.EventRecorder, regarding runtime.Object, event Event) {
	eventType := corev1.EventTypeNormal
	if event.Warning {
		eventType = corev1.EventTypeWarning
	}
	recorder.Eventf(regarding, nil, eventType, event.Reason, event.Action, "%s", safetext.Cut(event.Note, maxNoteBytes))
}
