package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

// Effect is what happens to the Machines of a group.
type Effect string

// The effects. MayBeReplaced means that it depends on a provider, or on which Machines exist.
const (
	Kept          Effect = "Kept"
	MayBeReplaced Effect = "MayBeReplaced"
	Replaced      Effect = "Replaced"
	Created       Effect = "Created"
	Deleted       Effect = "Deleted"
)

// byWeight orders effects: the heaviest effect of a group's objects is that of the group.
var byWeight = []Effect{Kept, MayBeReplaced, Replaced, Created, Deleted}

// Change is an object as upstream creates it, from older and from newer inputs. A side that lacks the object is nil.
type Change struct {
	Place
	Before, After jsondiff.Value
	// Resumed says that the older topology defers the upgrade of these workers, and that the newer one does not.
	Resumed bool
}

// Prediction is the effect on one group.
type Prediction struct {
	Group  Group  `json:"group"`
	Effect Effect `json:"effect"`
	// Reason names the first change that has this effect.
	Reason string `json:"reason,omitempty"`
}

// Predict returns the effect on each group that has Machines, in the order of the changes.
func Predict(changes []Change) []Prediction {
	var ofObjects []Prediction
	onDelete := map[Group]bool{}
	for _, change := range changes {
		if change.Group.Kind == Cluster {
			continue
		}
		effect, reason := effectOf(change)
		if effect == Kept && change.Resumed {
			effect, reason = MayBeReplaced, "its upgrade is no longer deferred, so it starts if one is pending"
		}
		ofObjects = append(ofObjects, Prediction{change.Group, effect, reason})
		if jsontree.StringAt(change.After, "spec.rollout.strategy.type") == "OnDelete" {
			onDelete[change.Group] = true
		}
	}
	predictions := Merge(ofObjects)
	for i, p := range predictions {
		if p.Effect == Replaced && onDelete[p.Group] {
			predictions[i].Effect, predictions[i].Reason = MayBeReplaced, p.Reason+", and the strategy OnDelete waits for you to delete each Machine"
		}
	}
	return predictions
}

// AllKept reports whether no Machine is affected.
func AllKept(predictions []Prediction) bool {
	return !slices.ContainsFunc(predictions, func(p Prediction) bool { return p.Effect != Kept })
}

// Merge returns the heaviest prediction for each group.
func Merge(predictions []Prediction) []Prediction {
	merged, index := []Prediction{}, map[Group]int{}
	for _, p := range predictions {
		if i, known := index[p.Group]; !known {
			index[p.Group], merged = len(merged), append(merged, p)
		} else if slices.Index(byWeight, p.Effect) > slices.Index(byWeight, merged[i].Effect) {
			merged[i] = p
		}
	}
	return merged
}

func effectOf(c Change) (Effect, string) {
	kind := cmp.Or(jsontree.StringAt(c.After, "kind"), jsontree.StringAt(c.Before, "kind"))
	switch {
	case c.Before == nil && c.Role == Owner:
		return Created, ""
	case c.After == nil && c.Role == Owner:
		return Deleted, ""
	case c.changes("kind") != "":
		return Replaced, "the kind of " + kind + " changes"
	case c.changes("apiVersion") != "":
		return MayBeReplaced, "the apiVersion of " + kind + " changes, and only its provider can convert it"
	case c.Group.Kind == MachinePool:
		paths := []string{"spec"}
		if c.Role == Owner {
			paths = []string{"spec.template.spec.version", "spec.failureDomains"}
		}
		return when(c.changes(paths...), MayBeReplaced, ", and the provider decides how a pool is updated")
	case c.Role != Owner:
		// Upstream never edits the spec of a template. It creates another, and a new reference starts a rollout.
		return when(c.changes("spec"), Replaced, "")
	case c.Group.Kind == ControlPlane:
		return effectOnControlPlane(c)
	}
	if reason := c.changes("spec.template.spec.version", "spec.template.spec.failureDomain"); reason != "" {
		return Replaced, reason
	}
	return effectOfRolloutAfter(c)
}

func effectOfRolloutAfter(c Change) (Effect, string) {
	return when(c.changesToValue("spec.rollout.after", "spec.rolloutAfter"), Replaced, ", which replaces the Machines that are older than that time")
}

func when(reason string, effect Effect, suffix string) (Effect, string) {
	if reason == "" {
		return Kept, ""
	}
	return effect, reason + suffix
}

// changes describes the first difference below the dotted paths. It returns "" if there is none.
func (c Change) changes(paths ...string) string {
	for _, path := range paths {
		if differing := jsondiff.Paths(jsontree.At(c.Before, path), jsontree.At(c.After, path)); len(differing) > 0 {
			return fmt.Sprintf("%s changes at /%s%s", jsontree.StringAt(c.After, "kind"), strings.ReplaceAll(path, ".", "/"), differing[0])
		}
	}
	return ""
}

// changesToValue is like changes, but ignores a field that is removed.
func (c Change) changesToValue(paths ...string) string {
	return c.changes(slices.DeleteFunc(paths, func(path string) bool { return jsontree.At(c.After, path) == nil })...)
}
