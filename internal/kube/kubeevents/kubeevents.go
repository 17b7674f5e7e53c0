// Package kubeevents records Events that the API server accepts whatever their text.
package kubeevents

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"

	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// maxNoteBytes is the API server's limit. It rejects an Event with a longer note.
const maxNoteBytes = 1024

// Event is something that an operator may want to know.
type Event struct {
	Warning bool
	// Action is what was being done.
	Action, Reason, Note string
	// QuotesExtension marks an Event whose text an extension controls. A Sender limits those separately,
	// so that they cannot crowd out the object's other Events.
	QuotesExtension bool
}

func (e Event) eventType() string {
	if e.Warning {
		return corev1.EventTypeWarning
	}
	return corev1.EventTypeNormal
}

// Record sends event in the background through client-go's recorder, which has no limit.
// Use a Sender for objects that exist in large numbers.
func Record(recorder events.EventRecorder, regarding runtime.Object, event Event) {
	recorder.Eventf(regarding, nil, event.eventType(), event.Reason, event.Action, "%s", safetext.Cut(event.Note, maxNoteBytes))
}
