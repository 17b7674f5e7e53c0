package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
)

func (f Files) ofKind(kind schema.GroupKind) []inputfile.Object {
	var found []inputfile.Object
	for _, layer := range f {
		for _, object := range layer {
			if isOfKind(object, kind) {
				found = append(found, object)
			}
		}
	}
	return found
}

// is treats an object without a namespace as being in the right one, as kubectl apply --namespace would.
func is(object inputfile.Object, kind schema.GroupKind, namespace, name string) bool {
	return object.Name == name && isOfKind(object, kind) && cmp.Or(namespaceOf(object), namespace) == namespace
}

func (f Files) find(kind schema.GroupKind, namespace, name string) (inputfile.Object, error) {
	for _, layer := range slices.Backward(f) {
		matches := slices.DeleteFunc(Files{layer}.ofKind(kind), func(o inputfile.Object) bool { return !is(o, kind, namespace, name) })
		for _, other := range matches {
			if !bytes.Equal(other.JSON, matches[0].JSON) {
				return other, other.Errorf("it is given twice, with different content: keep one")
			}
		}
		if len(matches) > 0 {
			return matches[0], nil
		}
	}
	return inputfile.Object{}, cli.Usagef("%s", clean(fmt.Sprintf("the files have no %s %s in namespace %s", kind.Kind, name, namespace)+f.nearMiss(kind, name)))
}

// nearMiss ends the message about a missing object with what the files have instead.
func (f Files) nearMiss(kind schema.GroupKind, name string) string {
	for _, other := range slices.Concat(f...) {
		switch {
		case other.Name != name || !strings.EqualFold(other.Kind, kind.Kind) && other.Kind != "":
		case isOfKind(other, kind):
			return ", only in namespace " + namespaceOf(other)
		default:
			return fmt.Sprintf(": %s has the apiVersion %q and the kind %q, and needs the group %s", name, other.APIVersion, other.Kind, kind.Group)
		}
	}
	var hint string
	if others := f.ofKind(kind); len(others) > 0 {
		hint = ", only " + inputfile.List(others)
	}
	if kind != clusterKind {
		hint += ": pass its file with --class"
	}
	return hint
}

func isOfKind(object inputfile.Object, kind schema.GroupKind) bool {
	return object.Kind == kind.Kind && strings.HasPrefix(object.APIVersion, kind.Group+"/")
}

func namespaceOf(object inputfile.Object) string {
	var head struct {
		Metadata struct {
			Namespace string `json:"namespace"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal(object.JSON, &head) // decoding the object reports what is malformed
	return head.Metadata.Namespace
}
