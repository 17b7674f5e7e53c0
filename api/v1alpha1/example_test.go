package v1alpha1_test

import (
	"fmt"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/api/v1beta2"
)

// The two versions use the same spec and status types, so a conversion only assigns the fields.
func ExampleExtensionConfig() {
	var old v1alpha1.ExtensionConfig
	utilruntime.Must(yaml.UnmarshalStrict([]byte(`
apiVersion: runtime.cluster.x-k8s.io/v1alpha1
kind: ExtensionConfig
metadata: {name: quota}
spec: {clientConfig: {url: "https://quota.example.com"}}
`), &old))

	config := v1beta2.ExtensionConfig{ObjectMeta: old.ObjectMeta, Spec: old.Spec, Status: old.Status}
	fmt.Println(config.Name, config.Spec.ClientConfig.URL)
	// Output: quota https://quota.example.com
}
