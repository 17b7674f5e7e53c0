// Package v1alpha1 serves ExtensionConfig to older manifests. Its schema is that of v1beta2.
//
// +kubebuilder:object:generate=true
// +groupName=runtime.cluster.x-k8s.io
package v1alpha1
