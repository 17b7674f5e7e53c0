package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-runtime/runtime-sdk/api/v1beta2"
)

// ExtensionConfig registers a Runtime Extension, whose handlers are then discovered and called.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=extensionconfigs,shortName=ext,scope=Cluster,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Discovered",type="string",JSONPath=".status.conditions[?(@.type=='Discovered')].status"
// +kubebuilder:printcolumn:name="Endpoint",type="string",JSONPath=".status.endpoint"
// +kubebuilder:printcolumn:name="Reason",type="string",JSONPath=".status.conditions[?(@.type=='Discovered')].reason",priority=1
// +kubebuilder:printcolumn:name="Age",type="date",JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="metadata.name must be a DNS-1123 label: at most 63 lower-case letters, digits and dashes"
type ExtensionConfig struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec defines how to reach the extension and which objects it is called for.
	// +required
	Spec v1beta2.ExtensionConfigSpec `json:"spec"`

	// status is the result of discovering the extension's handlers.
	// +optional
	Status v1beta2.ExtensionConfigStatus `json:"status,omitzero"`
}

// ExtensionConfigList is a list of ExtensionConfigs.
// +kubebuilder:object:root=true
type ExtensionConfigList struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ExtensionConfig `json:"items"`
}
