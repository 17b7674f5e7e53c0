package inputfile

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/kube/oldcluster"
)

// convertOldCluster returns fields, which are meant for into, with a v1beta1 Cluster converted.
// That Cluster is the object itself, or the one in a request.
func (o Object) convertOldCluster(fields map[string]any, into runtime.Object) (converted map[string]any, err error) {
	switch into.(type) {
	case *clusterv1.Cluster:
		return o.convertIfOld(fields)
	case hooks.Request:
		if cluster, ok := fields["cluster"].(map[string]any); ok {
			if fields["cluster"], err = o.convertIfOld(cluster); err != nil {
				return nil, fmt.Errorf("cluster: %w", err)
			}
		}
	}
	return fields, nil
}

func (o Object) convertIfOld(fields map[string]any) (map[string]any, error) {
	document, err := json.Marshal(fields)
	if err != nil || !oldcluster.Is(document) {
		return fields, err
	}
	old := &oldcluster.Cluster{}
	if err := o.budget.reserve(document, old); err != nil {
		return nil, err
	}
	if err := decodeStrict(document, old); err != nil {
		return nil, err
	}
	cluster, err := oldcluster.Convert(old)
	if err != nil {
		return nil, err
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(cluster)
}
