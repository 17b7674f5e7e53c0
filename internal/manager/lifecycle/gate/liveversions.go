package gate

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// LiveVersions remembers what a controller last read from the API server or wrote to it, until its caches have caught up.
// A controller that decided from an older cache would call a hook again that has just passed.
// The zero value is ready to use, and it is safe for concurrent use.
type LiveVersions struct {
	mu sync.Mutex
	// versions has an empty version for an object that a write has removed.
	versions map[types.NamespacedName]map[types.UID]string
}

// Remember records the objects that the reconcile of key has read or written.
func (l *LiveVersions) Remember(key types.NamespacedName, objects ...metav1.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.versions == nil {
		l.versions = map[types.NamespacedName]map[types.UID]string{}
	}
	if l.versions[key] == nil {
		l.versions[key] = map[types.UID]string{}
	}
	for _, object := range objects {
		version := object.GetResourceVersion()
		// The write that removes the last finalizer returns the object without a new version.
		if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0 && object.GetNamespace() != "" {
			version = ""
		}
		l.versions[key][object.GetUID()] = version
	}
}

// CacheIsBehind reports whether one of the cached objects is older than what was remembered for key.
// If none is, it forgets key.
func (l *LiveVersions) CacheIsBehind(key types.NamespacedName, cached ...metav1.Object) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, object := range cached {
		if live, known := l.versions[key][object.GetUID()]; known && live != object.GetResourceVersion() {
			if order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), live); err != nil || order < 0 {
				return true
			}
		}
	}
	delete(l.versions, key)
	return false
}
