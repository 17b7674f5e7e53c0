// Package hooks contains the types that hooks of every group and version share:
// the common request and response fields, and the payload of Discovery.
//
// The hooks themselves are declared in the packages under api.
//
// +kubebuilder:object:generate=true
// +k8s:openapi-gen=true
package hooks
