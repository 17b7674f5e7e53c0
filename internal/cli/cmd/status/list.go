package status

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
)

var (
	clusters = objects.Kind{GroupVersionKind: clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind), Resource: "clusters"}
	machines = objects.Kind{GroupVersionKind: objects.MachineKind, Resource: "machines"}
)

// source is the objects of one kind that can show a wait.
type source struct {
	objects.Kind
	api      dynamic.ResourceInterface
	selector string
}

func (s source) keyOf(object metav1.Object) objectKey {
	return objectKey{s.GroupKind(), object.GetNamespace(), object.GetName()}
}

func (s source) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	options.LabelSelector = s.selector
	return s.api.List(ctx, options)
}

// addTo reads in pages, and keeps only the waits.
func (s source) addTo(ctx context.Context, b *board) error {
	pages := pager.New(s.list)
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object := item.(*unstructured.Unstructured)
		b.set(s.keyOf(object), waitsOf(object))
		return nil
	})
}

// list returns the waits in a namespace, and the sources that could be read.
func list(cmd *cobra.Command, config *rest.Config, namespace string) (*board, []source, error) {
	config.QPS = -1 // the API server paces its clients
	api, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, nil, err
	}
	b := newBoard()
	var sources []source
	read := func(kind objects.Kind, selector string) error {
		s := source{kind, api.Resource(kind.GroupVersionResource()).Namespace(namespace), selector}
		if err := s.addTo(cmd.Context(), b); err != nil {
			return fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
		sources = append(sources, s)
		return nil
	}
	if err := read(clusters, ""); apierrors.IsNotFound(err) {
		return nil, nil, fmt.Errorf("this cluster does not serve Clusters at %s: is it the management cluster?", clusterv1.GroupVersion)
	} else if err != nil {
		return nil, nil, err
	}
	if err := read(machines, ""); err != nil && !apierrors.IsNotFound(err) {
		return nil, nil, err
	}

	// The parts only add the holds that no Cluster shows, so the rest is worth printing without them.
	parts, unread := objects.Groups{}.ServedKinds(cmd.Context(), kinds.RESTClient())
	for _, kind := range parts {
		if kind != machines {
			unread = cmp.Or(unread, read(kind, objects.UpgradeLabel))
		}
	}
	if unread != nil {
		cmd.PrintErrln("Warning: a paused upgrade is listed only if its Cluster's condition shows it, because of an error in", unread)
	}
	return b, sources, nil
}
