package server

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// maxMessageBytes is the most that a condition's message can hold. A message can quote a request of any size.
const maxMessageBytes = 32 << 10

// reply is an HTTP response that is ready to be sent.
type reply struct {
	result Result
	code   int
	body   []byte
}

// encode returns the reply with a response. If the response cannot be sent, the reply is a Failure, which no failure policy skips.
func (e *exchange) encode(response hooks.Response) *reply {
	common := response.GetCommonResponse()
	common.Message = safetext.Cut(common.Message, maxMessageBytes)
	body, err := jsoncodec.Marshal(response)
	if err == nil && len(body) > protocol.MaxBodyBytes {
		err = &protocol.TooLargeError{Limit: protocol.MaxBodyBytes}
	}
	if err != nil {
		e.logError(err, "Failed to encode a response")
		return failure(ResultFailure, http.StatusOK, fmt.Errorf("encoding the response: %w", err))
	}
	return &reply{result: resultOf(response), code: http.StatusOK, body: body}
}

// overloaded returns a Failure with HTTP 200. A caller would take 429 or 503 as no answer, and skip the handler
// under failurePolicy Ignore.
func (e *exchange) overloaded(cause error) *reply {
	e.logError(cause, "Refused a request")
	return failure(ResultOverloaded, http.StatusOK, cause)
}

func invalid(code int, cause error) *reply { return failure(ResultInvalid, code, cause) }

func failure(result Result, code int, cause error) *reply {
	// Encoding two strings cannot fail.
	body, _ := jsoncodec.Marshal(hooks.CommonResponse{Status: hooks.StatusFailure, Message: safetext.Clean(cause.Error(), protocol.MaxMessageBytes)})
	return &reply{result: result, code: code, body: body}
}

func (e *exchange) send(r *reply) {
	if e.metrics != nil {
		e.metrics.ObserveRequest(RequestInfo{Hook: e.hook, Handler: e.handler, Result: r.result, Duration: time.Since(e.arrived)})
	}
	e.w.Header().Set("Content-Type", "application/json")
	e.w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	e.w.WriteHeader(r.code)
	// This fails only if the caller is gone.
	_, _ = e.w.Write(r.body)
}
