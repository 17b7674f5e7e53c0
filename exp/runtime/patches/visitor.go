package patches

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/typededit"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

// Item holds the information that a request has about one template.
type Item struct {
	// Holder says where the template is used. One template can be in a request several times.
	Holder hooksv1.HolderReference
	// Variables are the request's, overlaid with the item's.
	Variables Variables
	// Builtins describe the Cluster, and the control plane or the workers that the template is for.
	Builtins Builtins
}

func newItem(holder hooksv1.HolderReference, shared, own []hooksv1.Variable) (Item, error) {
	variables, err := MergeVariables(shared, own)
	if err != nil {
		return Item{}, err
	}
	if err := jsoncodec.CheckValueCount(variables.values[builtinVariable], maxValues); err != nil {
		return Item{}, fmt.Errorf("variable %s: %w", builtinVariable, err)
	}
	builtins, _, err := Get[Builtins](variables, builtinVariable)
	return Item{Holder: holder, Variables: variables, Builtins: builtins}, err
}

// Visitor handles some of the templates of a request. Make one with For or ForAnyKind.
type Visitor struct {
	kind      schema.GroupVersionKind
	anyKind   bool
	selectors []Selector
	visit     func(ctx context.Context, template []byte, item Item) (jsondiff.Value, error)
}

// For returns a Visitor that calls visit with each template of a kind, decoded into a T.
//
// Fields that T lacks are kept. In a list, they stay with an element that is unchanged, or that has a name, path or key
// which is unchanged and unique. They also stay if visit only sets empty fields of the list's elements. If an element has
// such fields and may have been either changed or replaced, that is an error. To change it, add its fields to T.
// To replace it, you can also remove it in one visitor and add the new element in the next.
func For[T any](kind schema.GroupVersionKind, visit func(ctx context.Context, template *T, item Item) error) Visitor {
	return Visitor{kind: kind, visit: func(ctx context.Context, raw []byte, item Item) (jsondiff.Value, error) {
		return typededit.Edit(raw, func(template *T) error { return visit(ctx, template, item) })
	}}
}

// ForAnyKind is like For, but visits the templates of every kind and version.
// T is unstructured.Unstructured, or a struct with fields that all those templates have.
func ForAnyKind[T any](visit func(ctx context.Context, template *T, item Item) error) Visitor {
	visitor := For(schema.GroupVersionKind{}, visit)
	visitor.anyKind = true
	return visitor
}

// Select returns a Visitor that visits only those of v's templates that selector matches.
func (v Visitor) Select(selector Selector) Visitor {
	v.selectors = append(slices.Clip(v.selectors), selector)
	return v
}

// visitorsOf returns the visitors of a kind, whichever version they read.
func visitorsOf(kind schema.GroupVersionKind, all []Visitor) ([]Visitor, error) {
	var matching []Visitor
	for _, visitor := range all {
		switch {
		case !visitor.anyKind && (visitor.kind.Kind == "" || visitor.kind.Version == ""):
			return nil, errors.New("a visitor has no kind or no version")
		case slices.ContainsFunc(visitor.selectors, Selector.isEmpty):
			return nil, errors.New("a visitor has an empty Selector, which matches no template")
		case visitor.anyKind || visitor.kind.GroupKind() == kind.GroupKind():
			matching = append(matching, visitor)
		}
	}
	return matching, nil
}

// visitorsFor returns those of a kind's visitors that select item and read its version.
func visitorsFor(kind schema.GroupVersionKind, item Item, ofKind []Visitor) ([]Visitor, error) {
	var matching []Visitor
	var otherVersion string
	for _, visitor := range ofKind {
		switch {
		case slices.ContainsFunc(visitor.selectors, func(s Selector) bool { return !s.matches(item) }):
		case visitor.anyKind || visitor.kind == kind:
			matching = append(matching, visitor)
		default:
			otherVersion = visitor.kind.Version
		}
	}
	// Skipping the template would remove the patch from every Cluster as soon as the ClusterClass moves to a newer version.
	if otherVersion != "" && !slices.ContainsFunc(matching, func(v Visitor) bool { return !v.anyKind }) {
		return nil, fmt.Errorf("it is at %s, and this extension reads %s: add a visitor for that version", kind.Version, otherVersion)
	}
	return matching, nil
}
