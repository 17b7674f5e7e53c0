package registry

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// Snapshot is a registry's content at one moment. It never changes.
type Snapshot struct {
	loaded     bool
	all        entries
	incomplete entries
	byHook     map[hookKey]entries
}

type hookKey struct{ group, hook string }

func keyOf(group, hook string) hookKey { return hookKey{group, strings.ToLower(hook)} }

// Get returns the extension of that name.
func (s *Snapshot) Get(name string) (*Entry, bool) {
	if i, found := s.all.search(name); found {
		return s.all[i], true
	}
	return nil, false
}

// All yields every extension in name order.
func (s *Snapshot) All() iter.Seq[*Entry] { return slices.Values(s.all) }

// Serving yields, in name order, the extensions with a handler for any version of a hook, named in any case.
func (s *Snapshot) Serving(group, hook string) iter.Seq[*Entry] {
	return slices.Values(s.byHook[keyOf(group, hook)])
}

// Undiscovered yields, in name order, the extensions that may have handlers for a hook that are not known yet.
func (s *Snapshot) Undiscovered(group, hook string) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		upstream := len(s.incomplete) > 0 && protocol.IsUpstreamHook(group, hook)
		for _, e := range s.incomplete {
			if (e.Coverage == NoHooks || !upstream) && !yield(e) {
				return
			}
		}
	}
}

// replace returns a snapshot with next in place of previous. Either may be nil.
// Only the lists that hold one of the two are copied.
func (s *Snapshot) replace(previous, next *Entry) *Snapshot {
	out := &Snapshot{loaded: s.loaded, all: s.all, incomplete: s.incomplete, byHook: maps.Clone(s.byHook)}
	if previous != nil {
		out.all, out.incomplete = out.all.without(previous), out.incomplete.without(previous)
		for _, h := range previous.Handlers {
			key := keyOf(h.Hook.Group, h.Hook.Hook)
			if out.byHook[key] = out.byHook[key].without(previous); len(out.byHook[key]) == 0 {
				delete(out.byHook, key)
			}
		}
	}
	if next != nil {
		out.all = out.all.with(next)
		if next.Coverage != AllHooks {
			out.incomplete = out.incomplete.with(next)
		}
		for _, h := range next.Handlers {
			key := keyOf(h.Hook.Group, h.Hook.Hook)
			out.byHook[key] = out.byHook[key].with(next)
		}
	}
	return out
}

// entries is a set in name order that is copied on write.
type entries []*Entry

func (list entries) search(name string) (int, bool) {
	return slices.BinarySearchFunc(list, name, func(e *Entry, name string) int { return strings.Compare(e.Name, name) })
}

func (list entries) with(e *Entry) entries {
	i, found := list.search(e.Name)
	if found {
		return list
	}
	return slices.Concat(list[:i], entries{e}, list[i:])
}

func (list entries) without(e *Entry) entries {
	i, found := list.search(e.Name)
	if !found {
		return list
	}
	return slices.Concat(list[:i], list[i+1:])
}
