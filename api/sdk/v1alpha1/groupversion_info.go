package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies the types of this package.
var GroupVersion = schema.GroupVersion{Group: "sdk.runtime.cluster.x-k8s.io", Version: "v1alpha1"}

// AddToScheme adds the types of this package to a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &HookPolicy{}, &HookPolicyList{}, &HookRun{}, &HookRunList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
