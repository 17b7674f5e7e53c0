package v1beta2_test

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
)

// This registers the extension behind a Service, with the CA from its certificate's Secret.
func ExampleExtensionConfig() {
	config := &runtimev1.ExtensionConfig{
		TypeMeta: metav1.TypeMeta{APIVersion: runtimev1.GroupVersion.String(), Kind: "ExtensionConfig"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        "quota",
			Annotations: map[string]string{runtimev1.InjectCAFromSecretAnnotation: "quota-system/quota-tls"},
		},
		Spec: runtimev1.ExtensionConfigSpec{
			ClientConfig: runtimev1.ClientConfig{Service: &runtimev1.ServiceReference{Namespace: "quota-system", Name: "quota"}},
		},
	}
	manifest, err := yaml.Marshal(config)
	utilruntime.Must(err)
	fmt.Print(string(manifest))
	// Output:
	// apiVersion: runtime.cluster.x-k8s.io/v1beta2
	// kind: ExtensionConfig
	// metadata:
	//   annotations:
	//     runtime.cluster.x-k8s.io/inject-ca-from-secret: quota-system/quota-tls
	//   name: quota
	// spec:
	//   clientConfig:
	//     service:
	//       name: quota
	//       namespace: quota-system
}
