package mockext

import (
	"bytes"
	"io"
	"net/http"
)

// selector says which calls a rule is for. An empty field matches every call.
type selector struct{ handler, cluster string }

// rule chooses the response to a call.
type rule func(Call) http.Handler

// Offer replaces the handlers in the discovery response.
func (e *Extension) Offer(offers ...string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.offers = offers
}

// Answer sets the body that a handler replies with. An empty body means 404.
func (e *Extension) Answer(handler, body string) {
	e.AnswerWith(handler, func() string { return body })
}

// AnswerWith is Answer with a body that is computed for each call.
func (e *Extension) AnswerWith(handler string, body func() string) {
	e.ReplyWith(handler, func(Call) Reply {
		if text := body(); text != "" {
			return Reply{Body: text}
		}
		return Reply{Status: http.StatusNotFound}
	})
}

// Reply sets a handler's reply.
func (e *Extension) Reply(handler string, reply Reply) { e.ReplyFor(handler, "", reply) }

// ReplyFor sets a handler's reply for one Cluster, given as name or as namespace/name.
// It takes precedence over whatever is set for the handler as a whole.
func (e *Extension) ReplyFor(handler, cluster string, reply Reply) {
	e.set(selector{handler, cluster}, func(Call) http.Handler { return reply })
}

// ReplyWith computes a handler's reply for each call. The function may block, and may be called concurrently.
func (e *Extension) ReplyWith(handler string, reply func(Call) Reply) {
	e.set(selector{handler: handler}, func(call Call) http.Handler { return reply(call) })
}

// Handle leaves a handler's whole response to serve, for faults that a Reply cannot describe.
func (e *Extension) Handle(handler string, serve http.HandlerFunc) {
	e.set(selector{handler: handler}, func(Call) http.Handler { return serve })
}

// HandleAll is Handle for every handler that has no reply of its own, and for discovery.
func (e *Extension) HandleAll(serve http.HandlerFunc) { e.Handle("", serve) }

// Reset removes what was set for a handler, for all Clusters.
func (e *Extension) Reset(handler string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for s := range e.rules {
		if s.handler == handler {
			delete(e.rules, s)
		}
	}
}

func (e *Extension) set(s selector, r rule) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.rules[s] = r
}

// ServeHTTP records the call, then replies to it.
func (e *Extension) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call := readCall(r)
	r.Body = io.NopCloser(bytes.NewReader(call.Body))
	e.mu.Lock()
	e.add(call)
	choose := e.ruleFor(call)
	e.mu.Unlock()
	choose(call).ServeHTTP(w, r)
}

// ruleFor returns the most specific rule. The caller holds the lock.
func (e *Extension) ruleFor(call Call) rule {
	for _, handler := range []string{call.Handler, ""} {
		for _, cluster := range []string{call.Namespace + "/" + call.Cluster, call.Cluster, ""} {
			if r, ok := e.rules[selector{handler, cluster}]; ok {
				return r
			}
		}
	}
	reply := Reply{Body: Pass}
	if call.Handler == Discovery {
		reply.Body = Discovered(e.offers...)
	}
	return func(Call) http.Handler { return reply }
}
