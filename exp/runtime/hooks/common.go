package hooks

import "k8s.io/apimachinery/pkg/runtime"

// Group is the API group of Discovery and of Cluster API's hooks.
const Group = "hooks.runtime.cluster.x-k8s.io"

// Status says whether a handler could do its work. A handler that blocks still reports Success.
// +enum
type Status string

const (
	// StatusSuccess means that the handler did its work.
	StatusSuccess Status = "Success"
	// StatusFailure means that the handler could not do its work. The call fails under any failure policy.
	StatusFailure Status = "Failure"
)

// FailurePolicy defines what happens when a handler cannot be reached or its response is invalid.
// +enum
type FailurePolicy string

const (
	// FailurePolicyFail fails the call. It is the default.
	FailurePolicyFail FailurePolicy = "Fail"
	// FailurePolicyIgnore skips the handler.
	FailurePolicyIgnore FailurePolicy = "Ignore"
)

// Request is a pointer to a struct that embeds metav1.TypeMeta and CommonRequest.
// +kubebuilder:object:generate=false
type Request interface {
	runtime.Object
	GetCommonRequest() *CommonRequest
}

// Response is a pointer to a struct that embeds metav1.TypeMeta and CommonResponse.
// +kubebuilder:object:generate=false
type Response interface {
	runtime.Object
	GetCommonResponse() *CommonResponse
}

// RetryResponse is the Response of a hook that can block: it embeds CommonRetryResponse.
// +kubebuilder:object:generate=false
type RetryResponse interface {
	Response
	GetCommonRetryResponse() *CommonRetryResponse
}

// DetailedResponse is a Response that also embeds CommonDetails.
// +kubebuilder:object:generate=false
type DetailedResponse interface {
	Response
	GetCommonDetails() *CommonDetails
}

// CommonRequest holds the fields of every request. Embed it by value, inline.
type CommonRequest struct {
	// settings are the ExtensionConfig's settings merged with the caller's. The caller's take precedence.
	// +optional
	Settings map[string]string `json:"settings,omitempty"`
}

// GetCommonRequest implements Request.
func (r *CommonRequest) GetCommonRequest() *CommonRequest { return r }

// CommonResponse holds the fields of every response. Embed it by value, inline.
type CommonResponse struct {
	// status says whether the handler could do its work. A Failure is also sent with HTTP status 200.
	// +required
	Status Status `json:"status"`

	// message is a human-readable explanation of the response. Callers keep the first 1 KiB.
	// +optional
	Message string `json:"message,omitempty"`
}

// GetCommonResponse implements Response.
func (r *CommonResponse) GetCommonResponse() *CommonResponse { return r }

// CommonRetryResponse is embedded instead of CommonResponse by a hook that can block.
type CommonRetryResponse struct {
	CommonResponse `json:",inline"`

	// retryAfterSeconds blocks the operation when positive, and says when to call again.
	// Zero lets the operation proceed. A negative value fails the call.
	// +optional
	RetryAfterSeconds int32 `json:"retryAfterSeconds"`
}

// GetCommonRetryResponse implements RetryResponse.
func (r *CommonRetryResponse) GetCommonRetryResponse() *CommonRetryResponse { return r }

// CommonDetails adds a reason and warnings to a response. Embed it by value, inline.
type CommonDetails struct {
	// reason is the cause of a block or a failure as one CamelCase word, such as QuotaExceeded.
	// +optional
	Reason string `json:"reason,omitempty"`

	// warnings are shown to the user and do not block the operation. Callers keep the first 16.
	// +optional
	// +listType=atomic
	Warnings []string `json:"warnings,omitempty"`
}

// GetCommonDetails implements DetailedResponse.
func (d *CommonDetails) GetCommonDetails() *CommonDetails { return d }
