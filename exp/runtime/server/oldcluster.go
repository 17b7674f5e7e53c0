package server

import (
	"bytes"
	"errors"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/internal/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
)

const oldClusterAPIVersion = "cluster.x-k8s.io/v1beta1"

var errOldCluster = errors.New("the request holds a " + oldClusterAPIVersion + " Cluster, as Cluster API sends before v1.13, " +
	"and this extension reads only v1beta2: upgrade Cluster API")

// checkClusterVersion refuses a v1beta1 Cluster. It travels under the same hook version,
// and would decode with its class and references silently empty.
func checkClusterVersion(hook runtimecatalog.Definition, body []byte) error {
	// The Cluster may lack its apiVersion; spec.topology.class then gives it away.
	if !protocol.IsStockHook(hook.Group, hook.Hook) || !bytes.Contains(body, []byte(`"cluster"`)) ||
		!bytes.Contains(body, []byte(oldClusterAPIVersion)) && !bytes.Contains(body, []byte(`"class"`)) {
		return nil
	}
	var request struct {
		Cluster struct {
			APIVersion string `json:"apiVersion"`
			Spec       struct {
				Topology struct {
					Class string `json:"class"`
				} `json:"topology"`
			} `json:"spec"`
		} `json:"cluster"`
	}
	_ = jsoncodec.Unmarshal(body, &request, protocol.MaxRequestValues) // the real decoding reports what is malformed
	if request.Cluster.APIVersion == oldClusterAPIVersion || request.Cluster.Spec.Topology.Class != "" {
		return errOldCluster
	}
	return nil
}
