package client

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// selectAll returns, in name order, the handlers that the call reaches.
func (c *call) selectAll(ctx context.Context) ([]*target, error) {
	snapshot, err := c.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	undiscovered, err := c.selected(ctx, snapshot.Undiscovered(c.hook.Group, c.hook.Hook))
	if err != nil {
		return nil, err
	}
	if len(undiscovered) > 0 {
		return nil, neverDiscovered(undiscovered...)
	}
	extensions, err := c.selected(ctx, snapshot.Serving(c.hook.Group, c.hook.Hook))
	if err != nil {
		return nil, err
	}
	var targets []*target
	for _, e := range extensions {
		for _, h := range e.Handlers {
			if c.isServedBy(h) {
				targets = append(targets, newTarget(e, h))
			}
		}
	}
	slices.SortFunc(targets, func(a, b *target) int { return strings.Compare(a.name, b.name) })
	return targets, nil
}

func (c *call) selectOne(ctx context.Context, name string) (*target, error) {
	snapshot, err := c.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	handler, extension, _ := strings.Cut(name, ".")
	e, ok := snapshot.Get(extension)
	if !ok {
		return nil, fmt.Errorf("%w: %q is not <handler>.<the name of a registered extension>", ErrHandlerNotFound, name)
	}
	if selects, err := c.isSelectedBy(ctx, e); err != nil {
		return nil, err
	} else if !selects {
		return nil, fmt.Errorf("%w: the selectors of extension %s do not match %s/%s", ErrHandlerNotFound, extension, c.objectNamespace, c.object.GetName())
	}
	for _, h := range e.Handlers {
		if h.Name == handler && c.isServedBy(h) {
			return newTarget(e, h), nil
		}
	}
	if slices.Contains(slices.Collect(snapshot.Undiscovered(c.hook.Group, c.hook.Hook)), e) {
		return nil, neverDiscovered(e)
	}
	return nil, fmt.Errorf("%w: extension %s has no handler %q for this hook", ErrHandlerNotFound, extension, handler)
}

func (c *call) snapshot(ctx context.Context) (*runtimeregistry.Snapshot, error) {
	if err := contextError(ctx); err != nil {
		return nil, err
	}
	return c.client.options.Registry.Snapshot()
}

func neverDiscovered(extensions ...*runtimeregistry.Entry) error {
	names := make([]string, len(extensions))
	for i, e := range extensions {
		names[i] = e.Name
	}
	return fmt.Errorf("%w: ExtensionConfig %s has not been discovered yet; waiting because it may have a blocking handler", ErrNotReady, strings.Join(names, ", "))
}

func (c *call) isServedBy(h runtimeregistry.Handler) bool {
	return h.Hook.Group == c.hook.Group && strings.EqualFold(h.Hook.Hook, c.hook.Hook)
}

func (c *call) selected(ctx context.Context, candidates iter.Seq[*runtimeregistry.Entry]) ([]*runtimeregistry.Entry, error) {
	var selected []*runtimeregistry.Entry
	for e := range candidates {
		selects, err := c.isSelectedBy(ctx, e)
		if err != nil {
			return nil, err
		}
		if selects {
			selected = append(selected, e)
		}
	}
	return selected, nil
}

func (c *call) isSelectedBy(ctx context.Context, e *runtimeregistry.Entry) (bool, error) {
	if c.object == nil {
		return true, nil
	}
	if !e.SelectsObject(c.objectLabels) {
		return false, nil
	}
	if c.objectNamespace == "" || e.SelectsAllNamespaces() {
		return true, nil
	}
	if c.namespace == nil {
		if err := c.readNamespace(ctx); err != nil {
			return false, fmt.Errorf("reading namespace %s for the selector of extension %s: %w", c.objectNamespace, e.Name, err)
		}
	}
	return e.SelectsNamespace(c.namespace.Labels), nil
}

func (c *call) readNamespace(ctx context.Context) error {
	reader := c.client.options.Client
	if reader == nil {
		return errors.New("the runtime client has no Options.Client")
	}
	// Metadata alone needs no scheme, and keeps a cache small.
	c.namespace = &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	return reader.Get(ctx, ctrlclient.ObjectKey{Name: c.objectNamespace}, c.namespace)
}
