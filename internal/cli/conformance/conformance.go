// Package conformance tests an extension in any language against the protocol, from outside.
package conformance

import (
	"context"
	"net/http"
	"strings"
	"time"

	"k8s.io/utils/clock"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/ownhook"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookdoc"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// Options sets the requests that the handlers get. The zero value sends requests for a fake Cluster.
type Options struct {
	// Subject has the user's Cluster and ClusterClass, if there are any.
	Subject hookrequest.Subject
	// Requests are used instead of the sample requests. The key is the name of a built-in hook, or else group/version/Hook.
	Requests map[string]hooks.Request
	// OwnHooks are checked like the built-in ones.
	OwnHooks ownhook.Hooks
	// Strict makes a warning fail the check.
	Strict bool
	// Clock times the calls, and tells whether the certificate expires soon. The default is the real clock.
	Clock clock.PassiveClock
}

type checker struct {
	target   *target.Target
	options  Options
	document *hookdoc.Document
	endpoint *transport.Endpoint
	report   Report

	// subject always has a Cluster, which is the fake one if isFake is true.
	subject *hookrequest.Subject
	isFake  bool
	// last is the latest HTTP response. It has the certificate and the headers, which the transport does not return.
	last *http.Response
}

// Check discovers an extension and calls each of its handlers. Problems of the extension go into the report.
// An error means that the check itself could not run.
func Check(ctx context.Context, extension *target.Target, options Options) (*Report, error) {
	document, err := builtInDocument()
	if err != nil {
		return nil, err
	}
	if options.Clock == nil {
		options.Clock = clock.RealClock{}
	}
	c := &checker{
		target: extension, options: options, subject: &options.Subject, isFake: options.Subject.Cluster == nil, document: document,
		report: Report{Endpoint: extension.Endpoint(), Handlers: []string{}, Findings: []Finding{}},
	}
	if c.isFake {
		c.subject.Cluster = hookrequest.SampleCluster()
	}
	c.endpoint = extension.Transport(func(next http.RoundTripper) http.RoundTripper { return observer{next, &c.last} })
	defer c.endpoint.Close()

	if err := c.checkHandlers(ctx, c.checkDiscovery(ctx)); err != nil {
		return nil, err
	}
	c.report.Result = c.report.result(options.Strict)
	return &c.report, ctx.Err()
}

type observer struct {
	next http.RoundTripper
	last **http.Response
}

func (o observer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := o.next.RoundTrip(request)
	*o.last = response
	return response, err
}

// reply is the outcome of one request.
type reply struct {
	transport.Answer
	fault    *transport.Fault
	location string
	duration time.Duration
}

func (c *checker) post(ctx context.Context, path string, body []byte, timeout time.Duration, limit int) reply {
	start := c.options.Clock.Now()
	answer, fault := c.endpoint.Post(ctx, path, body, timeout, limit)
	r := reply{Answer: answer, fault: fault, duration: c.options.Clock.Since(start)}
	if c.last != nil {
		r.location, _, _ = strings.Cut(c.last.Header.Get("Location"), "?") // The query may contain a credential.
	}
	return r
}
