package oldcluster

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// maxValues limits a Cluster in a request. It allows about a thousand MachineDeployments.
const maxValues = 50_000

// converting lets one request be converted at a time, because a server's memory budget does not count the copies.
var converting sync.Mutex

// Is reports whether the JSON of a Cluster is at v1beta1. A caller may leave out apiVersion, so this also looks for
// fields that v1beta2 does not have.
func Is(cluster []byte) bool {
	type reference struct {
		APIVersion string `json:"apiVersion"`
	}
	var c struct {
		reference
		Spec struct {
			InfrastructureRef reference `json:"infrastructureRef"`
			ControlPlaneRef   reference `json:"controlPlaneRef"`
			Topology          struct {
				Class    string    `json:"class"`
				ClassRef *struct{} `json:"classRef"`
			} `json:"topology"`
		} `json:"spec"`
	}
	_ = jsoncodec.Unmarshal(cluster, &c, protocol.MaxRequestValues) // Whoever decodes the Cluster reports what is malformed.
	if c.APIVersion != "" || c.Spec.Topology.ClassRef != nil {
		return c.APIVersion == APIVersion
	}
	return c.Spec.Topology.Class != "" || c.Spec.InfrastructureRef.APIVersion != "" || c.Spec.ControlPlaneRef.APIVersion != ""
}

// ConvertRequest returns the JSON of a hook's request with its v1beta1 Cluster converted.
// It returns nil if the request has no such Cluster, or is malformed.
func ConvertRequest(request []byte) ([]byte, error) {
	if jsoncodec.CheckValueCount(request, protocol.MaxRequestValues) != nil {
		return nil, nil //nolint:nilerr // Whoever decodes the request reports it.
	}
	old := oldClusterOf(request)
	if old == nil {
		return nil, nil
	}
	cluster, err := convertJSON(old)
	if err != nil {
		return nil, fmt.Errorf("converting the request's v1beta1 Cluster: %w", err)
	}
	return withCluster(request, cluster), nil
}

func convertJSON(data []byte) ([]byte, error) {
	converting.Lock()
	defer converting.Unlock()
	old := &Cluster{}
	if err := jsoncodec.Unmarshal(data, old, maxValues); err != nil {
		return nil, err
	}
	cluster, err := Convert(old)
	if err != nil {
		return nil, err
	}
	return jsoncodec.Marshal(cluster)
}

// oldClusterOf returns the v1beta1 Cluster of a request, or nil if it has none or is malformed.
func oldClusterOf(request []byte) (old []byte) {
	if whole := jsoncodec.Members(request, func(name string, value []byte) {
		if strings.EqualFold(name, "cluster") && Is(value) {
			old = slices.Clone(value)
		}
	}); !whole {
		return nil
	}
	return old
}

// withCluster returns a copy of a well-formed request that has another Cluster.
func withCluster(request, cluster []byte) []byte {
	changed := append([]byte(`{"cluster":`), cluster...)
	jsoncodec.Members(request, func(name string, value []byte) {
		if !strings.EqualFold(name, "cluster") {
			changed, _ = jsoncodec.Append(append(changed, ','), name) // A string can be encoded.
			changed = append(append(changed, ':'), value...)
		}
	})
	return append(changed, '}')
}
