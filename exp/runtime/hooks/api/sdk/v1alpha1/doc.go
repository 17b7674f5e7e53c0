// Package v1alpha1 declares the hooks that upstream Cluster API does not have: three for Machines, and AfterClusterDelete.
//
// Only this SDK's manager calls them. An extension can serve them beside upstream's hooks, because the server does not
// offer their handlers to upstream's manager.
//
// +kubebuilder:object:generate=true
// +k8s:openapi-gen=true
package v1alpha1
