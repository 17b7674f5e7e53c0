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

	// spec says where the extension is and what it is called for.
	// +required
	Spec ExtensionConfigSpec `json:"spec"`

	// status says what discovery found.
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

// ExtensionConfigSpec says where an extension is and what it is called for.
type ExtensionConfigSpec struct {
	// clientConfig says how to reach the extension.
	// +required
	ClientConfig ClientConfig `json:"clientConfig"`

	// namespaceSelector limits calls to objects in matching namespaces. Empty matches all.
	// +optional
	// +kubebuilder:default={}
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, has(e.values) && size(e.values) > 0 ? e.operator in ['In', 'NotIn'] : e.operator in ['Exists', 'DoesNotExist'])",message="each of matchExpressions needs the operator In or NotIn with values, or Exists or DoesNotExist without"
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// objectSelector limits calls to objects with matching labels. Empty matches all.
	// Whoever can edit an object's labels can use them to avoid the extension.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, has(e.values) && size(e.values) > 0 ? e.operator in ['In', 'NotIn'] : e.operator in ['Exists', 'DoesNotExist'])",message="each of matchExpressions needs the operator In or NotIn with values, or Exists or DoesNotExist without"
	ObjectSelector *metav1.LabelSelector `json:"objectSelector,omitempty"`

	// settings are sent with every request. A caller's own settings win over them.
	// +optional
	Settings map[string]string `json:"settings,omitempty"`

	// handlerOverrides replace the timeouts and failure policies that the extension suggests.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=512
	HandlerOverrides []HandlerOverride `json:"handlerOverrides,omitempty"`
}

// ClientConfig says how to reach an extension.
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

	// caBundle is the PEM that the extension's certificate is verified against. Empty means the system's roots.
	// +optional
	// +kubebuilder:validation:MaxLength=51200
	CABundle []byte `json:"caBundle,omitempty"`
}

// ServiceReference points at a Service, which is reached at <name>.<namespace>.svc.
type ServiceReference struct {
	// namespace is that of the Service.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`

	// name is that of the Service.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// path is put before the path of every hook.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Path string `json:"path,omitempty"`

	// port is that of the Service.
	// +optional
	// +kubebuilder:default=443
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port *int32 `json:"port,omitempty"`
}

// HandlerOverride is the operator's word on one handler.
type HandlerOverride struct {
	// name is the handler's, with or without the suffix .<ExtensionConfig name>.
	// +required
	// +kubebuilder:validation:MaxLength=127
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)?$`
	Name string `json:"name"`

	// timeoutSeconds is how long to wait for an answer.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=30
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// failurePolicy says what to do when there is no usable answer.
	// +optional
	// +kubebuilder:validation:Enum=Fail;Ignore
	FailurePolicy hooks.FailurePolicy `json:"failurePolicy,omitempty"`
}

// ExtensionConfigStatus says what discovery found.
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

	// handlers are those of the last discovery that worked, as the extension suggested them.
	// spec.handlerOverrides applies on top.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=512
	Handlers []ExtensionHandler `json:"handlers,omitempty"`

	// deprecated is accepted so that a v1beta2 export from stock Cluster API applies. It is never read.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Deprecated *runtime.RawExtension `json:"deprecated,omitempty"`

	// v1beta2 is accepted so that a v1alpha1 export from stock Cluster API applies. It is never read.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	V1Beta2 *runtime.RawExtension `json:"v1beta2,omitempty"`
}

// ExtensionHandler is a discovered handler.
type ExtensionHandler struct {
	// name is <handler>.<ExtensionConfig name>.
	// +required
	Name string `json:"name"`

	// requestHook is the hook that the handler answers.
	// +required
	RequestHook hooks.HookReference `json:"requestHook"`

	// timeoutSeconds is how long to wait for an answer.
	// +optional
	// +kubebuilder:default=10
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=30
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// failurePolicy says what to do when there is no usable answer.
	// +optional
	// +kubebuilder:default=Fail
	// +kubebuilder:validation:Enum=Fail;Ignore
	FailurePolicy hooks.FailurePolicy `json:"failurePolicy,omitempty"`
}
