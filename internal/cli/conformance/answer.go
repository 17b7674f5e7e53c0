package conformance

import (
	"bytes"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli/ownhook"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// maxSchemaFindings limits the schema findings of each severity for one response.
const maxSchemaFindings = 10

// read checks one response, and returns it if it can be decoded.
func read(s scope, h hook, path string, r reply) hooks.Response {
	if r.fault != nil {
		reportFault(s, path, r)
		return nil
	}
	var fields jsondiff.Object
	if len(bytes.TrimSpace(r.Body)) == 0 {
		s.add(invalidJSON, "the answer is empty")
		return nil
	}
	if err := jsoncodec.Unmarshal(r.Body, &fields, protocol.MaxResponseValues); err != nil {
		s.add(invalidJSON, "%v: %.100s", err, r.Body)
		return nil
	}
	checkCommonFields(s, h, fields)
	fits := checkSchema(s, h, fields)

	response := h.newResponse()
	if err := jsoncodec.Unmarshal(r.Body, response, protocol.MaxResponseValues); err != nil {
		if fits {
			s.add(invalidJSON, "%v", err)
		}
		return nil
	}
	return response
}

func reportFault(s scope, path string, r reply) {
	var refusal hooks.CommonResponse
	_ = jsoncodec.Unmarshal(r.Body, &refusal, protocol.MaxResponseValues) // Most error pages are not JSON.
	switch {
	case r.Code >= http.StatusMultipleChoices && r.Code < http.StatusBadRequest:
		s.add(redirect, "%s answers HTTP %d, a redirect to %.200q", path, r.Code, r.location)
	case r.notServed():
		s.add(pathNotServed, "POST %s answers %v", path, r.fault)
	case r.Code == http.StatusInternalServerError && strings.Contains(refusal.Message, "panicked"):
		s.add(noAnswer, "%v: %s", r.fault, refusal.Message) // This SDK's server sends HTTP 500 for a panic on purpose.
	case r.Code != http.StatusOK && refusal.Status == hooks.StatusFailure:
		s.add(failureAsError, "it sends Failure as %v: %s", r.fault, refusal.Message)
	case r.Code != http.StatusOK && len(bytes.TrimSpace(r.Body)) > 0:
		s.add(noAnswer, "%v: %.100s", r.fault, bytes.TrimSpace(r.Body))
	default:
		s.add(noAnswer, "%v", r.fault)
	}
}

func (r reply) notServed() bool {
	return r.Code == http.StatusNotFound || r.Code == http.StatusMethodNotAllowed
}

// checkCommonFields checks status, message and retryAfterSeconds. It corrects fields, so that the schema check does not report the same mistakes.
func checkCommonFields(s scope, h hook, fields jsondiff.Object) {
	if fields["status"] == nil || fields["status"] == "" {
		s.add(missingStatus, "the answer has no status")
		if fields != nil {
			fields["status"] = string(hooks.StatusSuccess)
		}
	}
	if message, _ := fields["message"].(string); len(message) > protocol.MaxMessageBytes {
		s.add(longMessage, "its message is longer than the %d bytes that callers keep", protocol.MaxMessageBytes)
	}
	seconds, _ := fields["retryAfterSeconds"].(float64)
	switch {
	case !h.described.CanBlock():
		if delete(fields, "retryAfterSeconds"); seconds > 0 {
			s.add(cannotBlock, "it sends retryAfterSeconds, and %s cannot block", h.Hook)
		}
		return
	case seconds < 0:
		s.add(negativeRetry, "retryAfterSeconds is %v", seconds)
	case fields != nil && fields["retryAfterSeconds"] == nil:
		fields["retryAfterSeconds"] = 0 // A document that was derived from Go types requires it, but no caller does.
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !strings.EqualFold(name, "retryAfterSeconds") && strings.Contains(strings.ToLower(name), "retry") && !h.described.ResponseHas(name) {
			s.add(misspelledRetry, "the answer has the unknown field %.64q", name)
			delete(fields, name)
			return
		}
	}
}

// checkSchema reports whether the fields fit the schema of the hook's response, apart from unknown ones.
func checkSchema(s scope, h hook, fields jsondiff.Object) bool {
	var unknown, wrong int
	h.described.Validate(h.described.Response, fields, func(mismatch error) {
		if errors.Is(mismatch, ownhook.ErrUnknownField) {
			if unknown++; unknown <= maxSchemaFindings {
				s.add(unknownField, "the answer has the %v", mismatch)
			}
		} else if wrong++; wrong <= maxSchemaFindings {
			s.add(schemaMismatch, "%v", mismatch)
		}
	})
	return wrong == 0
}
