package gate

import (
	"context"
	"hash/maphash"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// Question asks whether an operation on an object may go ahead. O is the controller's key for an operation.
type Question[O comparable] struct {
	Object    metav1.Object
	Namespace *metav1.PartialObjectMetadata
	// Live is true if Object, Namespace and whatever Operation depends on were just read from the API server.
	// Only then can the verdict be Passed.
	Live bool

	// Group and Hook name the hook, without a version.
	Group, Hook string
	// Operation tells one occasion for the hook from another. A new one discards the verdict on the previous one.
	Operation O
	// Call calls the hook. It runs after Ask has returned, so it must not use anything that the controller still changes.
	Call func(context.Context) ([]Answer, error)
	// HeldSince is when the hold began, if the object's condition says so. It makes Holds survive a restart.
	HeldSince time.Time
}

// State is the outcome of a Question.
type State int

const (
	// Pending means that there is no answer yet.
	Pending State = iota
	// Held means that a handler blocks or fails, or that Verdict.Err prevents a pass.
	Held
	// NeedsLiveRead means that every handler agreed. Read the objects from the API server and ask again.
	NeedsLiveRead
	// Passed means that every handler that the stored ExtensionConfigs select agreed. Record that, then call Forget.
	Passed
)

// Verdict is the current answer to a Question.
type Verdict struct {
	State   State
	Answers []Answer
	// Err is the error of the call, or wraps ErrRegistryOutdated, or is ErrKeepsChanging.
	Err error
	// IsNew is true the first time that Answers are returned. Previous then has those of the call before.
	IsNew    bool
	Previous []Answer
	// RetryAfter is when to ask again. If it is zero, the Gate enqueues the object when there is a reason to.
	RetryAfter time.Duration
}

// inputs is what an answer can depend on. Status is left out, so that writing a condition causes no call.
type inputs struct {
	generation                           int64
	labels, annotations, namespaceLabels uint64
	// extensions select the object, and have a handler for the hook or have not been discovered yet.
	extensions []*runtimeregistry.Entry
}

func inputsOf[O comparable](q Question[O], registry *runtimeregistry.Registry) (inputs, error) {
	extensions, err := Selecting(registry, q.Group, q.Hook, q.Object, q.Namespace)
	return inputs{
		generation: q.Object.GetGeneration(), labels: hash(q.Object.GetLabels()),
		annotations: hash(q.Object.GetAnnotations()), namespaceLabels: hash(q.Namespace.Labels), extensions: extensions,
	}, err
}

// Selecting returns the extensions that select an object, and have a handler for a hook or have not been discovered yet.
func Selecting(registry *runtimeregistry.Registry, group, hook string, object, namespace metav1.Object) ([]*runtimeregistry.Entry, error) {
	snapshot, err := registry.Snapshot()
	if err != nil {
		return nil, err
	}
	candidates := slices.AppendSeq(slices.Collect(snapshot.Serving(group, hook)), snapshot.Undiscovered(group, hook))
	return slices.DeleteFunc(candidates, func(e *runtimeregistry.Entry) bool {
		return !e.SelectsObject(object.GetLabels()) || !e.SelectsNamespace(namespace.GetLabels())
	}), nil
}

func (in inputs) equal(other inputs) bool {
	return in.annotations == other.annotations && in.equalExceptAnnotations(other)
}

func (in inputs) equalExceptAnnotations(other inputs) bool {
	return in.generation == other.generation && in.labels == other.labels && in.namespaceLabels == other.namespaceLabels &&
		slices.Equal(in.extensions, other.extensions)
}

func (in inputs) extensionNames() []string {
	names := make([]string, len(in.extensions))
	for i, e := range in.extensions {
		names[i] = e.Name
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var seed = maphash.MakeSeed()

// hash stands in for a map, which can have 256 KiB.
func hash(m map[string]string) (sum uint64) {
	for key, value := range m {
		sum += maphash.Comparable(seed, [2]string{key, value})
	}
	return sum
}
