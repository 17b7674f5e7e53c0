package throttle

import (
	"slices"

	"k8s.io/client-go/util/workqueue"
)

// FairQueue hands out the items of each namespace in order, and lets the namespaces take turns.
// It is not safe for concurrent use.
type FairQueue[T comparable] struct {
	namespaceOf func(T) string
	items       map[string][]T
	// turns lists the namespaces that have items. The first is served next.
	turns  []string
	length int
}

var _ workqueue.Queue[string] = &FairQueue[string]{}

// NewFairQueue returns an empty queue.
func NewFairQueue[T comparable](namespaceOf func(T) string) *FairQueue[T] {
	return &FairQueue[T]{namespaceOf: namespaceOf, items: map[string][]T{}}
}

// NewWorkQueue returns a work queue in which namespaces take turns. With a name, it has the usual metrics.
func NewWorkQueue[T comparable](name string, limiter workqueue.TypedRateLimiter[T], namespaceOf func(T) string) workqueue.TypedRateLimitingInterface[T] {
	ready := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[T]{Name: name, Queue: NewFairQueue(namespaceOf)})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[T]{Name: name, Queue: ready})
	return workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[T]{Name: name, DelayingQueue: delaying})
}

// Len returns the number of items.
func (q *FairQueue[T]) Len() int { return q.length }

// Touch does nothing: an item that is added again keeps its place.
func (q *FairQueue[T]) Touch(T) {}

// Push adds an item after the others of its namespace.
func (q *FairQueue[T]) Push(item T) {
	namespace := q.namespaceOf(item)
	if len(q.items[namespace]) == 0 {
		q.turns = append(q.turns, namespace)
	}
	q.items[namespace] = append(q.items[namespace], item)
	q.length++
}

// Pop removes and returns the next item. The queue must not be empty.
func (q *FairQueue[T]) Pop() T {
	item, _ := q.PopIf(func(string) bool { return true })
	return item
}

// PopIf is Pop for the namespaces that accept approves. The others keep their turn.
func (q *FairQueue[T]) PopIf(accept func(namespace string) bool) (item T, found bool) {
	i := slices.IndexFunc(q.turns, accept)
	if i < 0 {
		return item, false
	}
	namespace := q.turns[i]
	copy(q.turns[1:], q.turns[:i])
	q.turns = q.turns[1:]

	items := q.items[namespace]
	item = items[0]
	clear(items[:1])
	if len(items) > 1 {
		q.items[namespace], q.turns = items[1:], append(q.turns, namespace)
	} else {
		delete(q.items, namespace)
	}
	q.length--
	return item, true
}
