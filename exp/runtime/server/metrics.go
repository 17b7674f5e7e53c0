package server

import (
	"time"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// Metrics records the requests that a Server answers. Package servermetrics implements it for Prometheus.
// This interface will not get more methods.
type Metrics interface {
	// ObserveRequest is called once for each request except the health probes, just before the response is written.
	// It is called concurrently, and must not block.
	ObserveRequest(RequestInfo)
}

// RequestInfo describes an answered request. A caller cannot choose its names, so they are safe as metric labels.
type RequestInfo struct {
	// Hook is the hook at the caller's version. It is empty if the request matched no handler.
	Hook runtimecatalog.GroupVersionHook
	// Handler is the name of the handler. It is empty for Discovery, and if the request matched no handler.
	Handler string
	Result  Result
	// Duration includes the time that the request waited for memory.
	Duration time.Duration
}

// Result says how a request was answered. Later releases may add values.
type Result string

const (
	// ResultSuccess means that the handler let the operation go on.
	ResultSuccess Result = "Success"
	// ResultBlocked means that the handler set retryAfterSeconds.
	ResultBlocked Result = "Blocked"
	// ResultFailure means that the caller got Failure, usually because the handler returned an error.
	ResultFailure Result = "Failure"
	// ResultOverloaded means that the caller got Failure because of Options.MaxRequestMemory.
	ResultOverloaded Result = "Overloaded"
	// ResultInvalid means that the request was refused with an HTTP status in the 400s.
	ResultInvalid Result = "Invalid"
	// ResultPanic means that the handler panicked, and the caller got HTTP 500.
	ResultPanic Result = "Panic"
)

func resultOf(response hooks.Response) Result {
	retry, canBlock := response.(hooks.RetryResponse)
	switch {
	case response.GetCommonResponse().Status != hooks.StatusSuccess:
		return ResultFailure
	case canBlock && retry.GetCommonRetryResponse().RetryAfterSeconds > 0:
		return ResultBlocked
	case canBlock && retry.GetCommonRetryResponse().RetryAfterSeconds < 0:
		return ResultFailure
	}
	return ResultSuccess
}
