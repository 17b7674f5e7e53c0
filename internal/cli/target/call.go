package target

import (
	"cmp"
	"context"
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// Result is the result of calling one handler.
type Result = runtimeclient.Result[hooks.Response]

// Call sends a request at the newest version of its hook to handlers. The handlers' errors are in the results.
func (t *Target) Call(ctx context.Context, hook string, handlers []runtimeregistry.Handler, request hooks.Request) ([]Result, error) {
	extension := extensionconfig.Extension(t.Config, handlers)
	extension.NamespaceSelector, extension.ObjectSelector = nil, nil
	if err := t.client.Registry().Load(extension); err != nil {
		return nil, err
	}
	definition, err := hookrequest.Find(hook)
	if err != nil {
		return nil, err
	}
	results, err := runtimeclient.CallEachByDefinition(quiet(ctx), t.client, definition, nil, t.WithSettings(request))
	if ctx.Err() != nil || len(results) == 0 {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return results, nil
}

// SampleCluster returns the built-in Cluster, with an example of each variable that the extension declares.
func (t *Target) SampleCluster(ctx context.Context) (*clusterv1.Cluster, error) {
	const hook = "DiscoverVariables"
	results, err := t.Call(ctx, hook, t.Serving(hook), &v1alpha1.DiscoverVariablesRequest{})
	if err != nil {
		return nil, err
	}
	cluster := hookrequest.SampleCluster()
	for _, result := range results {
		if result.Err != nil {
			return nil, fmt.Errorf("asking for the sample's variables: %w\nPass --cluster or --request to skip this step", result.Err)
		}
		hookrequest.AddExamples(cluster, result.Response.(*v1alpha1.DiscoverVariablesResponse).Variables)
	}
	return cluster, nil
}

// Payload returns the fields of a response other than those that all hooks share.
func Payload(response hooks.Response) (jsondiff.Object, error) {
	value, err := jsondiff.Of(response)
	fields, _ := value.(jsondiff.Object)
	for _, name := range []string{"apiVersion", "kind", "status", "message", "retryAfterSeconds", "reason", "warnings"} {
		delete(fields, name)
	}
	return fields, err
}
