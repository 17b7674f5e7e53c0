package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// HookPolicy makes lifecycle hooks wait until its steps are met. Writing one amounts to creating Pods, so it is for admins.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=cluster-api
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Hooks",type=string,JSONPath=".spec.hooks"
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=".spec.mode"
// +kubebuilder:printcolumn:name="Valid",type=string,JSONPath=".status.conditions[?(@.type=='Valid')].status"
// +kubebuilder:printcolumn:name="Clusters",type=integer,JSONPath=".status.selectedClusters"
// +kubebuilder:printcolumn:name="Covered",type=string,JSONPath=".status.conditions[?(@.type=='ClustersCovered')].status"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type HookPolicy struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec HookPolicySpec `json:"spec"`
	// +optional
	Status HookPolicyStatus `json:"status,omitzero"`
}

// HookPolicyList is a list of HookPolicies.
//
// +kubebuilder:object:root=true
type HookPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []HookPolicy `json:"items"`
}

// Mode says whether a policy blocks.
// +kubebuilder:validation:Enum=Enforce;Audit
type Mode string

const (
	// ModeEnforce blocks a hook until the steps are met.
	ModeEnforce Mode = "Enforce"
	// ModeAudit records what would block. It blocks nothing, starts no Job and takes no slot.
	ModeAudit Mode = "Audit"
)

// HookPolicySpec says which calls a policy applies to, and what they wait for.
type HookPolicySpec struct {
	// hooks names lifecycle hooks or Machine hooks, such as BeforeClusterUpgrade.
	// +required
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=64
	Hooks []string `json:"hooks"`

	// namespaceSelector selects Clusters by the labels of their namespace. The default is every namespace.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// clusterSelector selects Clusters by their own labels, which their authors control. The default is every Cluster.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`

	// when is a CEL expression over request and cluster. If it is false, the policy does not apply to the call.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	When string `json:"when,omitempty"`

	// mode is Enforce, or Audit to record what would block without blocking.
	// +optional
	// +kubebuilder:default=Enforce
	Mode Mode `json:"mode,omitempty"`

	// steps are evaluated in order on every call, up to the first one that is not met.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Steps []Step `json:"steps"`
}

// Step has a name and exactly one of the other fields.
type Step struct {
	// name is a DNS label that is unique in the policy.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// check waits until a CEL expression is true.
	// +optional
	Check *CheckStep `json:"check,omitempty"`
	// window waits for a time of the week.
	// +optional
	Window *WindowStep `json:"window,omitempty"`
	// approval waits for a user who has the verb approve on this policy.
	// +optional
	Approval *ApprovalStep `json:"approval,omitempty"`
	// limit waits until few enough Clusters are upgrading under this policy. It is only for BeforeClusterUpgrade.
	// +optional
	Limit *LimitStep `json:"limit,omitempty"`
	// job runs a Job and waits until it is complete.
	// +optional
	Job *JobStep `json:"job,omitempty"`
}

// Duration is a length of time in hours, minutes and seconds, such as 168h or 1h30m.
// +kubebuilder:validation:MaxLength=32
type Duration string

// CheckStep is met while its expression is true.
type CheckStep struct {
	// objects says what to read into the variable objects.
	// +optional
	Objects *ObjectSelector `json:"objects,omitempty"`

	// expression is CEL over request, cluster and objects, with a boolean result.
	// +required
	// +kubebuilder:validation:MaxLength=4096
	Expression string `json:"expression"`

	// message explains why the step is not met.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	Message string `json:"message,omitempty"`

	// messageExpression is CEL that returns the message. If it fails, message is used.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	MessageExpression string `json:"messageExpression,omitempty"`

	// for is how long the expression must have been true, counted from when this run first found it true.
	// +optional
	For Duration `json:"for,omitempty"`
}

// Location names the cluster that a check reads from.
// +kubebuilder:validation:Enum=Management;Workload
type Location string

const (
	// LocationManagement is the cluster that stores the policy.
	LocationManagement Location = "Management"
	// LocationWorkload is the cluster that the hook is about.
	LocationWorkload Location = "Workload"
)

// ObjectSelector selects objects of one kind.
type ObjectSelector struct {
	// +required
	// +kubebuilder:validation:MaxLength=317
	APIVersion string `json:"apiVersion"`
	// +required
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// name selects by name. It cannot be combined with selector.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`
	// selector selects by labels. Without name and selector, every object is selected.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// namespace is the Cluster's namespace by default.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`
	// allNamespaces reads from every namespace.
	// +optional
	AllNamespaces bool `json:"allNamespaces,omitempty"`

	// in is Management by default, or Workload to read from the workload cluster.
	// +optional
	In Location `json:"in,omitempty"`
	// allowEmpty evaluates the expression even if no object is found. By default the step is then not met.
	// +optional
	AllowEmpty bool `json:"allowEmpty,omitempty"`
}

// WindowStep is met during a weekly period. It gates only the start of an operation.
type WindowStep struct {
	// days are the days on which the window opens, such as Saturday. The default is every day.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=7
	// +kubebuilder:validation:items:MaxLength=16
	Days []string `json:"days,omitempty"`

	// start is the local time at which it opens, as HH:MM.
	// +required
	// +kubebuilder:validation:MaxLength=16
	Start string `json:"start"`

	// duration is how long it stays open, in elapsed time. It is at most 168h.
	// +required
	Duration Duration `json:"duration"`

	// timeZone is an IANA name, such as Europe/Berlin or UTC.
	// +required
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone"`

	// except lists whole days on which the window is closed.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Except []DateRange `json:"except,omitempty"`
}

// DateRange is one or more whole days in a window's time zone.
type DateRange struct {
	// from is the first day, as YYYY-MM-DD.
	// +required
	// +kubebuilder:validation:MaxLength=32
	From string `json:"from"`
	// to is the last day. The default is from.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	To string `json:"to,omitempty"`
}

// ApprovalStep is met once the run has been approved.
type ApprovalStep struct {
	// validFor is how long an approval counts. The default is 168h.
	// +optional
	ValidFor Duration `json:"validFor,omitempty"`
}

// LimitStep is met once the Cluster has a slot.
type LimitStep struct {
	// max is how many Clusters may upgrade at once.
	// +required
	// +kubebuilder:validation:Minimum=1
	Max int32 `json:"max"`
}

// JobStep is met once its Job is complete.
type JobStep struct {
	// namespace is where the Job runs. An admin must have bound the role runtime-sdk-policy-jobs there.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`

	// kubeconfig gives the Job a copy of the workload cluster's kubeconfig, and sets KUBECONFIG.
	// +optional
	Kubeconfig bool `json:"kubeconfig,omitempty"`

	// validFor is how long a complete Job counts. The default is 24h.
	// +optional
	ValidFor Duration `json:"validFor,omitempty"`

	// template is a JobTemplateSpec of batch/v1.
	// +required
	// +kubebuilder:pruning:PreserveUnknownFields
	Template runtime.RawExtension `json:"template"`
}

// HookPolicyStatus says whether a policy has the effect that it describes.
type HookPolicyStatus struct {
	// conditions has the types Valid and ClustersCovered.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// selectedClusters is how many Clusters the selectors match.
	// +optional
	SelectedClusters *int32 `json:"selectedClusters,omitempty"`
}

// Conditions of a HookPolicy.
const (
	// ValidCondition is False if the policy cannot be compiled. It then blocks every call that it selects.
	ValidCondition = "Valid"
	// ClustersCoveredCondition is False if the policy selects Clusters for which its hooks are never called.
	ClustersCoveredCondition = "ClustersCovered"
)
