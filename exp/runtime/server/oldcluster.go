package server

import (
	"reflect"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/oldrequest"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

const clusterAPIVersion = "cluster.x-k8s.io/v1beta2"

// convertOldCluster returns body with its v1beta1 Cluster converted, or nil if it has none. Such a Cluster is sent under
// the same hook version, and would be decoded with an empty class and empty references. decoded is the result of
// decoding body, which may be partial.
func convertOldCluster(hook runtimecatalog.Definition, decoded hooks.Request, body []byte) ([]byte, error) {
	if !protocol.IsUpstreamHook(hook.Group, hook.Hook) {
		return nil, nil
	}
	cluster := reflect.ValueOf(decoded).Elem().FieldByName("Cluster")
	if cluster.Kind() != reflect.Struct || cluster.FieldByName("APIVersion").String() == clusterAPIVersion {
		return nil, nil
	}
	return oldrequest.Convert(body)
}
