package diff

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/variables"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
)

// declaration has the variables that both builds declare for some settings.
type declaration struct {
	discovered  bool
	settings    map[string]string
	definitions [2]variables.Definitions
	// changed has the names of the variables that the builds declare differently.
	changed []string
	notes   []string
}

// requestsFor returns what each build gets for a recorded request. That is the request itself, unless the builds declare
// different variables: upstream then fills in the new defaults for every existing Cluster, and sends only what is declared.
func (d *declaration) requestsFor(ctx context.Context, builds [2]*target.Target, recorded hooks.Request) (sent [2]hooks.Request, notes []string) {
	sent = [2]hooks.Request{recorded, recorded}
	request, ok := recorded.(*hooksv1.GeneratePatchesRequest)
	if !ok {
		return sent, nil
	}
	if !d.discovered || !maps.Equal(d.settings, request.Settings) {
		*d = discover(ctx, builds, request.Settings)
		d.discovered, d.settings = true, request.Settings
	}
	if len(d.changed) == 0 {
		return sent, d.notes
	}
	// The new build gets the old one's defaults too, because a Cluster has stored them.
	for side := range sent {
		request = request.DeepCopy()
		request.Variables = d.forBuild(side, request.Variables, true)
		for i, item := range request.Items {
			request.Items[i].Variables = d.forBuild(side, item.Variables, false)
		}
		sent[side] = request
	}
	return sent, d.notes
}

func discover(ctx context.Context, builds [2]*target.Target, settings map[string]string) (d declaration) {
	for side, build := range builds {
		if err := addDefinitions(ctx, &d.definitions[side], build, settings); err != nil {
			return declaration{notes: []string{clean(fmt.Sprintf("A new variable's default can replace Machines, and the %s build's variables are unknown: %v", sides[side], err))}}
		}
	}
	if d.changed = d.definitions[0].Differing(&d.definitions[1]); len(d.changed) > 0 {
		d.notes = []string{clean("The builds declare these variables differently: " + strings.Join(d.changed, ", ") +
			". Each build gets its defaults where a request has no value. A Cluster may have a value that was not recorded.")}
	}
	return d
}

func addDefinitions(ctx context.Context, definitions *variables.Definitions, build *target.Target, settings map[string]string) error {
	const hook = "DiscoverVariables"
	results, err := build.Call(ctx, hook, build.Serving(hook), &hooksv1.DiscoverVariablesRequest{CommonRequest: hooks.CommonRequest{Settings: settings}})
	for _, result := range results {
		if result.Err != nil {
			return result.Err
		}
		if err := definitions.Add(ctx, result.Handler, result.Response.(*hooksv1.DiscoverVariablesResponse).Variables); err != nil {
			return err
		}
	}
	return err
}

// forBuild applies one build's definitions of the changed variables. Unlike the shared ones, overrides are never added.
func (d *declaration) forBuild(side int, values []hooksv1.Variable, shared bool) []hooksv1.Variable {
	for _, name := range d.changed {
		i := slices.IndexFunc(values, func(v hooksv1.Variable) bool { return v.Name == name })
		switch definitions := &d.definitions[side]; {
		case i >= 0 && side > 0 && !definitions.Has(name):
			values = slices.Delete(values, i, i+1)
		case i >= 0:
			values[i].Value.Raw = definitions.WithDefaults(name, values[i].Value.Raw)
		case shared:
			variable := hooksv1.Variable{Name: name}
			if variable.Value.Raw = definitions.WithDefaults(name, nil); variable.Value.Raw != nil {
				values = slices.Insert(values, 0, variable)
			}
		}
	}
	return values
}
