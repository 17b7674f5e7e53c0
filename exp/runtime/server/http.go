package server

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// exchange is one HTTP request that is being answered.
type exchange struct {
	w       http.ResponseWriter
	r       *http.Request
	logger  logr.Logger
	metrics Metrics
	// hook and handler are empty if the request matched no handler.
	hook    runtimecatalog.GroupVersionHook
	handler string

	arrived time.Time
	// timeout is how long the caller waits.
	timeout time.Duration
	// delayed is true if the request had to wait for memory.
	delayed bool
	// oldBody is the body of a request with a v1beta1 Cluster, if the handler reads that version.
	oldBody []byte
}

// ServeHTTP serves Discovery and the handlers below any path prefix, and the probes /healthz and /readyz.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e := &exchange{w: w, r: r, logger: klog.FromContext(r.Context()), metrics: s.options.Metrics, arrived: time.Now()}
	defer s.memory.finish(e)
	switch path := r.URL.Path; {
	case path == "/readyz" && s.draining.Load():
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
	case path == "/readyz" || path == "/healthz":
		_, _ = w.Write([]byte("ok\n"))
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		e.send(invalid(http.StatusMethodNotAllowed, errors.New("hooks are called with POST")))
	case strings.HasSuffix(strings.ToLower(path), protocol.DiscoveryPath):
		s.serveDiscovery(e)
	default:
		h, version, ok := s.route(path)
		if !ok {
			e.send(invalid(http.StatusNotFound, fmt.Errorf("no handler at %s: a path ends in /<group>/<version>/<hook>/<handler>", path)))
			return
		}
		s.serveHook(e, h, version)
	}
}

func (s *Server) route(path string) (*handler, runtimecatalog.Definition, bool) {
	var segments [4]string
	for i := len(segments) - 1; i >= 0; i-- {
		slash := strings.LastIndexByte(path, '/')
		path, segments[i] = path[:max(slash, 0)], path[slash+1:]
	}
	group, version, hook, name := segments[0], segments[1], segments[2], segments[3]

	s.mu.RLock()
	h := s.handlers[name]
	s.mu.RUnlock()
	if h == nil || h.hook.Group != group || !strings.EqualFold(h.hook.Hook, hook) {
		return nil, runtimecatalog.Definition{}, false
	}
	definition, ok := h.at(version)
	return h, definition, ok
}

func (s *Server) serveDiscovery(e *exchange) {
	e.hook = runtimecatalog.GroupVersionHook{Group: hooks.Group, Version: protocol.UpstreamVersion, Hook: protocol.DiscoveryHook}
	e.timeout = callerTimeout(e.r, protocol.DefaultTimeout)
	e.logger = e.logger.WithValues("hook", e.hook.Hook)

	request := &hooks.DiscoveryRequest{}
	release, ok := s.receive(e, request, protocol.MaxDiscoveryBytes, func(body []byte, err error) *reply {
		// An empty body is accepted, so that a plain POST with curl works.
		if err != nil && len(body) > 0 {
			return invalid(http.StatusBadRequest, err)
		}
		return nil
	})
	if ok {
		defer release()
		e.send(e.encode(s.discover(request)))
	}
}

func (s *Server) serveHook(e *exchange, h *handler, version runtimecatalog.Definition) {
	e.hook, e.handler = version.GroupVersionHook, h.name
	e.timeout = callerTimeout(e.r, h.options.Timeout)
	e.logger = e.logger.WithValues("hook", version.Hook, "handler", h.name)
	if notice := version.DeprecationNotice(); notice != "" {
		e.w.Header().Set("Warning", "299 - "+strconv.Quote(notice))
	}
	// The types of a hook can have decoders of their own, which can panic too.
	defer e.recoverPanic(e.send)

	request := version.NewRequest().(hooks.Request)
	release, ok := s.receive(e, request, protocol.MaxBodyBytes, func(body []byte, err error) *reply {
		if converted, conversionErr := convertOldCluster(version, request, body); conversionErr != nil {
			e.logError(conversionErr, "Failed to convert a request")
			return e.encode(fail(version.NewResponse(), conversionErr))
		} else if converted != nil {
			request = version.NewRequest().(hooks.Request)
			err = jsoncodec.Unmarshal(converted, request, protocol.MaxRequestValues)
			if h.readsOldCluster {
				e.oldBody = body
			}
		}
		if err != nil {
			return invalid(http.StatusBadRequest, err)
		}
		s.recorder.record(e.r.Context(), version.Hook, body)
		return nil
	})
	if ok {
		s.respond(e, h, version, request, release)
	}
}

// callerTimeout returns the timeout in the request's query, or fallback if it has none.
func callerTimeout(r *http.Request, fallback time.Duration) time.Duration {
	if timeout, err := time.ParseDuration(r.URL.Query().Get("timeout")); err == nil && timeout > 0 {
		return min(timeout, protocol.MaxTimeout)
	}
	return fallback
}
