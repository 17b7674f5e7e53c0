package mockext

import (
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"
	"time"
)

// Record says how much of each call an Extension keeps.
type Record int

const (
	// RecordAll keeps every call with its body.
	RecordAll Record = iota
	// RecordWithoutBodies keeps every call, but not its body.
	RecordWithoutBodies
	// RecordCounts keeps only what Count and Total return, so memory does not grow during a benchmark.
	RecordCounts
)

// Call is a request that an Extension received.
type Call struct {
	// URI is Path with the query.
	Path, URI, Handler string
	// Namespace and Cluster name the request's Cluster. They are empty if the hook has none.
	Namespace, Cluster string
	Body               []byte
	Received           time.Time
}

func readCall(r *http.Request) Call {
	call := Call{Path: r.URL.Path, URI: r.RequestURI, Handler: path.Base(r.URL.Path), Received: time.Now()}
	call.Body, _ = io.ReadAll(r.Body) // a request that was cut off still counts
	var request struct {
		Cluster struct {
			Metadata struct{ Namespace, Name string }
		}
	}
	_ = json.Unmarshal(call.Body, &request) // not every request has a Cluster
	call.Namespace, call.Cluster = request.Cluster.Metadata.Namespace, request.Cluster.Metadata.Name
	return call
}

// add records a call. The caller holds the lock.
func (e *Extension) add(call Call) {
	e.counts[call.Handler]++
	if e.record != RecordAll {
		call.Body = nil
	}
	if e.record != RecordCounts {
		e.calls = append(e.calls, call)
	}
}

// Count returns how many calls a handler has received.
func (e *Extension) Count(handler string) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.counts[handler]
}

// Total returns how many calls the mock has received, including discovery.
func (e *Extension) Total() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	total := 0
	for _, count := range e.counts {
		total += count
	}
	return total
}

// AllCalls returns every call in the order of arrival.
func (e *Extension) AllCalls() []Call {
	if e.record == RecordCounts {
		// An empty list would let an assertion such as BeEmpty pass by mistake.
		e.t.Error("the mock extension was started with RecordCounts, so it has no calls to return")
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.calls)
}

// Calls returns the calls to a handler.
func (e *Extension) Calls(handler string) []Call {
	return slices.DeleteFunc(e.AllCalls(), func(c Call) bool { return c.Handler != handler })
}

// CallsFor returns the calls to a handler for one Cluster, given as name or as namespace/name.
func (e *Extension) CallsFor(handler, cluster string) []Call {
	return slices.DeleteFunc(e.Calls(handler), func(c Call) bool { return c.Cluster != cluster && c.Namespace+"/"+c.Cluster != cluster })
}

// URIs returns the path and query of every call.
func (e *Extension) URIs() []string {
	var uris []string
	for _, call := range e.AllCalls() {
		uris = append(uris, call.URI)
	}
	return uris
}

// Bodies returns the body of every call.
func (e *Extension) Bodies() []string {
	var bodies []string
	for _, call := range e.AllCalls() {
		bodies = append(bodies, string(call.Body))
	}
	return bodies
}
