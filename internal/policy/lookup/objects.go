// Package lookup reads what a decision needs: policies, Clusters, and the objects of checks in either cluster.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

const (
	// maxObjects bounds the memory of one check. It is above the number of Clusters that a management cluster usually has.
	maxObjects = 2000
	// readTimeout is for all checks of one call. It leaves time to store the runs and to answer within the handler's 10 s.
	readTimeout = 6 * time.Second
)

var (
	errNotServed = errors.New("the API server does not serve this kind in this version")
	errTooMany   = fmt.Errorf("there are more than %d: narrow the check with a selector", maxObjects)
)

// Objects reads from the API server, never from a cache.
type Objects struct {
	Client  client.Client
	Dynamic dynamic.Interface
}

// Get returns a Cluster or a Machine. It returns nil if the object is gone, also if another one has taken its name.
func (o *Objects) Get(ctx context.Context, kind string, ref policyv1.ObjectReference) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind))
	if err := o.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object); err != nil || object.GetUID() != ref.UID {
		return nil, client.IgnoreNotFound(err)
	}
	object.SetManagedFields(nil)
	return object, nil
}

// Reader returns the function that reads the objects of checks during one call. It reads each query once.
func (o *Objects) Reader(cluster policyv1.ObjectReference) func(context.Context, decision.Query) ([]map[string]any, error) {
	type result struct {
		objects []map[string]any
		err     error
	}
	results, deadline := map[string]result{}, time.Now().Add(readTimeout)
	return func(ctx context.Context, query decision.Query) ([]map[string]any, error) {
		key := query.Kind.GroupVersion().String() + " " + query.String()
		r, ok := results[key]
		if !ok {
			ctx, cancel := context.WithDeadline(ctx, deadline)
			defer cancel()
			if query.Workload {
				r.objects, r.err = o.listInWorkload(ctx, cluster, query)
			} else {
				r.objects, r.err = o.listInManagement(ctx, query)
			}
			results[key] = r
		}
		return r.objects, r.err
	}
}

func (o *Objects) listInManagement(ctx context.Context, query decision.Query) ([]map[string]any, error) {
	mapping, err := o.Client.RESTMapper().RESTMapping(query.Kind.GroupKind(), query.Kind.Version)
	if err != nil {
		return nil, stable(ctx, err)
	}
	objects, err := list(ctx, o.Dynamic.Resource(mapping.Resource), mapping.Scope.Name() == meta.RESTScopeNameNamespace, query)
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("the policy extension has no permission to list %s: grant it in a ClusterRole labelled %s=true", mapping.Resource.GroupResource(), aggregationLabel)
	}
	return objects, stable(ctx, err)
}

// aggregationLabel adds a ClusterRole's rules to what checks may read.
const aggregationLabel = "sdk.runtime.cluster.x-k8s.io/aggregate-to-policy-checks"

func list(ctx context.Context, resource dynamic.NamespaceableResourceInterface, namespaced bool, query decision.Query) ([]map[string]any, error) {
	options := metav1.ListOptions{Limit: maxObjects + 1, LabelSelector: query.Selector.String()}
	if query.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", query.Name).String()
	}
	if !namespaced {
		query.Namespace = ""
	}
	var objects []map[string]any
	// An API server may return a short page although there are more objects.
	for {
		page, err := resource.Namespace(query.Namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			item.SetManagedFields(nil)
			objects = append(objects, item.Object)
		}
		if len(objects) > maxObjects {
			return nil, errTooMany
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return objects, nil
		}
	}
}

// stable returns an error whose text stays the same while its cause does, so that a repeated failure writes nothing.
// The text has nothing from the server, whose address a tenant may have chosen.
func stable(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errTooMany), errors.Is(err, errNotServed):
		return err
	case errors.Is(err, errTooLarge):
		return errTooLarge
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		return errNotServed
	case apierrors.IsForbidden(err):
		return errors.New("the user of the kubeconfig has no permission to list it")
	case apierrors.IsUnauthorized(err):
		return errors.New("the API server does not accept the credentials")
	}
	klog.FromContext(ctx).Error(err, "Failed to read the objects of a check")
	return errors.New("the API server gave no usable answer; the log of the policy extension has the cause")
}
