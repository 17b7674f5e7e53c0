// Package v1beta2 contains the storage version of ExtensionConfig.
//
// +kubebuilder:object:generate=true
// +groupName=runtime.cluster.x-k8s.io
package v1beta2
