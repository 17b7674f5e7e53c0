package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// BeforeCordonRequest is the request of the BeforeCordon hook.
// +kubebuilder:object:root=true
type BeforeCordonRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// nodeName is the name of the Node.
	// +required
	NodeName string `json:"nodeName"`

	// taints are those that the Node has now.
	// +optional
	// +listType=atomic
	// +k8s:conversion-gen=false
	Taints []corev1.Taint `json:"taints,omitempty"`
}

// BeforeCordonResponse is the response of the BeforeCordon hook.
// +kubebuilder:object:root=true
type BeforeCordonResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
	// +k8s:conversion-gen=false
	hooks.CommonDetails `json:",inline"`
}

// BeforeCordon is called before a Node is cordoned for maintenance.
func BeforeCordon(*BeforeCordonRequest, *BeforeCordonResponse) {}

func init() {
	catalogBuilder.RegisterHook(BeforeCordon, &runtimecatalog.HookMeta{
		Tags:        []string{"Maintenance Hooks"},
		Summary:     "Called before a Node is cordoned for maintenance.",
		Description: "Blocking keeps the Node schedulable, for example until there is spare capacity.",
	})
}
