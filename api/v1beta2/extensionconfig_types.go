package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// ExtensionConfig registers a Runtime Extension, whose handlers are then discovered and called.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=extensionconfigs,shortName=ext,scope=Cluster,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:metadata:labels="sdk.runtime.cluster.x-k8s.io/owned=true"
// +kubebuilder:printcolumn:name="Discovered",type="string",JSONPath=".status.conditions[?(@.type=='Discovered')].status"
// +kubebuilder:printcolumn:name="Endpoint",type="string",JSONPath=".status.endpoint"
// +kubebuilder:printcolumn:name="Reason",type="string",JSONPath=".status.conditions[?(@.type=='Discovered')].reason",priority=1
// +kubebuilder:printcolumn:name="Age",type="date",JSONPath=".metadata.creationTimestamp"
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')",message="metadata.name must be a DNS-1123 label: at most 63 lower-case letters, digits and dashes"
type ExtensionConfig struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec defines how to reach the extension and which objects it is called for.
	// +required
	Spec ExtensionConfigSpec `json:"spec"`

	// status is the result of discovering the extension's handlers.
	// +optional
	Status ExtensionConfigStatus `json:"status,omitzero"`
}

// ExtensionConfigList is a list of ExtensionConfigs.
// +kubebuilder:object:root=true
type ExtensionConfigList struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ExtensionConfig `json:"items"`
}

// ExtensionConfigSpec defines how to reach an extension and which objects it is called for.
type ExtensionConfigSpec struct {
	// clientConfig defines how to reach the extension.
	// +required
	ClientConfig ClientConfig `json:"clientConfig"`

	// namespaceSelector limits calls to objects in matching namespaces. Empty matches all.
	// +optional
	// +kubebuilder:default={}
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, has(e.values) && size(e.values) > 0 ? e.operator in ['In', 'NotIn'] : e.operator in ['Exists', 'DoesNotExist'])",message="each of matchExpressions needs the operator In or NotIn with values, or Exists or DoesNotExist without"
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// objectSelector limits calls to objects with matching labels. Empty matches all.
	// Anyone who can edit an object's labels can bypass the extension this way.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, has(e.values) && size(e.values) > 0 ? e.operator in ['In', 'NotIn'] : e.operator in ['Exists', 'DoesNotExist'])",message="each of matchExpressions needs the operator In or NotIn with values, or Exists or DoesNotExist without"
	ObjectSelector *metav1.LabelSelector `json:"objectSelector,omitempty"`

	// settings are sent with every request. If the caller sets the same key, its value takes precedence.
	// +optional
	Settings map[string]string `json:"settings,omitempty"`

	// handlerOverrides replace the timeouts and failure policies that the extension suggests.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=512
	HandlerOverrides []HandlerOverride `json:"handlerOverrides,omitempty"`
}

// ClientConfig defines how to reach an extension.
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.service)",message="exactly one of url and service must be set"
type ClientConfig struct {
	// url is the address of an extension outside the cluster: https://host[:port][/path].
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:XValidation:rule="self.startsWith('https://') && isURL(self.split('#')[0]) && url(self.split('#')[0]).getHostname() != ''",message="must be of the form https://host[:port][/path]"
	// +kubebuilder:validation:XValidation:rule="!isURL(self.split('#')[0]) || url(self.split('#')[0]).getPort() == '' || (size(url(self.split('#')[0]).getPort()) <= 5 && int(url(self.split('#')[0]).getPort()) >= 1 && int(url(self.split('#')[0]).getPort()) <= 65535)",message="the port must be between 1 and 65535"
	URL string `json:"url,omitempty"`

	// service is the Service of an extension inside the cluster.
	// +optional
	Service *ServiceReference `json:"service,omitempty"`

	// caBundle contains the PEM-encoded CA certificates that verify the extension's serving certificate.
	// If it is empty, the system's trust roots are used.
	// +optional
	// +kubebuilder:validation:MaxLength=51200
	CABundle []byte `json:"caBundle,omitempty"`
}

// ServiceReference points at a Service, which is reached at <name>.<namespace>.svc.
type ServiceReference struct {
	// namespace is the namespace of the Service.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	// name is the name of the Service.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// path is a prefix for the URL path of every hook.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Path string `json:"path,omitempty"`

	// port is the port of the Service.
	// +optional
	// +kubebuilder:default=443
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port *int32 `json:"port,omitempty"`
}

// HandlerOverride overrides one handler's timeout and failure policy.
type HandlerOverride struct {
	// name is the name of the handler, with or without the suffix .<ExtensionConfig name>.
	// +required
	// +kubebuilder:validation:MaxLength=127
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)?$`
	Name string `json:"name"`

	// timeoutSeconds is how long to wait for a response.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=30
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// failurePolicy defines what happens when the handler cannot be reached or its response is invalid.
	// +optional
	// +kubebuilder:validation:Enum=Fail;Ignore
	FailurePolicy hooks.FailurePolicy `json:"failurePolicy,omitempty"`
}

// ExtensionConfigStatus is the result of discovering an extension's handlers.
type ExtensionConfigStatus struct {
	// conditions are Discovered, HooksSupported, HooksDeprecated and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:XPreserveUnknownFields
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// endpoint is the address that is called, without credentials or query.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// handlers lists the handlers from the last successful discovery, with the timeouts and failure policies
	// that the extension suggested. It does not reflect spec.handlerOverrides.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=512
	Handlers []ExtensionHandler `json:"handlers,omitempty"`

	// deprecated is ignored. It exists so that a v1beta2 object exported from upstream Cluster API can be applied.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Deprecated *runtime.RawExtension `json:"deprecated,omitempty"`

	// v1beta2 is ignored. It exists so that a v1alpha1 object exported from upstream Cluster API can be applied.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	V1Beta2 *runtime.RawExtension `json:"v1beta2,omitempty"`
}

// ExtensionHandler is a discovered handler.
type ExtensionHandler struct {
	// name is <handler>.<ExtensionConfig name>.
	// +required
	Name string `json:"name"`

	// requestHook is the hook that the handler implements.
	// +required
	RequestHook hooks.HookReference `json:"requestHook"`

	// timeoutSeconds is how long to wait for a response.
	// +optional
	// +kubebuilder:default=10
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=30
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// failurePolicy defines what happens when the handler cannot be reached or its response is invalid.
	// +optional
	// +kubebuilder:default=Fail
	// +kubebuilder:validation:Enum=Fail;Ignore
	FailurePolicy hooks.FailurePolicy `json:"failurePolicy,omitempty"`
}
