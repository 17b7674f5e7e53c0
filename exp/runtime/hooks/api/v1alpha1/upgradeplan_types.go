package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// GenerateUpgradePlanRequest is the request of the GenerateUpgradePlan hook.
// +kubebuilder:object:root=true
type GenerateUpgradePlanRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// cluster is the Cluster that the hook is called for, without its status.
	// +required
	Cluster clusterv1.Cluster `json:"cluster"`

	// fromControlPlaneKubernetesVersion is the control plane's current version.
	// +required
	FromControlPlaneKubernetesVersion string `json:"fromControlPlaneKubernetesVersion"`

	// fromWorkersKubernetesVersion is the lowest version among the workers, if there are any.
	// +optional
	FromWorkersKubernetesVersion string `json:"fromWorkersKubernetesVersion,omitempty"`

	// toKubernetesVersion is the version after the upgrade.
	// +required
	ToKubernetesVersion string `json:"toKubernetesVersion"`
}

// GenerateUpgradePlanResponse is the response of the GenerateUpgradePlan hook.
// +kubebuilder:object:root=true
type GenerateUpgradePlanResponse struct {
	metav1.TypeMeta      `json:",inline"`
	hooks.CommonResponse `json:",inline"`

	// controlPlaneUpgrades lists the remaining upgrade steps of the control plane.
	// +optional
	// +listType=atomic
	ControlPlaneUpgrades []UpgradeStep `json:"controlPlaneUpgrades,omitempty"`

	// workersUpgrades lists the remaining upgrade steps of the workers.
	// +optional
	// +listType=atomic
	WorkersUpgrades []UpgradeStep `json:"workersUpgrades,omitempty"`
}

// GenerateUpgradePlan computes the steps from one Kubernetes version to another.
func GenerateUpgradePlan(*GenerateUpgradePlanRequest, *GenerateUpgradePlanResponse) {}

func init() {
	catalogBuilder.RegisterHook(GenerateUpgradePlan, &runtimecatalog.HookMeta{
		Tags:        []string{"Upgrade Plan Hooks"},
		Summary:     "Computes the steps from one Kubernetes version to another.",
		Description: "A ClusterClass names the one handler to call. The last step of each list is the requested version.",
	})
}
