package status

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// objectKey names an object that was read.
type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func compareObjects(a, b objectKey) int {
	return cmp.Or(strings.Compare(a.kind.Kind, b.kind.Kind), strings.Compare(a.name, b.name))
}

// subject names the Cluster or the Machine that a wait is about.
type subject struct{ kind, namespace, name string }

func compareSubjects(a, b subject) int {
	return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.kind, b.kind), strings.Compare(a.name, b.name))
}

// board combines what a Cluster and its parts say about it. It keeps nothing of an object without a wait.
type board struct {
	subjects map[objectKey]subject
	waits    map[subject]map[objectKey][]wait
}

func newBoard() *board {
	return &board{subjects: map[objectKey]subject{}, waits: map[subject]map[objectKey][]wait{}}
}

// set replaces the waits of an object, which all have one subject. It returns the rows that have changed.
func (b *board) set(object objectKey, waits []wait) []wait {
	old, known := b.subjects[object]
	about := old
	if len(waits) > 0 {
		about = subject{waits[0].Kind, waits[0].Namespace, waits[0].Name}
	}
	if known && about != old {
		return append(b.set(object, nil), b.set(object, waits)...)
	}
	before := b.rowsOf(about)
	if len(waits) == 0 {
		delete(b.subjects, object)
		if delete(b.waits[about], object); len(b.waits[about]) == 0 {
			delete(b.waits, about)
		}
	} else {
		if b.waits[about] == nil {
			b.waits[about] = map[objectKey][]wait{}
		}
		b.subjects[object], b.waits[about][object] = about, waits
	}
	return changes(before, b.rowsOf(about))
}

// rowsOf shows a stored hold only if our manager has reported none.
func (b *board) rowsOf(about subject) []wait {
	var rows, stored []wait
	for _, object := range slices.SortedFunc(maps.Keys(b.waits[about]), compareObjects) {
		for _, w := range b.waits[about][object] {
			if w.isStored {
				stored = append(stored, w)
			} else {
				rows = append(rows, w)
			}
		}
	}
	if len(stored) == 0 {
		return rows
	}
	if i := slices.IndexFunc(rows, func(w wait) bool { return w.Manager == ours && w.State == waiting }); i >= 0 {
		rows[i].Hook = cmp.Or(rows[i].Hook, stored[0].Hook) // the first release does not report the hook as data
		return rows
	}
	return append(rows, stored[0])
}

func (b *board) rows() []wait {
	rows := []wait{}
	for _, about := range slices.SortedFunc(maps.Keys(b.waits), compareSubjects) {
		rows = append(rows, b.rowsOf(about)...)
	}
	return rows
}

// changes returns the waits of an object that have ended, and then those that are new or differ.
func changes(before, after []wait) []wait {
	var changed []wait
	for _, old := range before {
		if !slices.ContainsFunc(after, func(w wait) bool { return w.State == old.State && w.Hook == old.Hook }) {
			old.State, old.Handlers, old.Since, old.Reason, old.Message = ended, []string{}, metav1.Now(), "", ""
			changed = append(changed, old)
		}
	}
	for _, w := range after {
		if !slices.ContainsFunc(before, func(old wait) bool { return reflect.DeepEqual(old, w) }) {
			changed = append(changed, w)
		}
	}
	return changed
}
