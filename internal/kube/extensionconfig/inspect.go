package extensionconfig

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

// IsAwaited reports whether calls wait for the extension until it is discovered. They do not if it is paused or optional.
func IsAwaited(config *runtimev1.ExtensionConfig) bool {
	_, paused := config.Annotations[clusterv1.PausedAnnotation]
	return !paused && config.Annotations[runtimev1.OptionalAnnotation] != "true"
}

// DeprecationNotices returns one line for each handler that uses a deprecated hook.
func DeprecationNotices(catalog *runtimecatalog.Catalog, handlers []runtimeregistry.Handler) []string {
	var notices []string
	for _, h := range handlers {
		if d, ok := catalog.Find(h.Hook); ok && d.Meta.Deprecation != nil {
			notices = append(notices, fmt.Sprintf("handler %s: %s", h.Name, d.DeprecationNotice()))
		}
	}
	return notices
}

// CASecret returns the Secret that the config wants its CA from, or nil if there is none.
func CASecret(config *runtimev1.ExtensionConfig) (*types.NamespacedName, error) {
	value, ok := config.Annotations[runtimev1.InjectCAFromSecretAnnotation]
	if !ok {
		return nil, nil
	}
	namespace, name, _ := strings.Cut(value, "/")
	if len(validation.IsDNS1123Label(namespace)) > 0 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, fmt.Errorf("the annotation %s is %.100q, and must be <namespace>/<name> of a Secret", runtimev1.InjectCAFromSecretAnnotation, value)
	}
	return &types.NamespacedName{Namespace: namespace, Name: name}, nil
}
