package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Hook names a lifecycle hook.
type Hook string

// The hooks that plain Clusters get.
const (
	BeforeClusterCreate          Hook = "BeforeClusterCreate"
	AfterControlPlaneInitialized Hook = "AfterControlPlaneInitialized"
	BeforeClusterUpgrade         Hook = "BeforeClusterUpgrade"
	BeforeControlPlaneUpgrade    Hook = "BeforeControlPlaneUpgrade"
	AfterControlPlaneUpgrade     Hook = "AfterControlPlaneUpgrade"
	BeforeWorkersUpgrade         Hook = "BeforeWorkersUpgrade"
	AfterWorkersUpgrade          Hook = "AfterWorkersUpgrade"
	AfterClusterUpgrade          Hook = "AfterClusterUpgrade"
	BeforeClusterDelete          Hook = "BeforeClusterDelete"
	AfterClusterDelete           Hook = "AfterClusterDelete"
)

// The hooks that Machines get.
const (
	BeforeMachineCreate    Hook = "BeforeMachineCreate"
	BeforeMachineDrain     Hook = "BeforeMachineDrain"
	BeforeMachineTerminate Hook = "BeforeMachineTerminate"
)

// These list the hooks in the order of an object's life.
var (
	ClusterHooks = []Hook{
		BeforeClusterCreate, AfterControlPlaneInitialized,
		BeforeClusterUpgrade, BeforeControlPlaneUpgrade, AfterControlPlaneUpgrade, BeforeWorkersUpgrade, AfterWorkersUpgrade, AfterClusterUpgrade,
		BeforeClusterDelete, AfterClusterDelete,
	}
	MachineHooks = []Hook{BeforeMachineCreate, BeforeMachineDrain, BeforeMachineTerminate}
	Hooks        = slices.Concat(ClusterHooks, MachineHooks)
)

// HookSet is a set of hooks that can be compared with ==. The zero value is empty.
type HookSet uint16

var (
	// AllHooks has every hook.
	AllHooks = SetOf(Hooks...)

	// hooksBeforeWorkers must pass before workers may change their version.
	hooksBeforeWorkers = SetOf(BeforeClusterUpgrade, BeforeControlPlaneUpgrade, AfterControlPlaneUpgrade, BeforeWorkersUpgrade)
	upgradeHooks       = hooksBeforeWorkers | SetOf(AfterWorkersUpgrade, AfterClusterUpgrade)
)

// SetOf returns the set of these hooks.
func SetOf(hooks ...Hook) HookSet {
	var set HookSet
	for _, hook := range hooks {
		if i := slices.Index(Hooks, hook); i >= 0 {
			set |= 1 << i
		}
	}
	return set
}

// ParseHooks reads names in any case, separated by commas. It returns false and the empty set if one is not among known.
func ParseHooks(text string, known []Hook) (HookSet, bool) {
	var set HookSet
	for name := range strings.SplitSeq(text, ",") {
		i := slices.IndexFunc(known, func(hook Hook) bool { return strings.EqualFold(string(hook), strings.TrimSpace(name)) })
		if i < 0 {
			return 0, false
		}
		set |= SetOf(known[i])
	}
	return set, true
}

// Has reports whether hook is in the set.
func (s HookSet) Has(hook Hook) bool { return s&SetOf(hook) != 0 }

// String returns what ParseHooks reads.
func (s HookSet) String() string {
	var names []string
	for _, hook := range Hooks {
		if s.Has(hook) {
			names = append(names, string(hook))
		}
	}
	return strings.Join(names, ",")
}

// Operation is one occasion for a hook. The Before hooks of an upgrade have both versions, and the After hooks only To.
// Its JSON is a stored format.
type Operation struct {
	Hook Hook   `json:"hook"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Exists is false for the zero value.
func (o Operation) Exists() bool { return o.Hook != "" }

// Versions returns those that go into the operation's ID.
func (o Operation) Versions() []string {
	switch o.Hook {
	case BeforeClusterUpgrade, BeforeControlPlaneUpgrade, BeforeWorkersUpgrade:
		return []string{o.From, o.To}
	case AfterControlPlaneUpgrade, AfterWorkersUpgrade, AfterClusterUpgrade:
		return []string{o.To}
	}
	return nil
}

// String returns the hook and its versions, as messages show them.
func (o Operation) String() string {
	switch {
	case o.From != "":
		return fmt.Sprintf("%s (%s to %s)", o.Hook, o.From, o.To)
	case o.To != "":
		return fmt.Sprintf("%s (%s)", o.Hook, o.To)
	}
	return string(o.Hook)
}
