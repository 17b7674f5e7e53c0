// Package templatepatch applies an extension's patches, and knows which changes upstream Cluster API keeps.
package templatepatch

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

const (
	// maxReadBytes limits the work for one response to some seconds. Each patch reads its whole template again.
	maxReadBytes = 128 << 20
	// maxAddedBytes limits the memory. Templates that grow by more cannot be sent to the next extension.
	maxAddedBytes = protocol.MaxBodyBytes
)

// Template is an item of a request, before and after its patches.
type Template struct {
	// Name identifies the template in messages.
	Name string
	// Before is the template as it was sent, and After as the caller would use it.
	Before, After jsondiff.Value
	// Dropped lists the changes that are left out of After, because upstream would not keep them.
	Dropped []string
	// Next is the template as the ClusterClass's next patch gets it. It still has every change below spec.
	Next []byte
}

// IsPatched reports whether the patches change anything, even if upstream drops it.
func (t Template) IsPatched() bool {
	return len(t.Dropped) > 0 || !reflect.DeepEqual(t.Before, t.After)
}

// ApplyAll returns every template of the request, in order. The error joins the errors of all patches.
// managed adds to the ManagedFields that the request reveals.
func ApplyAll(request *hooksv1.GeneratePatchesRequest, response *hooksv1.GeneratePatchesResponse, managed ...string) ([]Template, error) {
	patches := map[types.UID][]hooksv1.Patch{}
	for _, item := range response.Items {
		patches[item.UID] = append(patches[item.UID], hooksv1.Patch{PatchType: item.PatchType, Patch: item.Patch})
	}
	var errs []error
	var spent budget
	templates := make([]Template, len(request.Items))
	for i, item := range request.Items {
		var err error
		if templates[i], err = applyTo(item, patches[item.UID], managed, &spent); err != nil {
			errs = append(errs, fmt.Errorf("the patch for %s does not apply: %w", templates[i].Name, err))
		}
		delete(patches, item.UID)
	}
	if len(patches) > 0 {
		errs = append(errs, fmt.Errorf("a patch has the uid %.64q, which no item of the request has", slices.Min(slices.Collect(maps.Keys(patches)))))
	}
	return templates, errors.Join(errs...)
}

type budget struct{ read, added int }

func (b budget) check() error {
	switch {
	case b.read > maxReadBytes:
		return fmt.Errorf("there are too many patches: applying them reads more than %d MiB of templates", maxReadBytes>>20)
	case b.added > maxAddedBytes:
		return fmt.Errorf("the patches add more than %d MiB to the templates", maxAddedBytes>>20)
	}
	return nil
}

func applyTo(item hooksv1.GeneratePatchesRequestItem, patches []hooksv1.Patch, managed []string, spent *budget) (Template, error) {
	before, err := Decode(item.Object.Raw)
	t := Template{Name: Name(before, item.HolderReference), Before: before, After: before, Next: item.Object.Raw}
	if err != nil || len(patches) == 0 {
		return t, err
	}
	current, document := before, item.Object.Raw
	var dropped []string
	for _, patch := range patches {
		if err := spent.check(); err != nil {
			return t, err
		}
		patched, err := applyAndDecode(document, patch)
		if err != nil {
			return t, err
		}
		current = copyFields(current, patched, passedOnPaths)
		dropped = append(dropped, difference(current, patched)...)
		size := len(document)
		if document, err = json.Marshal(current); err != nil {
			return t, err
		}
		spent.read, spent.added = spent.read+size, spent.added+len(document)-size
	}
	t.After, t.Dropped = Keep(before, current, item.HolderReference, slices.Concat(managed, ManagedFields(item.Variables))...)
	t.Dropped, t.Next = slices.Compact(slices.Sorted(slices.Values(append(t.Dropped, dropped...)))), document
	return t, nil
}

func applyAndDecode(document []byte, patch hooksv1.Patch) (jsondiff.Value, error) {
	document, err := Apply(document, patch)
	if err != nil {
		return nil, err
	}
	patched, err := Decode(document)
	if err == nil && jsontree.StringAt(patched, "kind") == "" {
		err = errors.New("the result has no kind")
	}
	return patched, err
}

// Name describes a template by its kind, its name and where it is used.
func Name(template jsondiff.Value, holder hooksv1.HolderReference) string {
	return fmt.Sprintf("%s %s (%s of %s %s)",
		jsontree.StringAt(template, "kind"), jsontree.StringAt(template, "metadata.name"), holder.FieldPath, holder.Kind, holder.Name)
}
