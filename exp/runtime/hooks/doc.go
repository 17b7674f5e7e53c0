// Package hooks holds what every hook has in common, whatever its group and version:
// the request and response contracts, and the payload of Discovery.
//
// The hooks themselves are declared in the packages under api.
//
// +kubebuilder:object:generate=true
// +k8s:openapi-gen=true
package hooks
