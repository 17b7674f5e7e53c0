package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

const generatePatches = "GeneratePatches"

// predictFromTemplates adds what one handler's patches do to Machines, if no later patch changes the same fields.
func (c *comparison) predictFromTemplates(answers [2]answer) {
	old, next := answers[0], answers[1]
	if old.request == nil {
		return
	}
	changes := make([]rollout.Change, len(old.templates))
	for i, item := range old.request.Items {
		changes[i] = rollout.Change{
			Place:  rollout.PlaceOf(item),
			Before: render.FromTemplate(old.templates[i].After, item.HolderReference),
			After:  render.FromTemplate(next.templates[i].After, item.HolderReference),
		}
		if item.HolderReference.Kind == "Cluster" {
			c.cluster = item.HolderReference.Namespace + "/" + item.HolderReference.Name
		}
	}
	builtin := rollout.Builtin(old.request.Variables)
	c.cluster = cmp.Or(c.cluster, jsontree.StringAt(builtin, "cluster.namespace")+"/"+jsontree.StringAt(builtin, "cluster.name"))
	c.predictions = rollout.Merge(append(c.predictions, rollout.Predict(changes)...))
}

// predictFromClass replaces the predictions with those from all of the ClusterClass's patches, and returns notes on them.
// It changes nothing if the class does not use the extension.
func (c *comparison) predictFromClass(ctx context.Context, builds [2]*target.Target, subject *hookrequest.Subject) []string {
	var results [2]*render.Result
	for side, build := range builds {
		preview, err := build.Preview(ctx, subject)
		if err == nil && !slices.ContainsFunc(build.Handlers, func(h runtimeregistry.Handler) bool { return preview.Names(generatePatches, h.Name) }) {
			return nil
		}
		if err == nil {
			results[side], err = preview.Render(ctx, results[0])
		}
		if err != nil {
			c.complete, c.predictions = false, nil
			c.findings = append(c.findings, finding{Request: "Cluster " + subject.Cluster.Name, Error: clean(fmt.Sprintf("the %s build: %v", sides[side], err))})
			return nil
		}
	}
	c.predictions = rollout.Predict(render.Changes(results[0], results[1]))
	return results[1].Notes
}
