package client

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// excerptBytes of an error page show what it is, without filling a condition.
const excerptBytes = 200

var (
	errEmpty         = errors.New("the answer is empty")
	errNoStatus      = errors.New("the answer has no status")
	errRepeatedField = errors.New("it has a field more than once")
)

// decode fills response from an answer. Its error is nil, a *FailureError or a *CallError.
func decode(handler string, answer transport.Answer, fault *transport.Fault, response hooks.Response) error {
	if fault == nil {
		failure, err := decodeBody(handler, answer.Body, response)
		if failure != nil {
			return failure
		}
		if err == nil {
			return nil
		}
		// Only the text is kept, because backoff stores the error and a decoder's error can refer to the whole body.
		fault = transport.NewFault(transport.BadAnswer, errors.New(safetext.Cut(err.Error(), protocol.MaxMessageBytes)))
	}

	callErr := &CallError{Handler: handler, StatusCode: answer.Code, Err: fault}
	if answer.Code == http.StatusOK {
		if failure := searchMalformed(answer.Body, canBlock(response)).failure(handler, fault); failure != nil {
			return failure
		}
	} else if excerpt := bytes.TrimSpace(answer.Body); len(excerpt) > 0 {
		callErr.Err = fmt.Errorf("%w: %s", fault, safetext.Clean(string(excerpt), excerptBytes))
	}
	return callErr
}

// decodeBody returns a failure if the handler refused, and an error if the body is not a valid answer.
func decodeBody(handler string, body []byte, response hooks.Response) (*FailureError, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, errEmpty
	}
	err := jsoncodec.UnmarshalUnique(body, response, protocol.MaxResponseValues)
	repeated := errors.Is(err, jsoncodec.ErrRepeatedName)
	if repeated {
		reset(response, "")
		err = jsoncodec.Unmarshal(body, response, protocol.MaxResponseValues)
	}
	if err != nil {
		return nil, err
	}
	if failure, err := checkResponse(handler, response); failure != nil || err != nil {
		return failure, err
	}
	// The decoder keeps the last value of a field. That must not turn an earlier block or failure into a pass.
	if repeated && retryAfterSeconds(response) == 0 {
		return readFields(body, canBlock(response)).failure(handler, errRepeatedField), nil
	}
	return nil, nil
}

// checkResponse limits the text in a decoded response. It returns a failure or an error unless the response is a pass or a block.
func checkResponse(handler string, response hooks.Response) (*FailureError, error) {
	common := response.GetCommonResponse()
	common.Message = safetext.Clean(common.Message, protocol.MaxMessageBytes)
	if meta, ok := response.GetObjectKind().(*metav1.TypeMeta); ok {
		meta.Kind, meta.APIVersion = safetext.Cut(meta.Kind, protocol.MaxMessageBytes), safetext.Cut(meta.APIVersion, protocol.MaxMessageBytes)
	}
	var details hooks.CommonDetails
	if detailed, ok := response.(hooks.DetailedResponse); ok {
		details = cleanDetails(*detailed.GetCommonDetails())
		*detailed.GetCommonDetails() = details
	}
	fields := fragments{CommonResponse: *common}
	if seconds := retryAfterSeconds(response); seconds < 0 {
		fields.wait = strconv.Itoa(int(seconds))
	}
	if failure := fields.failure(handler, nil); failure != nil {
		failure.Reason, failure.Warnings = details.Reason, details.Warnings
		return failure, nil
	}
	if common.Status == "" {
		return nil, errNoStatus
	}
	return nil, nil
}

func canBlock(response hooks.Response) bool {
	_, ok := response.(hooks.RetryResponse)
	return ok
}

func retryAfterSeconds(response hooks.Response) int32 {
	if retry, ok := response.(hooks.RetryResponse); ok {
		return retry.GetCommonRetryResponse().RetryAfterSeconds
	}
	return 0
}

func cleanDetails(details hooks.CommonDetails) hooks.CommonDetails {
	details.Reason = safetext.Clean(details.Reason, protocol.MaxReasonBytes)
	details.Warnings = slices.Clone(details.Warnings[:min(len(details.Warnings), protocol.MaxWarnings)])
	for i, warning := range details.Warnings {
		details.Warnings[i] = safetext.Clean(warning, protocol.MaxMessageBytes)
	}
	return details
}

// failure returns nil if nothing in the fields stops the operation. defect is why the answer is not valid.
func (f fragments) failure(handler string, defect error) *FailureError {
	var problem string
	switch {
	case f.failureInText:
		problem = fmt.Sprintf("the answer says Failure, but is not valid: %v", defect)
	case f.Status == hooks.StatusFailure:
	case !isSuccessOrEmpty(f.Status):
		problem = fmt.Sprintf("the status is %.64q, neither Success nor Failure", f.Status)
	case strings.HasPrefix(f.wait, "-"):
		problem = fmt.Sprintf("retryAfterSeconds is %.32s, below zero", f.wait)
	case f.wait != "":
		problem = fmt.Sprintf("the answer asks to wait (retryAfterSeconds %.32s), but is not valid: %v", f.wait, defect)
	default:
		return nil
	}
	if problem != "" && f.Message != "" {
		problem += ": "
	}
	return &FailureError{Handler: handler, Message: safetext.Clean(problem+safetext.Cut(f.Message, protocol.MaxMessageBytes), protocol.MaxMessageBytes)}
}

func isSuccessOrEmpty(status hooks.Status) bool { return status == "" || status == hooks.StatusSuccess }
