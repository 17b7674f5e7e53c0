package call

import (
	"fmt"
	"strings"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/inplace"
	"github.com/capi-runtime/runtime-sdk/internal/cli/yamldiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// update is what a handler of CanUpdateMachine or CanUpdateMachineSet can change in place.
type update struct {
	InPlace bool            `json:"inPlace"`
	Objects []updatedObject `json:"objects"`
}

type updatedObject struct {
	// Name is the object's field in the request.
	Name string `json:"name"`
	// Diff goes from the current object to the patched one, and Remaining from there to the desired one.
	Diff      string   `json:"diff,omitempty"`
	Remaining string   `json:"remaining,omitempty"`
	Dropped   []string `json:"dropped,omitempty"`
}

func newUpdate(comparison inplace.Comparison, err error) (*update, error) {
	if err != nil {
		return nil, err
	}
	u := &update{InPlace: comparison.InPlace()}
	for _, o := range comparison.Objects {
		decode := func(raw []byte) jsondiff.Value {
			value, _ := jsondiff.Decode(raw) // the comparison has encoded it
			return value
		}
		u.Objects = append(u.Objects, updatedObject{
			Name: o.Field, Dropped: o.Ignored,
			Diff:      yamldiff.Unified("current "+o.Field, "patched "+o.Field, decode(o.Current), decode(o.Patched)),
			Remaining: yamldiff.Unified("patched "+o.Field, "desired "+o.Field, decode(o.Patched), decode(o.Desired)),
		})
	}
	return u, nil
}

func (u *update) print(out *strings.Builder, handler string) {
	var uncovered []string
	for _, o := range u.Objects {
		if o.Diff != "" {
			fmt.Fprintf(out, "\n%s can make this change:\n%s", handler, o.Diff)
		}
		if o.Remaining != "" {
			uncovered = append(uncovered, o.Name)
			fmt.Fprintf(out, "\n%s leaves this difference:\n%s", handler, o.Remaining)
		}
		if len(o.Dropped) > 0 {
			fmt.Fprintf(out, "\nWarning: Cluster API drops the change of %s to %s: %s\n", handler, o.Name, clean(strings.Join(o.Dropped, ", ")))
		}
	}
	if u.InPlace {
		fmt.Fprintf(out, "\nWith %s, Machines are updated in place.\n", handler)
	} else {
		fmt.Fprintf(out, "\nWith %s, Machines are replaced: a difference remains in %s.\n", handler, strings.Join(uncovered, ", "))
	}
}
