package client

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/safetext"
	"github.com/capi-runtime/runtime-sdk/internal/transport"
)

// excerptBytes of an error page show what it is, without filling a condition.
const excerptBytes = 200

var (
	errEmpty    = errors.New("the answer is empty")
	errNoStatus = errors.New("the answer has no status")
)

// decode fills response from an answer. Its error is nil, a *FailureError or a *CallError.
func decode(handler string, answer transport.Answer, fault *transport.Fault, response hooks.Response) error {
	if fault == nil {
		err := errEmpty
		if len(bytes.TrimSpace(answer.Body)) > 0 {
			err = jsoncodec.Unmarshal(answer.Body, response, protocol.MaxResponseValues)
		}
		if err == nil {
			if err = judge(handler, response); !errors.Is(err, errNoStatus) {
				return err
			}
			err = errNoStatus
		}
		fault = transport.NewFault(transport.BadAnswer, err)
	}

	unusable := &CallError{Handler: handler, StatusCode: answer.Code, Err: fault}
	if answer.Code == http.StatusOK {
		_, canBlock := response.(hooks.RetryResponse)
		if failure := salvageFailure(handler, answer.Body, canBlock); failure != nil {
			return failure
		}
	} else if excerpt := bytes.TrimSpace(answer.Body); len(excerpt) > 0 {
		unusable.Err = fmt.Errorf("%w: %s", fault, safetext.Clean(string(excerpt), excerptBytes))
	}
	return unusable
}

// judge bounds the text of a decoded answer, and returns an error unless it is a pass or a block.
func judge(handler string, response hooks.Response) error {
	common := response.GetCommonResponse()
	common.Message = safetext.Clean(common.Message, protocol.MaxMessageBytes)
	var details hooks.CommonDetails
	if detailed, ok := response.(hooks.DetailedResponse); ok {
		details = cleanDetails(*detailed.GetCommonDetails())
		*detailed.GetCommonDetails() = details
	}
	var negative string
	if seconds := retryAfterSeconds(response); seconds < 0 {
		negative = fmt.Sprint(seconds)
	}
	if failure := failureOf(handler, *common, negative); failure != nil {
		failure.Reason, failure.Warnings = details.Reason, details.Warnings
		return failure
	}
	if common.Status == "" {
		return fmt.Errorf("reading the answer of %s: %w", handler, errNoStatus)
	}
	return nil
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

// failureOf returns nil unless the answer is a refusal. negativeRetry is its retryAfterSeconds, if that is below zero.
func failureOf(handler string, answer hooks.CommonResponse, negativeRetry string) *FailureError {
	var wrong string
	switch {
	case answer.Status == hooks.StatusFailure:
	case !passes(answer.Status):
		wrong = fmt.Sprintf("the status is %.64q, neither Success nor Failure", answer.Status)
	case negativeRetry != "":
		wrong = fmt.Sprintf("retryAfterSeconds is %.32s, below zero", negativeRetry)
	default:
		return nil
	}
	if wrong != "" && answer.Message != "" {
		wrong += ": "
	}
	return &FailureError{Handler: handler, Message: safetext.Clean(wrong+answer.Message, protocol.MaxMessageBytes)}
}

var (
	// saysFailure finds the status behind a syntax error, as when a message was pasted into JSON with its quotes.
	saysFailure = regexp.MustCompile(`"[sS]tatus"\s*:\s*"[fF]ail`)
	// belowZero also knows the numbers that no int32 holds.
	belowZero = regexp.MustCompile(`^-[0.]*[1-9]`)
)

// salvageFailure looks for a refusal in an answer that did not decode: were it missed, Ignore would skip a closed gate.
func salvageFailure(handler string, body []byte, canBlock bool) *FailureError {
	var answer hooks.CommonResponse
	var negative string
	complete := jsoncodec.Members(body, func(name string, value []byte) {
		// A member of the wrong type is left out.
		switch {
		case strings.EqualFold(name, "status") && passes(answer.Status):
			_ = jsoncodec.Unmarshal(value, &answer.Status, 1)
		case strings.EqualFold(name, "message"):
			_ = jsoncodec.Unmarshal(value, &answer.Message, 1)
		case strings.EqualFold(name, "retryAfterSeconds") && canBlock && belowZero.Match(value):
			negative = string(value)
		}
	})
	if !complete && passes(answer.Status) && saysFailure.Match(body) {
		answer.Status = hooks.StatusFailure
	}
	return failureOf(handler, answer, negative)
}

// passes reports whether a status is no refusal.
func passes(status hooks.Status) bool { return status == "" || status == hooks.StatusSuccess }
