// Package v1 is the version that the operator calls. The older ones convert to and from it.
//
// +kubebuilder:object:generate=true
// +k8s:openapi-gen=true
package v1
