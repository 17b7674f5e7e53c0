package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// BeforeCordonRequest is the request of the BeforeCordon hook.
// +kubebuilder:object:root=true
type BeforeCordonRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// node is the name of the Node.
	// +required
	Node string `json:"node"`
}

// BeforeCordonResponse is the response of the BeforeCordon hook.
// +kubebuilder:object:root=true
type BeforeCordonResponse struct {
	metav1.TypeMeta           `json:",inline"`
	hooks.CommonRetryResponse `json:",inline"`
}

// BeforeCordon is called before a Node is cordoned for maintenance.
func BeforeCordon(*BeforeCordonRequest, *BeforeCordonResponse) {}

func init() {
	catalogBuilder.RegisterHook(BeforeCordon, &runtimecatalog.HookMeta{
		Tags:        []string{"Maintenance Hooks"},
		Summary:     "Called before a Node is cordoned for maintenance.",
		Description: "Blocking keeps the Node schedulable, for example until there is spare capacity.",
		Deprecation: &runtimecatalog.Deprecation{Release: "v1.2.0", Date: "2026-09-01", Replacement: "v1"},
	})
}
