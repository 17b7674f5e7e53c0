// Package v1beta1 renames v1alpha1's node to nodeName.
//
// +kubebuilder:object:generate=true
// +k8s:openapi-gen=true
// +k8s:conversion-gen=example.com/node-maintenance/hooks/v1
package v1beta1
