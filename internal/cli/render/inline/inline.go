// Package inline evaluates the patches that a ClusterClass defines itself, as upstream Cluster API does.
package inline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// maxBytes limits what one patch generates to what an extension may return.
const maxBytes = protocol.MaxBodyBytes

// Generate answers a request as an extension would. The patch must have passed Validate.
func Generate(ctx context.Context, patch clusterv1.ClusterClassPatch, request *hooksv1.GeneratePatchesRequest) (*hooksv1.GeneratePatchesResponse, error) {
	return within(ctx, func(ctx context.Context) (*hooksv1.GeneratePatchesResponse, error) {
		return generate(ctx, patch, request)
	})
}

func generate(ctx context.Context, patch clusterv1.ClusterClassPatch, request *hooksv1.GeneratePatchesRequest) (*hooksv1.GeneratePatchesResponse, error) {
	g := generator{patch: patch, templates: newTemplates(ctx), response: &hooksv1.GeneratePatchesResponse{}}
	for _, item := range request.Items {
		var kind metav1.TypeMeta
		err := cmp.Or(context.Cause(ctx), json.Unmarshal(item.Object.Raw, &kind))
		if err == nil {
			err = g.generate(item, kind, request.Variables)
		}
		if err != nil {
			return nil, fmt.Errorf("for the %s of %s %s: %w", kind.Kind, item.HolderReference.Kind, item.HolderReference.Name, err)
		}
	}
	return g.response, nil
}

type generator struct {
	patch     clusterv1.ClusterClassPatch
	templates *templates
	response  *hooksv1.GeneratePatchesResponse
	size      int
}

func (g *generator) generate(item hooksv1.GeneratePatchesRequestItem, kind metav1.TypeMeta, shared []hooksv1.Variable) error {
	ofKind := func(d clusterv1.PatchDefinition) bool {
		return d.Selector.APIVersion == kind.APIVersion && d.Selector.Kind == kind.Kind
	}
	if !slices.ContainsFunc(g.patch.Definitions, ofKind) {
		return nil
	}
	variables, err := merge(shared, item.Variables)
	if err != nil {
		return err
	}
	workerClass := jsontree.StringAt(variables, "builtin.machineDeployment.class") + jsontree.StringAt(variables, "builtin.machinePool.class")
	for i, definition := range g.patch.Definitions {
		if !ofKind(definition) || !selects(definition.Selector.MatchResources, item.HolderReference, workerClass) {
			continue
		}
		if enabled, err := g.isEnabled(variables); err != nil || !enabled {
			return err
		}
		operations := make([]operation, len(definition.JSONPatches))
		for j, source := range definition.JSONPatches {
			if operations[j], err = g.operation(source, variables); err != nil {
				return fmt.Errorf("definitions[%d].jsonPatches[%d]: %w", i, j, err)
			}
		}
		patch, err := json.Marshal(operations)
		if err != nil {
			return err
		}
		g.response.Items = append(g.response.Items, hooksv1.GeneratePatchesResponseItem{UID: item.UID, PatchType: hooksv1.JSONPatchType, Patch: patch})
	}
	return nil
}

// isEnabled treats every result other than true as false.
func (g *generator) isEnabled(variables values) (bool, error) {
	if g.patch.EnabledIf == "" {
		return true, nil
	}
	result, err := g.templates.execute(g.patch.EnabledIf, variables)
	if err != nil {
		return false, fmt.Errorf("enabledIf: %w", err)
	}
	return string(result) == "true", nil
}

type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func (g *generator) operation(source clusterv1.JSONPatch, variables values) (o operation, err error) {
	o = operation{Op: source.Op, Path: source.Path}
	switch {
	case source.Op == "remove":
	case source.Value != nil:
		o.Value = source.Value.Raw
	case source.ValueFrom.Variable != "":
		o.Value, err = lookUp(variables, source.ValueFrom.Variable)
	default:
		o.Value, err = g.templates.execute(source.ValueFrom.Template, variables)
	}
	if g.size += len(o.Path) + len(o.Value); g.size > maxBytes {
		return o, fmt.Errorf("the patch has more than %d MiB for all templates together", maxBytes>>20)
	}
	return o, err
}
