package target

import (
	"cmp"
	"context"
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/jsondiff"
)

// Result is what came of calling one handler.
type Result = runtimeclient.Result[hooks.Response]

type caller func(context.Context, *runtimeclient.Client, hooks.Request) ([]Result, error)

// callers has the newest version of each hook. CallEach needs its types when it is compiled.
var callers = map[string]caller{
	"BeforeClusterCreate":          each(v1alpha2.BeforeClusterCreate),
	"AfterControlPlaneInitialized": each(v1alpha2.AfterControlPlaneInitialized),
	"BeforeClusterUpgrade":         each(v1alpha2.BeforeClusterUpgrade),
	"BeforeControlPlaneUpgrade":    each(v1alpha2.BeforeControlPlaneUpgrade),
	"AfterControlPlaneUpgrade":     each(v1alpha2.AfterControlPlaneUpgrade),
	"BeforeWorkersUpgrade":         each(v1alpha2.BeforeWorkersUpgrade),
	"AfterWorkersUpgrade":          each(v1alpha2.AfterWorkersUpgrade),
	"AfterClusterUpgrade":          each(v1alpha2.AfterClusterUpgrade),
	"BeforeClusterDelete":          each(v1alpha2.BeforeClusterDelete),
	"GenerateUpgradePlan":          each(v1alpha1.GenerateUpgradePlan),
	"GeneratePatches":              each(v1alpha1.GeneratePatches),
	"ValidateTopology":             each(v1alpha1.ValidateTopology),
	"DiscoverVariables":            each(v1alpha1.DiscoverVariables),
	"CanUpdateMachine":             each(v1alpha1.CanUpdateMachine),
	"CanUpdateMachineSet":          each(v1alpha1.CanUpdateMachineSet),
	"UpdateMachine":                each(v1alpha1.UpdateMachine),
}

func each[Req hooks.Request, Resp hooks.Response](hook func(Req, Resp)) caller {
	return func(ctx context.Context, client *runtimeclient.Client, request hooks.Request) ([]Result, error) {
		typed, err := runtimeclient.CallEach(ctx, client, hook, nil, request.(Req))
		results := make([]Result, len(typed))
		for i, r := range typed {
			results[i] = Result{Handler: r.Handler, Err: r.Err, Ignored: r.Ignored, Duration: r.Duration}
			if r.Err == nil {
				results[i].Response = r.Response
			}
		}
		return results, err
	}
}

// Call sends a request at the newest version of its hook to handlers. Their own errors are in the results.
func (t *Target) Call(ctx context.Context, hook string, handlers []runtimeregistry.Handler, request hooks.Request) ([]Result, error) {
	extension := extensionconfig.Extension(t.Config, handlers)
	extension.NamespaceSelector, extension.ObjectSelector = nil, nil
	if err := t.client.Registry().Load(extension); err != nil {
		return nil, err
	}
	results, err := callers[hook](quiet(ctx), t.client, t.WithSettings(request))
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
			return nil, fmt.Errorf("asking for the sample's variables: %w\nPass --cluster or --request to do without", result.Err)
		}
		hookrequest.AddExamples(cluster, result.Response.(*v1alpha1.DiscoverVariablesResponse).Variables)
	}
	return cluster, nil
}

// Payload returns the fields of a response beyond those that all hooks share.
func Payload(response hooks.Response) (jsondiff.Object, error) {
	value, err := jsondiff.Of(response)
	fields, _ := value.(jsondiff.Object)
	for _, name := range []string{"apiVersion", "kind", "status", "message", "retryAfterSeconds", "reason", "warnings"} {
		delete(fields, name)
	}
	return fields, err
}
