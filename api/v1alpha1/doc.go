// Package v1alpha1 contains the older version of ExtensionConfig. It has the same schema as v1beta2.
//
// +kubebuilder:object:generate=true
// +groupName=runtime.cluster.x-k8s.io
package v1alpha1
