package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// maxLoggedErrorBytes limits a log line, because an error can quote a request.
const maxLoggedErrorBytes = 4 << 10

// respond calls the handler and sends its response. It calls release once the request is no longer in use.
func (s *Server) respond(e *exchange, h *handler, version runtimecatalog.Definition, request hooks.Request, release func()) {
	if cluster, ok := clusterOf(request); ok {
		e.logger = e.logger.WithValues("Cluster", cluster)
	}
	ctx, cancel := context.WithDeadline(logr.NewContext(e.r.Context(), e.logger), e.arrived.Add(e.timeout))
	defer cancel()
	if !e.delayed {
		defer release()
		e.send(e.encode(s.call(ctx, e, h, version, request)))
		return
	}

	// The wait for memory used some of the handler's time. If the caller timed out because of that, failurePolicy
	// Ignore would skip the handler, so the server answers in time even if the handler has not returned.
	replies := make(chan *reply, 1)
	go func() {
		defer release()
		defer e.recoverPanic(func(r *reply) { replies <- r })
		replies <- e.encode(s.call(ctx, e, h, version, request))
		<-ctx.Done() // The response counts as the request's memory until it is sent.
	}()
	select {
	case r := <-replies:
		e.send(r)
	case <-time.After(time.Until(e.replyDeadline())):
		e.send(e.overloaded(errOverloaded))
	}
}

// call runs the interceptors and the handler for a request at the caller's version, and returns the response at that version.
func (s *Server) call(ctx context.Context, e *exchange, h *handler, caller runtimecatalog.Definition, request hooks.Request) hooks.Response {
	call := Call{
		Handler: h.name, Hook: h.hook.GroupVersionHook, Header: e.r.Header,
		Request: h.hook.NewRequest().(hooks.Request), Response: h.hook.NewResponse(),
	}
	if err := s.options.Catalog.Convert(request, call.Request); err != nil {
		e.logError(err, "Failed to convert a request")
		return fail(caller.NewResponse(), err)
	}
	s.mu.RLock()
	interceptors := s.interceptors
	s.mu.RUnlock()

	common := call.Response.GetCommonResponse()
	common.Status = hooks.StatusSuccess
	if err := intercept(ctx, interceptors, call, func(ctx context.Context) error { return h.run(ctx, call, e.oldBody) }); err != nil {
		e.logError(err, "Handler returned an error")
		fail(call.Response, err)
	}
	common.Status = cmp.Or(common.Status, hooks.StatusSuccess)

	converted := caller.NewResponse()
	if err := s.options.Catalog.Convert(call.Response, converted); err != nil {
		e.logError(err, "Failed to convert a response")
		return fail(caller.NewResponse(), err)
	}
	return converted
}

func fail(response hooks.Response, err error) hooks.Response {
	*response.GetCommonResponse() = hooks.CommonResponse{Status: hooks.StatusFailure, Message: err.Error()}
	return response
}

// recoverPanic logs a panic, and passes the reply for it to send. It must be deferred.
func (e *exchange) recoverPanic(send func(*reply)) {
	if cause := recover(); cause != nil {
		e.logger.Error(fmt.Errorf("%v", cause), "A handler panicked", "stack", string(debug.Stack()))
		send(failure(ResultPanic, http.StatusInternalServerError, fmt.Errorf("handler %s panicked: see the extension's log", e.handler)))
	}
}

func (e *exchange) logError(err error, message string) {
	if text := safetext.Clean(err.Error(), maxLoggedErrorBytes); text != err.Error() {
		err = errors.New(text)
	}
	e.logger.Error(err, message)
}

// clusterOf returns the name of the request's Cluster. It uses reflection, because this package imports no hook version.
func clusterOf(request hooks.Request) (klog.ObjectRef, bool) {
	field := reflect.ValueOf(request).Elem().FieldByName("Cluster")
	if field.Kind() != reflect.Struct {
		return klog.ObjectRef{}, false
	}
	cluster, ok := field.Addr().Interface().(metav1.Object)
	if !ok {
		return klog.ObjectRef{}, false
	}
	const limit = validation.DNS1123SubdomainMaxLength
	return klog.KRef(safetext.Clean(cluster.GetNamespace(), limit), safetext.Clean(cluster.GetName(), limit)), true
}
