// Package v1alpha1 is the first version of the hook, and deprecated.
//
// +kubebuilder:object:generate=true
// +k8s:openapi-gen=true
// +k8s:conversion-gen=example.com/node-maintenance/hooks/v1
package v1alpha1
