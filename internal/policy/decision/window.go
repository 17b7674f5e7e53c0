package decision

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/window"
)

type windowRule struct{ window *window.Window }

func (c *compiler) window(source *policyv1.WindowStep, path *field.Path) *windowRule {
	w, errs := window.Parse(source, path)
	c.fail(errs...)
	return &windowRule{w}
}

func (r *windowRule) evaluate(_ context.Context, e *evaluation, _ *Step) outcome {
	if r.window.IsOpen(e.Now) {
		return met("the window is open")
	}
	next, ok := r.window.NextOpening(e.Now)
	if !ok {
		return waiting("the window does not open in the next three years")
	}
	return waiting("the window opens on %s (%s)", next.Format("Monday 2006-01-02 at 15:04"), next.Location())
}
