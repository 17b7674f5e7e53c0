package server

import (
	"errors"
	"reflect"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
)

const (
	clusterAPIVersion    = "cluster.x-k8s.io/v1beta2"
	oldClusterAPIVersion = "cluster.x-k8s.io/v1beta1"
)

var errOldCluster = errors.New("the request holds a " + oldClusterAPIVersion + " Cluster, as Cluster API sends before v1.13, " +
	"and this extension reads only v1beta2: upgrade Cluster API")

// checkClusterVersion refuses a v1beta1 Cluster. It travels under the same hook version, and decodes with
// its class and references silently empty. decoded is what came of body, if only in part.
func checkClusterVersion(hook runtimecatalog.Definition, decoded hooks.Request, body []byte) error {
	if !protocol.IsStockHook(hook.Group, hook.Hook) {
		return nil
	}
	cluster := reflect.ValueOf(decoded).Elem().FieldByName("Cluster")
	if cluster.Kind() != reflect.Struct || cluster.FieldByName("APIVersion").String() == clusterAPIVersion {
		return nil
	}
	// The Cluster may lack its apiVersion; spec.topology.class then gives it away.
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
