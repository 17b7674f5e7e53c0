package conformance

import (
	"fmt"
	"slices"

	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// Severity says whether a finding fails the check.
type Severity string

const (
	// Error is a problem that makes a call fail, or lets an operation go on that should wait.
	Error Severity = "error"
	// Warning is something that may be intended.
	Warning Severity = "warning"
)

// Result sums up a report.
type Result string

const (
	// Passed means that every handler was checked, and has no error.
	Passed Result = "Passed"
	// Incomplete means that there is no error, but that a warning names something that could not be checked.
	Incomplete Result = "Incomplete"
	// Failed means that there is an error, or a warning under Options.Strict.
	Failed Result = "Failed"
)

// Finding is one problem. Its texts are safe for a terminal.
type Finding struct {
	Severity Severity `json:"severity"`
	// Rule is the ID of the check, for scripts.
	Rule string `json:"rule"`
	// Subject is "certificate", "discovery" or "handler <name>".
	Subject string `json:"subject"`
	Problem string `json:"problem"`
	Fix     string `json:"mend"`
}

// Report is what a check found.
type Report struct {
	Endpoint string `json:"endpoint"`
	Result   Result `json:"result"`
	// Handlers are the names of the handlers that were called.
	Handlers []string  `json:"handlers"`
	Findings []Finding `json:"findings"`
	// Notes say what was made up or left out of the requests about the user's Cluster.
	Notes []string `json:"notes,omitempty"`
}

// Count returns the number of findings of a severity.
func (r *Report) Count(severity Severity) int {
	return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Severity != severity }))
}

// result returns the report's Result. With strict, a warning fails the check too.
func (r *Report) result(strict bool) Result {
	switch {
	case r.Count(Error) > 0 || strict && len(r.Findings) > 0:
		return Failed
	case slices.ContainsFunc(r.Findings, func(f Finding) bool {
		return slices.ContainsFunc(leavesUnchecked, func(r rule) bool { return r.name == f.Rule })
	}):
		return Incomplete
	}
	return Passed
}

// scope reports the findings about one subject.
type scope struct {
	report  *Report
	subject string
}

func (c *checker) about(subject string) scope { return scope{&c.report, subject} }

func (s scope) add(r rule, format string, args ...any) {
	f := Finding{
		Severity: r.severity, Rule: r.name, Fix: r.fix,
		Subject: safetext.Clean(s.subject, protocol.MaxReasonBytes), Problem: safetext.Clean(fmt.Sprintf(format, args...), protocol.MaxMessageBytes),
	}
	if !slices.Contains(s.report.Findings, f) {
		s.report.Findings = append(s.report.Findings, f)
	}
}
