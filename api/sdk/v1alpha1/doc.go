// Package v1alpha1 contains HookPolicy, which gates lifecycle hooks without an extension of your own,
// and HookRun, which records what a policy did for one operation.
//
// +kubebuilder:object:generate=true
// +groupName=sdk.runtime.cluster.x-k8s.io
package v1alpha1
