// Package v1alpha2 declares the nine lifecycle hooks with an operationID in each request, and a reason
// and warnings in each response.
//
// A handler written for this version also serves callers that use v1alpha1, such as upstream Cluster API. The
// operationID is then derived from the Cluster's UID, the hook and the Kubernetes versions, and the response
// has no reason or warnings. A program that calls at this version sets the operationID itself.
//
// +kubebuilder:object:generate=true
// +k8s:openapi-gen=true
// +k8s:conversion-gen=github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1
package v1alpha2
