package registry

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
)

// ErrNotReady means that the handlers are not known yet, which is not the same as there being none.
var ErrNotReady = errors.New("handlers are not known yet")

var errNotLoaded = fmt.Errorf("%w: the registry has not been loaded", ErrNotReady)

// Registry is the set of extensions that exist now. It is safe for concurrent use, and readers take no lock.
type Registry struct {
	current atomic.Pointer[Snapshot]

	mu       sync.Mutex // held by writers
	watchers []func(name string)
}

// New returns a registry that is not ready until Load is called.
func New() *Registry {
	r := &Registry{}
	r.current.Store(&Snapshot{byHook: map[hookKey]entries{}})
	return r
}

// Snapshot returns the current content, or ErrNotReady before Load.
func (r *Registry) Snapshot() (*Snapshot, error) {
	s := r.current.Load()
	if !s.loaded {
		return nil, errNotLoaded
	}
	return s, nil
}

// Load adds extensions to those that were Set so far, and makes the registry ready.
// If one is rejected, nothing changes.
func (r *Registry) Load(extensions ...Extension) error { return r.store(extensions, true) }

// Set adds or replaces an extension, copying it. If it is rejected, the old entry stays.
func (r *Registry) Set(extension Extension) error { return r.store([]Extension{extension}, false) }

func (r *Registry) store(extensions []Extension, load bool) error {
	checked := make([]*Entry, len(extensions))
	names := make(map[string]bool, len(extensions))
	for i, extension := range extensions {
		if names[extension.Name] {
			return fmt.Errorf("extension %q is listed twice", extension.Name)
		}
		names[extension.Name] = true
		var err error
		if checked[i], err = newEntry(extension); err != nil {
			return err
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.current.Load()
	var changed []string
	for _, next := range checked {
		previous, exists := s.Get(next.Name)
		if !exists || !reflect.DeepEqual(previous.Extension, next.Extension) {
			s = s.replace(previous, next)
			changed = append(changed, next.Name)
		}
	}
	if load && !s.loaded {
		s = s.replace(nil, nil)
		s.loaded = true
	}
	r.publish(s, changed...)
	return nil
}

// Remove forgets an extension. Calls that are in flight finish.
func (r *Registry) Remove(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.current.Load()
	if previous, exists := s.Get(name); exists {
		r.publish(s.replace(previous, nil), name)
	}
}

// OnChange registers watcher, which is called with an extension's name after it was added, changed or removed.
// watcher runs on the writer's goroutine: it may read the registry, and must neither block nor write to it.
func (r *Registry) OnChange(watcher func(name string)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.watchers = append(r.watchers, watcher)
}

func (r *Registry) publish(s *Snapshot, changed ...string) {
	r.current.Store(s)
	for _, name := range changed {
		for _, watcher := range r.watchers {
			watcher(name)
		}
	}
}
