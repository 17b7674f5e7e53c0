// Package conformance tests an extension in any language against the protocol, from outside.
package conformance

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/openapi"
	"github.com/capi-runtime/runtime-sdk/internal/hookdoc"
	"github.com/capi-runtime/runtime-sdk/internal/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/safetext"
	"github.com/capi-runtime/runtime-sdk/internal/target"
	"github.com/capi-runtime/runtime-sdk/internal/transport"
)

// Severity says whether a finding fails the check.
type Severity string

const (
	// Error breaks a caller, or opens a gate.
	Error Severity = "error"
	// Warning may be meant.
	Warning Severity = "warning"
)

// Finding is one problem. Its texts are safe for a terminal.
type Finding struct {
	Severity Severity `json:"severity"`
	// Rule names the kind of problem, for scripts.
	Rule string `json:"rule"`
	// Subject is "certificate", "discovery" or "handler <name>".
	Subject string `json:"subject"`
	Problem string `json:"problem"`
	Mend    string `json:"mend"`
}

// Report is what a check found.
type Report struct {
	Endpoint string `json:"endpoint"`
	// Handlers are those that were called.
	Handlers []string  `json:"handlers"`
	Findings []Finding `json:"findings"`
}

// Count returns the number of findings of a severity.
func (r *Report) Count(severity Severity) int {
	return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity != severity }))
}

// Options says what the handlers are asked. The zero value asks about a fake Cluster.
type Options struct {
	// Cluster takes the place of the fake one.
	Cluster *clusterv1.Cluster
	// Requests take the place of the samples, by hook.
	Requests map[string]hooks.Request
}

type checker struct {
	target   *target.Target
	options  Options
	document *hookdoc.Document
	endpoint *transport.Endpoint
	report   Report

	cluster *clusterv1.Cluster
	// last is the latest HTTP answer, for what the transport leaves out: its certificate and headers.
	last *http.Response
}

// Check discovers an extension and calls each of its handlers. What is wrong with it is in the report, not the error.
func Check(ctx context.Context, extension *target.Target, options Options) (*Report, error) {
	source, err := openapi.Build(hookrequest.Catalog(), openapi.Options{})
	if err != nil {
		return nil, err
	}
	c := &checker{
		target: extension, options: options, cluster: options.Cluster,
		report: Report{Endpoint: extension.Endpoint(), Handlers: []string{}, Findings: []Finding{}},
	}
	if c.document, err = hookdoc.New(source); err != nil {
		return nil, err
	}
	if c.cluster == nil {
		c.cluster = hookrequest.SampleCluster()
	}
	c.endpoint = extension.Transport(func(next http.RoundTripper) http.RoundTripper { return observer{next, &c.last} })
	defer c.endpoint.Close()

	if err := c.checkHandlers(ctx, c.checkDiscovery(ctx)); err != nil {
		return nil, err
	}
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

// scope reports the findings about one subject.
type scope struct {
	report  *Report
	subject string
}

func (c *checker) about(subject string) scope { return scope{&c.report, subject} }

func (s scope) add(r rule, format string, args ...any) {
	f := Finding{
		Severity: r.severity, Rule: r.name, Mend: r.mend,
		Subject: safetext.Clean(s.subject, protocol.MaxReasonBytes), Problem: safetext.Clean(fmt.Sprintf(format, args...), protocol.MaxMessageBytes),
	}
	if !slices.Contains(s.report.Findings, f) {
		s.report.Findings = append(s.report.Findings, f)
	}
}

// reply is one exchange.
type reply struct {
	transport.Answer
	fault    *transport.Fault
	location string
	duration time.Duration
}

func (c *checker) post(ctx context.Context, path string, body []byte, timeout time.Duration, limit int) reply {
	start := time.Now()
	answer, fault := c.endpoint.Post(ctx, path, body, timeout, limit)
	r := reply{Answer: answer, fault: fault, duration: time.Since(start)}
	if c.last != nil {
		r.location, _, _ = strings.Cut(c.last.Header.Get("Location"), "?") // the query may echo a credential
	}
	return r
}
