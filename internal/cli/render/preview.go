package render

import (
	"cmp"
	"context"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

// Extension is the one extension that call, check and diff can reach.
type Extension struct {
	// Name is that of its ExtensionConfig. If it is empty, the extension is recognised by the names of its handlers.
	Name string
	// Handlers has the names of its handlers, by hook.
	Handlers map[string][]string
	Call     Caller
}

// Preview is a topology as one extension sees it. The patches of other extensions are left out.
type Preview struct {
	in        *Inputs
	extension Extension
	steps     []step
	leftOut   []string
}

// Request is what upstream would send to one handler.
type Request struct {
	hooks.Request
	// Managed has the control plane's fields that no patch can change, for package templatepatch.
	Managed []string
	// Notes say how the request may differ from upstream's. They are safe for a terminal.
	Notes []string
}

// Preview finds the extension among those that the ClusterClass names.
func (in *Inputs) Preview(extension Extension) (*Preview, error) {
	if extension.Name == "" {
		candidates := slices.DeleteFunc(in.Extensions(), func(name string) bool { return !in.usesHandlersOf(extension, name) })
		if len(candidates) > 1 {
			return nil, cli.Usagef("the ClusterClass uses these handlers of %s: say which this is, as in --url %s=URL", clean(strings.Join(candidates, " and ")), clean(candidates[0]))
		}
		extension.Name = strings.Join(candidates, "")
	}
	p := &Preview{in: in, extension: extension}
	for _, s := range stepsOf(in.Class) {
		if slices.ContainsFunc(s.handlers(), func(name string) bool { _, owner := SplitHandler(name); return owner != extension.Name }) {
			p.leftOut = append(p.leftOut, s.name)
		} else {
			p.steps = append(p.steps, s)
		}
	}
	return p, nil
}

func (in *Inputs) usesHandlersOf(extension Extension, name string) bool {
	return slices.ContainsFunc(stepsOf(in.Class), func(s step) bool {
		return slices.ContainsFunc(extension.Handlers[generatePatches], func(h string) bool { return h+"."+name == s.handler(generatePatches) }) ||
			slices.ContainsFunc(extension.Handlers[validateTopology], func(h string) bool { return h+"."+name == s.handler(validateTopology) })
	})
}

// Names reports whether a patch of the ClusterClass names a handler of GeneratePatches or ValidateTopology.
func (p *Preview) Names(hook, handler string) bool { return len(p.stepsNaming(hook, handler)) > 0 }

func (p *Preview) stepsNaming(hook, handler string) []int {
	var indexes []int
	for i, s := range p.steps {
		if s.handler(hook) == p.qualified(handler) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (p *Preview) qualified(handler string) string {
	return handler + "." + cmp.Or(p.extension.Name, "extension")
}

func (p *Preview) newRun(older *Result) *run {
	r := &run{in: p.in, call: p.extension.Call, steps: slices.Clone(p.steps), older: older}
	r.definitions.Incomplete = p.in.StandIn || len(p.leftOut) > 0
	if len(p.leftOut) > 0 {
		r.notef("These patches need another extension, so they and their variables are left out: %s. runtime-sdk render applies them all.", strings.Join(p.leftOut, ", "))
	}
	return r
}

// Render is Inputs.Render without the patches that are left out.
func (p *Preview) Render(ctx context.Context, older *Result) (*Result, error) {
	return p.newRun(older).render(ctx)
}

// Request returns the request for a handler of GeneratePatches or ValidateTopology. It calls the handlers that come before it.
// A handler that the ClusterClass does not name gets the request of a patch that is added at the end.
func (p *Preview) Request(ctx context.Context, hook, handler string) (Request, error) {
	r, naming := p.newRun(nil), p.stepsNaming(hook, handler)
	switch {
	case len(naming) == 0:
		p.addSteps(r, hook, handler)
		naming = []int{len(r.steps) - 1}
	case len(naming) > 1:
		r.notef("%d patches name the handler %s. This is the request for the first, %q.", len(naming), handler, r.steps[naming[0]].name)
	}
	earlier := r.steps[:naming[0]]
	if hook == validateTopology {
		earlier = r.steps
	}
	if err := r.start(ctx); err != nil {
		return Request{}, err
	}
	if err := r.patch(ctx, earlier); err != nil {
		return Request{}, err
	}
	var request hooks.Request
	if own := r.steps[naming[0]]; hook == validateTopology {
		request = r.validationRequest(own)
	} else {
		request = r.request(own)
	}
	return Request{Request: request, Managed: r.layout.managed(), Notes: r.notes}, nil
}

// addSteps adds a patch for a handler. For ValidateTopology, it first adds the extension's own patches to a class that lacks them.
func (p *Preview) addSteps(r *run, hook, handler string) {
	add := func(name string, external clusterv1.ExternalPatchDefinition) {
		s := step{name: name, external: &external}
		for _, discoverer := range p.extension.Handlers[discoverVariables] {
			s.discoverers = append(s.discoverers, p.qualified(discoverer))
		}
		s.getsAllVariables = p.in.StandIn && len(s.discoverers) == 0
		r.steps = append(r.steps, s)
	}
	if !p.in.StandIn {
		r.notef("The ClusterClass does not name the handler %s. It gets the request of a patch that is added at the end.", handler)
	}
	if hook == generatePatches {
		add(handler, clusterv1.ExternalPatchDefinition{GeneratePatchesExtension: p.qualified(handler)})
		return
	}
	if generators := p.extension.Handlers[generatePatches]; !p.in.StandIn && !slices.ContainsFunc(generators, func(h string) bool { return p.Names(generatePatches, h) }) {
		for _, generator := range generators {
			add(generator, clusterv1.ExternalPatchDefinition{GeneratePatchesExtension: p.qualified(generator)})
		}
	}
	add(handler, clusterv1.ExternalPatchDefinition{ValidateTopologyExtension: p.qualified(handler)})
}
