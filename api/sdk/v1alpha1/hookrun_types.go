package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Annotations with which a user acts on a HookRun. The value is the name of a step.
// The webhook removes the annotation, and records the authenticated user in the spec.
const (
	// ApproveAnnotation approves the step that a run waits at. It needs the verb approve on the HookPolicy.
	ApproveAnnotation = "sdk.runtime.cluster.x-k8s.io/approve"
	// RetryAnnotation allows another attempt after a step's Job has failed. It needs the verb retry on the HookPolicy.
	RetryAnnotation = "sdk.runtime.cluster.x-k8s.io/retry"
)

// HookRun records one policy for one Cluster, hook, pair of versions and Machine. The policy extension creates it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=".spec.policy"
// +kubebuilder:selectablefield:JSONPath=".spec.cluster.namespace"
// +kubebuilder:selectablefield:JSONPath=".spec.cluster.name"
// +kubebuilder:selectablefield:JSONPath=".status.phase"
// +kubebuilder:selectablefield:JSONPath=".status.slot.state"
// +kubebuilder:printcolumn:name="Policy",type=string,JSONPath=".spec.policy",priority=1
// +kubebuilder:printcolumn:name="Namespace",type=string,JSONPath=".spec.cluster.namespace"
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=".spec.cluster.name"
// +kubebuilder:printcolumn:name="Hook",type=string,JSONPath=".spec.hook"
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=".spec.toVersion"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Step",type=string,JSONPath=".status.step"
// +kubebuilder:printcolumn:name="Approver",type=string,JSONPath=".spec.approvals[0].user"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Machine",type=string,JSONPath=".spec.machine.name",priority=1
// +kubebuilder:printcolumn:name="Slot",type=string,JSONPath=".status.slot.state",priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.message",priority=1
type HookRun struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +required
	Spec HookRunSpec `json:"spec"`
	// +optional
	Status HookRunStatus `json:"status,omitzero"`
}

// HookRunList is a list of HookRuns.
//
// +kubebuilder:object:root=true
type HookRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []HookRun `json:"items"`
}

// HookRunSpec says what a run is about, and what users have decided. It cannot be edited.
type HookRunSpec struct {
	// policy is the name of the HookPolicy.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Policy string `json:"policy"`

	Operation `json:",inline"`

	// approvals has the latest approvals, newest first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Approvals []Approval `json:"approvals,omitempty"`

	// retries has the latest retries, newest first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Retries []Retry `json:"retries,omitempty"`
}

// Operation identifies what a hook is called for. It is the same in each repeated call.
type Operation struct {
	// +required
	// +kubebuilder:validation:MaxLength=64
	Hook string `json:"hook"`
	// +required
	Cluster ObjectReference `json:"cluster"`
	// machine is set for Machine hooks.
	// +optional
	Machine ObjectReference `json:"machine,omitzero"`
	// fromVersion is set for hooks that are called before an upgrade.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	FromVersion string `json:"fromVersion,omitempty"`
	// toVersion is set for hooks that are called before or after an upgrade.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	ToVersion string `json:"toVersion,omitempty"`
}

// ObjectReference identifies one object, and not a later one with the same name.
type ObjectReference struct {
	// +required
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// +required
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// +required
	UID types.UID `json:"uid"`
}

// Approval records who approved a step.
type Approval struct {
	// +required
	Step string `json:"step"`
	// stepHash identifies the step's content. The approval lapses if that changes.
	// +required
	StepHash string `json:"stepHash"`
	// +required
	User string `json:"user"`
	// +required
	Time metav1.Time `json:"time"`
}

// Retry records who allowed another attempt of a step's Job.
type Retry struct {
	// +required
	Step string `json:"step"`
	// attempt is the one that failed.
	// +required
	Attempt int32 `json:"attempt"`
	// +required
	User string `json:"user"`
	// +required
	Time metav1.Time `json:"time"`
}

// RunPhase summarizes a run.
type RunPhase string

const (
	// RunWaiting means that a step is not met, or could not be evaluated.
	RunWaiting RunPhase = "Waiting"
	// RunFailed means that a Job has failed. The run waits for a retry.
	RunFailed RunPhase = "Failed"
	// RunPassed means that every step was met in the last call.
	RunPassed RunPhase = "Passed"
	// RunWouldBlock means that a step is not met, and the policy is in Audit mode.
	RunWouldBlock RunPhase = "WouldBlock"
	// RunAbandoned means that the operation ended without this run passing. Another call resumes it.
	RunAbandoned RunPhase = "Abandoned"
)

