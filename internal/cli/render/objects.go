package render

import (
	"encoding/json"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
	"github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"
)

// Object is what upstream sends to the API server, without owner references.
type Object struct {
	rollout.Place
	Value jsondiff.Value `json:"object"`
	// deferred is set for a MachineDeployment or a MachinePool whose upgrade the topology puts off.
	deferred bool
}

// Name returns the object's kind and name.
func (o Object) Name() string {
	return jsontree.StringAt(o.Value, "kind") + " " + jsontree.StringAt(o.Value, "metadata.name")
}

// objects returns each group's objects, its owner first.
func (l *layout) objects() ([]Object, error) {
	var objects []Object
	for _, g := range l.groups {
		if g.workers != nil {
			objects = append(objects, *g.workers)
		}
		for _, p := range g.parts {
			patched, err := templatepatch.Decode(p.current)
			if err != nil {
				return nil, err
			}
			kept, _ := templatepatch.Keep(p.template, patched, p.holder, l.managed()...)
			object := jsontree.With(jsontree.With(FromTemplate(kept, p.holder), "metadata.name", p.name), "metadata.namespace", l.cluster.Namespace)
			if p.Place == controlPlanePlace {
				for path, value := range l.controlPlaneFields {
					object = jsontree.With(object, "spec."+path, value)
				}
			}
			objects = append(objects, Object{Place: p.Place, Value: object})
		}
	}
	return objects, nil
}

// FromTemplate returns the object that upstream creates from a patched template, without its name and the fields of the topology.
func FromTemplate(template jsondiff.Value, holder hooksv1.HolderReference) jsondiff.Value {
	kind, source := jsontree.StringAt(template, "kind"), template
	if !templatepatch.StaysTemplate(holder) {
		kind, source = strings.TrimSuffix(kind, clusterv1.TemplateSuffix), jsontree.At(template, "spec.template")
	}
	var object jsondiff.Value = jsondiff.Object{"apiVersion": jsontree.At(template, "apiVersion"), "kind": kind}
	for _, path := range []string{"metadata.labels", "metadata.annotations", "spec"} {
		object = jsontree.With(object, path, jsontree.At(source, path))
	}
	if holder.Kind == "Cluster" {
		return withoutEmptyEndpoint(object)
	}
	return object
}

// withoutEmptyEndpoint leaves an empty host or port to the provider, as upstream does.
func withoutEmptyEndpoint(object jsondiff.Value) jsondiff.Value {
	const endpoint = "spec.controlPlaneEndpoint"
	for path, empty := range map[string]jsondiff.Value{endpoint + ".host": "", endpoint + ".port": json.Number("0")} {
		if jsontree.At(object, path) != empty {
			continue
		}
		object = jsontree.Without(object, path)
		for _, parent := range []string{endpoint, "spec"} {
			if fields, _ := jsontree.At(object, parent).(jsondiff.Object); len(fields) == 0 {
				object = jsontree.Without(object, parent)
			}
		}
	}
	return object
}
