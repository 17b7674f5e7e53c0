package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"k8s.io/klog/v2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/safetext"
)

// ServeHTTP serves Discovery and the handlers below any path prefix, and the probes /healthz and /readyz.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	switch {
	case path == "/readyz" && s.draining.Load():
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
	case path == "/readyz" || path == "/healthz":
		_, _ = w.Write([]byte("ok\n"))
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, errors.New("hooks are called with POST"))
	case strings.HasSuffix(strings.ToLower(path), protocol.DiscoveryPath):
		s.serveDiscovery(w, r)
	default:
		h, version, ok := s.route(path)
		if !ok {
			refuse(w, http.StatusNotFound, fmt.Errorf("no handler at %s: a path ends in /<group>/<version>/<hook>/<handler>", path))
			return
		}
		s.serveHook(w, r, h, version)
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

func (s *Server) serveDiscovery(w http.ResponseWriter, r *http.Request) {
	body, ok := s.read(w, r, protocol.MaxDiscoveryBytes)
	if !ok {
		return
	}
	request := &hooks.DiscoveryRequest{}
	if len(body) > 0 { // a bare POST with curl is a fair way to ask
		if err := jsoncodec.Unmarshal(body, request, protocol.MaxRequestValues); err != nil {
			refuse(w, http.StatusBadRequest, err)
			return
		}
	}
	answer(w, s.discover(request))
}

func (s *Server) serveHook(w http.ResponseWriter, r *http.Request, h *handler, version runtimecatalog.Definition) {
	defer func() {
		if cause := recover(); cause != nil {
			klog.FromContext(r.Context()).Error(fmt.Errorf("%v", cause), "A handler panicked", "handler", h.name, "stack", string(debug.Stack()))
			refuse(w, http.StatusInternalServerError, fmt.Errorf("handler %s panicked: see the extension's log", h.name))
		}
	}()
	body, ok := s.read(w, r, protocol.MaxBodyBytes)
	if !ok {
		return
	}
	if notice := version.DeprecationNotice(); notice != "" {
		w.Header().Set("Warning", "299 - "+strconv.Quote(notice))
	}
	request := version.NewRequest().(hooks.Request)
	err := jsoncodec.Unmarshal(body, request, protocol.MaxRequestValues)
	if tooOld := checkClusterVersion(version, request, body); tooOld != nil {
		answer(w, fail(version.NewResponse(), tooOld))
		return
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, err)
		return
	}
	s.recorder.record(r.Context(), version.Hook, body)

	timeout := h.options.Timeout
	if asked, err := time.ParseDuration(r.URL.Query().Get("timeout")); err == nil && asked > 0 {
		timeout = min(asked, protocol.MaxTimeout)
	}
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	answer(w, h.call(ctx, s.options.Catalog, version, request))
}

// read returns the body, or refuses the request and returns false.
func (s *Server) read(w http.ResponseWriter, r *http.Request, limit int) ([]byte, bool) {
	// A writer that has no deadlines, as in tests, has no slow peer either.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(s.options.ReadTimeout))
	var body []byte
	var err error = &protocol.TooLargeError{Limit: limit}
	if r.ContentLength <= int64(limit) {
		body, err = protocol.ReadBody(r.Body, r.ContentLength, r.Header.Get("Content-Encoding"), limit)
	}
	if err == nil {
		_ = connection.SetReadDeadline(time.Time{})
		return body, true
	}
	code := http.StatusBadRequest
	if _, ok := errors.AsType[*protocol.TooLargeError](err); ok {
		code = http.StatusRequestEntityTooLarge
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		code, err = http.StatusRequestTimeout, fmt.Errorf("the body did not arrive within %s", s.options.ReadTimeout)
	}
	w.Header().Set("Connection", "close")
	refuse(w, code, err)
	return nil, false
}

// answer turns a response that cannot be sent into a Failure, which no failure policy skips.
func answer(w http.ResponseWriter, response hooks.Response) {
	body, err := jsoncodec.Marshal(response)
	if err == nil && len(body) > protocol.MaxBodyBytes {
		err = &protocol.TooLargeError{Limit: protocol.MaxBodyBytes}
	}
	if err != nil {
		refuse(w, http.StatusOK, fmt.Errorf("encoding the response: %w", err))
		return
	}
	write(w, http.StatusOK, body)
}

func refuse(w http.ResponseWriter, code int, cause error) {
	body, _ := jsoncodec.Marshal(hooks.CommonResponse{Status: hooks.StatusFailure, Message: safetext.Clean(cause.Error(), protocol.MaxMessageBytes)})
	write(w, code, body)
}

func write(w http.ResponseWriter, code int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(code)
	_, _ = w.Write(body) // the caller is gone, and has nobody to tell
}
