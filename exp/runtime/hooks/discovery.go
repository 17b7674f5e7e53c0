package hooks

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DiscoveryRequest asks an extension which handlers it has.
// +kubebuilder:object:root=true
type DiscoveryRequest struct {
	metav1.TypeMeta `json:",inline"`

	// hooks lists every hook version that the caller knows. Stock Cluster API sends no list,
	// and rejects an extension that offers it a hook it does not know.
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

// Handler is an extension's offer to answer one hook.
type Handler struct {
	// name is a DNS-1123 label, unique in the extension. It is the last segment of the handler's path.
	// +required
	Name string `json:"name"`

	// requestHook is the hook that the handler answers.
	// +required
	RequestHook HookReference `json:"requestHook"`

	// timeoutSeconds suggests how long to wait for an answer: at most 30. Absent or 0 means 10.
	// +optional
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// failurePolicy suggests what to do when there is no usable answer. Absent means Fail.
	// +optional
	FailurePolicy FailurePolicy `json:"failurePolicy,omitempty"`
}

// HookReference names one version of a hook.
type HookReference struct {
	// apiVersion is the hook's group and version, such as hooks.runtime.cluster.x-k8s.io/v1alpha1.
	// +required
	APIVersion string `json:"apiVersion"`

	// hook is the hook's name, in any case.
	// +required
	Hook string `json:"hook"`
}
