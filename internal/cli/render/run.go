package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/inline"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/variables"
	"github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"
)

const (
	discoverVariables = "DiscoverVariables"
	generatePatches   = "GeneratePatches"
	validateTopology  = "ValidateTopology"
)

// Caller calls the handler that a ClusterClass names, as <handler>.<ExtensionConfig>. It returns only successful responses.
type Caller func(ctx context.Context, hook, handler string, request hooks.Request) (hooks.Response, error)

// Result is a rendered topology.
type Result struct {
	Objects []Object
	// Notes say what was guessed or left out, and which changes of the patches upstream drops. They are safe for a terminal.
	Notes []string

	// written is the Cluster as the user wrote it, and cluster has the defaults.
	written, cluster *clusterv1.Cluster
}

// Render applies every patch and calls every ValidateTopology handler.
// older is nil for a new Cluster. Otherwise the inputs are an update to it, which keeps its names and defaults.
func (in *Inputs) Render(ctx context.Context, call Caller, older *Result) (*Result, error) {
	return (&run{in: in, call: call, steps: stepsOf(in.Class), older: older}).render(ctx)
}

// run is one pass through the patches.
type run struct {
	in    *Inputs
	call  Caller
	steps []step
	older *Result

	definitions variables.Definitions
	layout      *layout
	notes       []string
}

func (r *run) notef(format string, args ...any) {
	if note := clean(fmt.Sprintf(format, args...)); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

func (r *run) render(ctx context.Context) (*Result, error) {
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	if err := r.patch(ctx, r.steps); err != nil {
		return nil, err
	}
	for _, s := range r.steps {
		if handler := s.handler(validateTopology); handler != "" {
			if _, err := r.call(ctx, validateTopology, handler, r.validationRequest(s)); err != nil {
				return nil, failedStep(s, err)
			}
		}
	}
	objects, err := r.layout.objects()
	if r.older != nil {
		r.noteForbiddenUpdates(objects)
	}
	return &Result{Objects: objects, Notes: r.notes, written: r.in.Cluster, cluster: r.layout.cluster}, err
}

// patch applies each step to the result of the one before.
func (r *run) patch(ctx context.Context, steps []step) error {
	for _, s := range steps {
		request := r.request(s)
		response, err := r.generate(ctx, s, request)
		if err != nil {
			return failedStep(s, err)
		}
		templates, err := templatepatch.ApplyAll(request, response, r.layout.managed()...)
		if err != nil {
			return failedStep(s, err)
		}
		size := 0
		for i, p := range r.layout.parts() {
			if dropped := templates[i].Dropped; len(dropped) > 0 {
				r.notef("Cluster API drops what patch %q changes in %s at %s.", s.name, strings.Fields(templates[i].Name)[0], strings.Join(dropped, ", "))
			}
			p.current, size = templates[i].Next, size+len(templates[i].Next)
		}
		if size > maxTemplateBytes {
			return failedStep(s, fmt.Errorf("the patched templates have more than %d MiB together", maxTemplateBytes>>20))
		}
	}
	return nil
}

func (r *run) generate(ctx context.Context, s step, request *hooksv1.GeneratePatchesRequest) (*hooksv1.GeneratePatchesResponse, error) {
	switch {
	case s.inline != nil:
		return inline.Generate(ctx, *s.inline, request)
	case s.handler(generatePatches) == "":
		return &hooksv1.GeneratePatchesResponse{}, nil
	}
	response, err := r.call(ctx, generatePatches, s.handler(generatePatches), request)
	if err != nil {
		return nil, err
	}
	return response.(*hooksv1.GeneratePatchesResponse), nil
}

// failedStep escapes the cause, which can quote a file or an extension.
func failedStep(s step, cause error) error {
	return errors.New(clean(fmt.Sprintf("patch %q: %v", s.name, cause)))
}

// request has the templates as they are now, and the variables that the step declares.
func (r *run) request(s step) *hooksv1.GeneratePatchesRequest {
	visible := func(values []clusterv1.ClusterVariable, b *builtins) []hooksv1.Variable {
		if b == nil {
			return nil
		}
		var sent []hooksv1.Variable
		for _, v := range values {
			if v.Name != "builtin" && (s.getsAllVariables || r.definitions.Declares(s.declarer(), v.Name)) {
				sent = append(sent, hooksv1.Variable{Name: v.Name, Value: v.Value})
			}
		}
		return append(sent, b.variable())
	}
	request := &hooksv1.GeneratePatchesRequest{Variables: visible(r.layout.cluster.Spec.Topology.Variables, builtinsOf(r.layout.cluster))}
	request.Settings = cmp.Or(s.external, &clusterv1.ExternalPatchDefinition{}).Settings
	for _, g := range r.layout.groups {
		own := visible(g.overrides, g.builtins)
		for _, p := range g.parts {
			request.Items = append(request.Items, hooksv1.GeneratePatchesRequestItem{
				UID: types.UID(fmt.Sprint("fake-item-", len(request.Items)+1)), HolderReference: p.holder, Object: runtime.RawExtension{Raw: p.current}, Variables: own,
			})
		}
	}
	return request
}

// validationRequest has the step's settings. Like upstream's, it has the variables of the last patch, and not the step's own.
func (r *run) validationRequest(s step) *hooksv1.ValidateTopologyRequest {
	last := r.steps[len(r.steps)-1]
	if len(s.discoverers) > 0 && !slices.Equal(s.discoverers, last.discoverers) {
		r.notef("The ValidateTopology handler of patch %q gets the variables of patch %q, and not its own: Cluster API sends those of the last patch.", s.name, last.name)
	}
	source := r.request(last)
	request := &hooksv1.ValidateTopologyRequest{Variables: source.Variables}
	request.Settings = s.external.Settings
	for _, item := range source.Items {
		request.Items = append(request.Items, hooksv1.ValidateTopologyRequestItem{HolderReference: item.HolderReference, Object: item.Object, Variables: item.Variables})
	}
	return request
}
