package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// GeneratePatchesRequest is the request of the GeneratePatches hook.
// +kubebuilder:object:root=true
type GeneratePatchesRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// variables apply to every item.
	// +optional
	// +listType=atomic
	Variables []Variable `json:"variables,omitempty"`

	// items are the templates to patch.
	// +required
	// +listType=atomic
	Items []GeneratePatchesRequestItem `json:"items"`
}

// GeneratePatchesResponse is the response of the GeneratePatches hook.
// +kubebuilder:object:root=true
type GeneratePatchesResponse struct {
	metav1.TypeMeta      `json:",inline"`
	hooks.CommonResponse `json:",inline"`

	// items are the patches. A template that needs none is left out.
	// +optional
	// +listType=atomic
	Items []GeneratePatchesResponseItem `json:"items,omitempty"`
}

// GeneratePatches computes patches for the templates of a Cluster's topology.
func GeneratePatches(*GeneratePatchesRequest, *GeneratePatchesResponse) {}

// ValidateTopologyRequest is the request of the ValidateTopology hook.
// +kubebuilder:object:root=true
type ValidateTopologyRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`

	// variables apply to every item.
	// +optional
	// +listType=atomic
	Variables []Variable `json:"variables,omitempty"`

	// items are the patched templates.
	// +required
	// +listType=atomic
	Items []ValidateTopologyRequestItem `json:"items"`
}

// ValidateTopologyResponse is the response of the ValidateTopology hook.
// +kubebuilder:object:root=true
type ValidateTopologyResponse struct {
	metav1.TypeMeta      `json:",inline"`
	hooks.CommonResponse `json:",inline"`
}

// ValidateTopology checks the templates of a Cluster's topology once all patches are applied.
func ValidateTopology(*ValidateTopologyRequest, *ValidateTopologyResponse) {}

// DiscoverVariablesRequest is the request of the DiscoverVariables hook.
// +kubebuilder:object:root=true
type DiscoverVariablesRequest struct {
	metav1.TypeMeta     `json:",inline"`
	hooks.CommonRequest `json:",inline"`
}

// DiscoverVariablesResponse is the response of the DiscoverVariables hook.
// +kubebuilder:object:root=true
type DiscoverVariablesResponse struct {
	metav1.TypeMeta      `json:",inline"`
	hooks.CommonResponse `json:",inline"`

	// variables are the variable definitions.
	// +optional
	// +listType=atomic
	Variables []clusterv1.ClusterClassVariable `json:"variables,omitempty"`
}

// DiscoverVariables lists the variables that an extension's patches read.
func DiscoverVariables(*DiscoverVariablesRequest, *DiscoverVariablesResponse) {}

// GeneratePatchesRequestItem is a template to patch.
type GeneratePatchesRequestItem struct {
	// uid identifies this item in the response. It has no meaning outside this call.
	// +required
	UID types.UID `json:"uid"`

	// holderReference says where the template is used.
	// +required
	HolderReference HolderReference `json:"holderReference"`

	// object is the template.
	// +required
	Object runtime.RawExtension `json:"object"`

	// variables override the request's variables. The variable named builtin is merged instead.
	// +optional
	// +listType=atomic
	Variables []Variable `json:"variables,omitempty"`
}

// GeneratePatchesResponseItem is the patch for one template.
type GeneratePatchesResponseItem struct {
	// uid is the uid of the request item that this patch applies to.
	// +required
	UID types.UID `json:"uid"`

	// patchType is the format of patch.
	// +required
	PatchType PatchType `json:"patchType"`

	// patch is a JSON document. It is base64-encoded in the response.
	// +required
	Patch []byte `json:"patch"`
}

// ValidateTopologyRequestItem is a template to check.
type ValidateTopologyRequestItem struct {
	// holderReference says where the template is used.
	// +required
	HolderReference HolderReference `json:"holderReference"`

	// object is the template.
	// +required
	Object runtime.RawExtension `json:"object"`

	// variables override the request's variables. The variable named builtin is merged instead.
	// +optional
	// +listType=atomic
	Variables []Variable `json:"variables,omitempty"`
}

// Variable is a named value from the Cluster's topology.
type Variable struct {
	// name is the variable's name. The one named builtin describes the Cluster itself.
	// +required
	Name string `json:"name"`

	// value is any JSON value. That of builtin has the schema v1alpha1.Builtins.
	// +required
	Value apiextensionsv1.JSON `json:"value"`
}

// HolderReference points at the field that refers to a template.
type HolderReference struct {
	// apiVersion is the API version of the object that refers to the template.
	// +required
	APIVersion string `json:"apiVersion"`

	// kind is the kind of the object that refers to the template.
	// +required
	Kind string `json:"kind"`

	// namespace is the namespace of the object that refers to the template.
	// +required
	Namespace string `json:"namespace"`

	// name is the name of the object that refers to the template.
	// +required
	Name string `json:"name"`

	// fieldPath is the field that contains the reference, such as spec.controlPlaneRef.
	// +required
	FieldPath string `json:"fieldPath"`
}

// PatchType is the format of a patch.
// +enum
type PatchType string

const (
	// JSONPatchType is a list of operations (RFC 6902).
	JSONPatchType PatchType = "JSONPatch"
	// JSONMergePatchType is a partial document (RFC 7386).
	JSONMergePatchType PatchType = "JSONMergePatch"
)

func init() {
	catalogBuilder.RegisterHook(GeneratePatches, &runtimecatalog.HookMeta{
		Tags:    []string{"Topology Mutation Hooks"},
		Summary: "Computes patches for the templates of a Cluster's topology.",
		Description: "It is called on every reconcile of the topology. Equal requests must give equal patches: a changed " +
			"patch replaces Machines.",
	})
	catalogBuilder.RegisterHook(ValidateTopology, &runtimecatalog.HookMeta{
		Tags:        []string{"Topology Mutation Hooks"},
		Summary:     "Checks the templates of a Cluster's topology once all patches are applied.",
		Description: "If a handler returns Failure, the topology is not applied.",
	})
	catalogBuilder.RegisterHook(DiscoverVariables, &runtimecatalog.HookMeta{
		Tags:    []string{"Topology Mutation Hooks"},
		Summary: "Lists the variables that an extension's patches read.",
		Description: "The definitions are added to those of the ClusterClass, and the values in each Cluster are validated against " +
			"them.",
	})
}
