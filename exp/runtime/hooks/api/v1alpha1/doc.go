// Package v1alpha1 declares Discovery and the 16 hooks of Cluster API, in the only version that upstream Cluster API supports.
//
// +kubebuilder:object:generate=true
// +k8s:openapi-gen=true
package v1alpha1
