package call

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/safetext"
	"github.com/capi-runtime/runtime-sdk/internal/target"
	"github.com/capi-runtime/runtime-sdk/internal/templatepatch"
	"github.com/capi-runtime/runtime-sdk/internal/yamldiff"
)

type outcome string

const (
	passed  outcome = "Passed"
	blocked outcome = "Blocked"
	failed  outcome = "Failed"
	// ignored is a handler that gave no usable answer, under failurePolicy Ignore.
	ignored outcome = "Ignored"
)

type report struct {
	Hook      string    `json:"hook"`
	Handlers  []handler `json:"handlers"`
	Aggregate verdict   `json:"aggregate"`
}

type verdict struct {
	Outcome           outcome `json:"outcome"`
	RetryAfterSeconds int32   `json:"retryAfterSeconds"`
	Message           string  `json:"message,omitempty"`
	hooks.CommonDetails
}

type handler struct {
	Name string `json:"name"`
	verdict
	Milliseconds float64 `json:"milliseconds"`
	// Payload is what the answer holds beyond the verdict.
	Payload   jsondiff.Object `json:"payload,omitempty"`
	Templates []template      `json:"templates,omitempty"`
}

type template struct {
	Name    string         `json:"name"`
	Diff    string         `json:"diff,omitempty"`
	Dropped []string       `json:"dropped,omitempty"`
	Patched jsondiff.Value `json:"patched"`
}

func newReport(extension *target.Target, hook string, request hooks.Request, results []target.Result) report {
	r := report{Hook: hook}
	for _, result := range results {
		h := handler{Name: extensionconfig.ShortName(extension.Config, result.Handler), Milliseconds: float64(result.Duration.Microseconds()) / 1000}
		err := result.Err
		if err == nil {
			err = h.read(request, result.Response)
		}
		if err != nil {
			h.verdict = verdictOf(err, result.Ignored)
		}
		r.Handlers = append(r.Handlers, h)
	}
	r.Aggregate = aggregate(r.Handlers)
	return r
}

func (h *handler) read(request hooks.Request, response hooks.Response) (err error) {
	h.Outcome, h.Message = passed, response.GetCommonResponse().Message
	if retry, ok := response.(hooks.RetryResponse); ok && retry.GetCommonRetryResponse().RetryAfterSeconds > 0 {
		h.Outcome, h.RetryAfterSeconds = blocked, retry.GetCommonRetryResponse().RetryAfterSeconds
	}
	if detailed, ok := response.(hooks.DetailedResponse); ok {
		h.CommonDetails = *detailed.GetCommonDetails()
	}
	if h.Payload, err = target.Payload(response); err != nil {
		return err
	}
	patches, ok := response.(*hooksv1.GeneratePatchesResponse)
	if !ok {
		return nil
	}
	templates, err := templatepatch.ApplyAll(request.(*hooksv1.GeneratePatchesRequest), patches)
	if err != nil {
		return err
	}
	for _, t := range templates {
		h.Templates = append(h.Templates, template{Name: t.Name, Diff: yamldiff.Unified(t.Name, "patched by "+h.Name, t.Before, t.After), Dropped: t.Dropped, Patched: t.After})
	}
	return nil
}

func verdictOf(err error, isIgnored bool) verdict {
	if failure, ok := errors.AsType[*runtimeclient.FailureError](err); ok {
		return verdict{Outcome: failed, Message: failure.Message, CommonDetails: hooks.CommonDetails{Reason: failure.Reason, Warnings: failure.Warnings}}
	}
	if unusable, ok := errors.AsType[*runtimeclient.CallError](err); ok {
		err = fmt.Errorf("no usable answer: %w", unusable.Err)
	}
	v := verdict{Outcome: failed, Message: clean(err.Error())}
	if isIgnored {
		v.Outcome = ignored
	}
	return v
}

// aggregate follows the client's rules. Asking the client as well would call every handler twice.
func aggregate(handlers []handler) verdict {
	all := verdict{Outcome: passed}
	var messages, failures []string
	for _, h := range handlers {
		for _, warning := range h.Warnings {
			all.Warnings = append(all.Warnings, h.Name+": "+warning)
		}
		if h.Outcome == failed {
			failures = append(failures, h.Name+": "+cmp.Or(h.Message, "no message"))
		} else if h.Message != "" && h.Outcome != ignored {
			messages = append(messages, h.Name+": "+h.Message)
		}
		if h.Outcome == blocked && all.Outcome != blocked {
			all.Outcome, all.RetryAfterSeconds, all.Reason = blocked, h.RetryAfterSeconds, h.Reason
		} else if h.Outcome == blocked {
			all.RetryAfterSeconds = min(all.RetryAfterSeconds, h.RetryAfterSeconds)
		}
	}
	if len(failures) > 0 {
		return verdict{Outcome: failed, Message: strings.Join(failures, "; ")}
	}
	all.Message = strings.Join(messages, "; ")
	return all
}

func (v verdict) summary() string {
	text := string(v.Outcome)
	if v.RetryAfterSeconds > 0 {
		text += fmt.Sprintf(" for %ds", v.RetryAfterSeconds)
	}
	if v.Reason != "" {
		text += " (" + v.Reason + ")"
	}
	return text
}

func (r report) print(w io.Writer) error {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HANDLER\tANSWER\tTIME\tMESSAGE")
	for _, h := range r.Handlers {
		fmt.Fprintf(table, "%s\t%s\t%.1fms\t%s\n", h.Name, h.summary(), h.Milliseconds, cmp.Or(h.Message, "-"))
	}
	_ = table.Flush() // into memory
	for _, h := range r.Handlers {
		h.printDetails(&out)
	}
	fmt.Fprintf(&out, "\n%s: %s\n", r.Hook, strings.TrimSuffix(r.Aggregate.summary()+": "+r.Aggregate.Message, ": "))
	_, err := io.WriteString(w, out.String())
	return err
}

func (h handler) printDetails(out *strings.Builder) {
	for _, warning := range h.Warnings {
		fmt.Fprintf(out, "\nWarning from %s: %s\n", h.Name, warning)
	}
	if len(h.Templates) == 0 {
		if len(h.Payload) > 0 && h.Outcome != failed {
			fmt.Fprintf(out, "\n# %s\n%s", h.Name, yamldiff.YAML(h.Payload))
		}
		return
	}
	changed := 0
	for _, t := range h.Templates {
		if t.Diff != "" {
			changed++
			fmt.Fprintf(out, "\n%s", t.Diff)
		}
		if len(t.Dropped) > 0 {
			fmt.Fprintf(out, "\nWarning: Cluster API drops the change of %s to %s: %s\n", h.Name, clean(t.Name), clean(strings.Join(t.Dropped, ", ")))
		}
	}
	fmt.Fprintf(out, "\n%s changes %d of %d templates.\n", h.Name, changed, len(h.Templates))
}

func clean(text string) string { return safetext.Clean(text, protocol.MaxMessageBytes) }