// HookRunStatus is the progress of a run.
type HookRunStatus struct {
	// phase is Waiting, Failed, Passed, WouldBlock or Abandoned.
	// +optional
	Phase RunPhase `json:"phase,omitempty"`
	// step is the first step that is not met.
	// +optional
	Step string `json:"step,omitempty"`
	// message says what the run waits for.
	// +optional
	Message string `json:"message,omitempty"`
	// rejected is true if the change of version was denied. The run then goes on waiting until the change is applied again.
	// +optional
	Rejected bool `json:"rejected,omitempty"`
	// lastUpdateTime is when a call last changed the run, or when the run got its slot.
	// +optional
	LastUpdateTime metav1.Time `json:"lastUpdateTime,omitzero"`

	// steps has the policy's steps, in order.
	// +optional
	// +listType=atomic
	Steps []StepStatus `json:"steps,omitempty"`
	// jobs has the latest attempts of the job steps, newest first.
	// +optional
	// +listType=atomic
	Jobs []JobAttempt `json:"jobs,omitempty"`
	// slot is the run's place under a limit step.
	// +optional
	Slot Slot `json:"slot,omitzero"`

	// request is the hook's request as JSON, without its Cluster and Machine.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	Request string `json:"request,omitempty"`
}

// StepState is the result of evaluating a step.
type StepState string

// The states of a step.
const (
	StepMet        StepState = "Met"
	StepWaiting    StepState = "Waiting"
	StepFailed     StepState = "Failed"
	StepError      StepState = "Error"
	StepNotReached StepState = "NotReached"
)

// StepStatus is the state of a step after the last call.
type StepStatus struct {
	// +required
	Name string `json:"name"`
	// type is check, window, approval, limit or job.
	// +required
	Type string `json:"type"`
	// hash identifies the step's content.
	// +required
	Hash string `json:"hash"`
	// state is Met, Waiting, Failed, Error or NotReached.
	// +required
	State StepState `json:"state"`
	// +optional
	Message string `json:"message,omitempty"`
	// +required
	LastTransitionTime metav1.Time `json:"lastTransitionTime"`
	// trueSince is when the expression of a check with `for` became true.
	// +optional
	TrueSince metav1.MicroTime `json:"trueSince,omitzero"`
}

// JobState is the progress of an attempt.
type JobState string

const (
	// JobRequested means that the leader has not created the Job yet.
	JobRequested JobState = "Requested"
	// JobCreated means that the Job exists, and may still be suspended.
	JobCreated JobState = "Created"
	// JobStarted means that the Job has been allowed to run.
	JobStarted JobState = "Started"
	// JobCanceling means that the Job has not run, and that the leader is about to delete it.
	JobCanceling JobState = "Canceling"
	// JobComplete means that the Job succeeded.
	JobComplete JobState = "Complete"
	// JobFailed means that the Job failed, was refused or was deleted.
	JobFailed JobState = "Failed"
	// JobCanceled means that the Job has not run, and is no longer needed or could not start for long.
	JobCanceled JobState = "Canceled"
)

// JobAttempt is one Job of a job step.
type JobAttempt struct {
	// +required
	Step string `json:"step"`
	// stepHash identifies the step's content. The result lapses if that changes.
	// +required
	StepHash string `json:"stepHash"`
	// attempt counts the Jobs of the run, from 1.
	// +required
	Attempt int32 `json:"attempt"`
	// state is Requested, Created, Started, Canceling, Complete, Failed or Canceled.
	// +required
	State JobState `json:"state"`
	// job is set once the Job exists.
	// +optional
	Job ObjectReference `json:"job,omitzero"`
	// message says why the Job failed, or why it cannot start.
	// +optional
	Message string `json:"message,omitempty"`
	// +required
	RequestTime metav1.Time `json:"requestTime"`
	// +optional
	FinishTime metav1.Time `json:"finishTime,omitzero"`
}

// SlotState is the progress of a run under a limit step.
type SlotState string

const (
	// SlotQueued means that the run waits for a slot.
	SlotQueued SlotState = "Queued"
	// SlotReserved means that the run has a slot, and the hook has not passed yet.
	SlotReserved SlotState = "Reserved"
	// SlotUpgrading means that the hook has passed, so the Cluster may be upgrading.
	SlotUpgrading SlotState = "Upgrading"
	// SlotReleased means that the run has given up its slot or its place in the queue.
	SlotReleased SlotState = "Released"
)

// Slot is a run's place under a limit step.
type Slot struct {
	// state is Queued, Reserved, Upgrading or Released.
	// +required
	State SlotState `json:"state"`
	// queueTime orders the queue.
	// +required
	QueueTime metav1.MicroTime `json:"queueTime"`
}
