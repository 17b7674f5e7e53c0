package hooks

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DiscoveryRequest asks an extension which handlers it has.
// +kubebuilder:object:root=true
type DiscoveryRequest struct {
	metav1.TypeMeta `json:",inline"`

	// hooks lists every hook version that the caller knows. Upstream Cluster API sends no list,
	// and rejects the whole extension if a handler uses a hook that it does not know.
	// +optional
	// +listType=atomic
	Hooks []HookReference `json:"hooks,omitempty"`
}

// DiscoveryResponse lists the handlers of an extension.
// +kubebuilder:object:root=true
type DiscoveryResponse struct {
	metav1.TypeMeta `json:",inline"`
	CommonResponse  `json:",inline"`

	// handlers has at most 512 entries.
	// +optional
	// +listType=map
	// +listMapKey=name
	Handlers []Handler `json:"handlers,omitempty"`
}

// Handler describes one handler of an extension.
type Handler struct {
	// name is a DNS-1123 label, unique in the extension. It is the last segment of the handler's path.
	// +required
	Name string `json:"name"`

	// requestHook is the hook that the handler implements.
	// +required
	RequestHook HookReference `json:"requestHook"`

	// timeoutSeconds suggests how long to wait for a response. The maximum is 30; absent or 0 means 10.
	// +optional
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// failurePolicy suggests what happens when the handler cannot be reached or its response is invalid.
	// It defaults to Fail.
	// +optional
	FailurePolicy FailurePolicy `json:"failurePolicy,omitempty"`
}

// HookReference names one version of a hook.
type HookReference struct {
	// apiVersion is the hook's group and version, such as hooks.runtime.cluster.x-k8s.io/v1alpha1.
	// +required
	APIVersion string `json:"apiVersion"`

	// hook is the name of the hook. It is not case-sensitive.
	// +required
	Hook string `json:"hook"`
}
