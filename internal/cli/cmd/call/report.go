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
	"github.com/capi-runtime/runtime-sdk/exp/runtime/inplace"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/upgradeplan"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
	"github.com/capi-runtime/runtime-sdk/internal/cli/yamldiff"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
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
	// Notes say what was made up or left out of the requests.
	Notes []string `json:"notes,omitempty"`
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
	// Payload has the fields that are specific to the hook.
	Payload   jsondiff.Object `json:"payload,omitempty"`
	Templates []template      `json:"templates,omitempty"`
	Update    *update         `json:"update,omitempty"`
}

func newReport(extension *target.Target, hook string, exchanges []target.Exchange) *report {
	r := &report{Hook: hook, Notes: target.Notes(exchanges)}
	var results []target.Result
	for _, e := range exchanges {
		h := handler{Name: extensionconfig.ShortName(extension.Config, e.Handler), Milliseconds: float64(e.Duration.Microseconds()) / 1000}
		err := e.Err
		if err == nil {
			err = h.read(e.Request, e.Response)
		}
		if err != nil {
			h.verdict = verdictOf(err, e.Ignored)
		}
		r.Handlers, results = append(r.Handlers, h), append(results, e.Result)
	}
	r.Aggregate = aggregate(r.Handlers, results)
	return r
}

// read returns an error if upstream would reject the response.
func (h *handler) read(request render.Request, response hooks.Response) (err error) {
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
	switch r := response.(type) {
	case *hooksv1.GeneratePatchesResponse:
		h.Templates, err = patchTemplates(h.Name, request, r)
	case *hooksv1.CanUpdateMachineResponse:
		h.Update, err = newUpdate(inplace.CompareMachine(request.Request.(*hooksv1.CanUpdateMachineRequest), r))
	case *hooksv1.CanUpdateMachineSetResponse:
		h.Update, err = newUpdate(inplace.CompareMachineSet(request.Request.(*hooksv1.CanUpdateMachineSetRequest), r))
	case *hooksv1.GenerateUpgradePlanResponse:
		if err = upgradeplan.Validate(request.Request.(*hooksv1.GenerateUpgradePlanRequest), r); err != nil {
			err = fmt.Errorf("the plan is invalid: %w", err)
		}
	}
	return err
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

// aggregate returns the failures if there are any, and otherwise the aggregate that CallAll would return.
// A handler can also fail after it has answered, with a patch that cannot be applied.
func aggregate(handlers []handler, results []target.Result) verdict {
	var failures []string
	for i, h := range handlers {
		results[i].Handler = h.Name
		if h.Outcome == failed {
			failures = append(failures, h.Name+": "+cmp.Or(h.Message, "no message"))
		}
	}
	summary, err := runtimeclient.Aggregate(results, nil)
	if err != nil || len(failures) > 0 {
		return verdict{Outcome: failed, Message: strings.Join(failures, "; ")}
	}
	all := verdict{
		Outcome: passed, RetryAfterSeconds: summary.RetryAfterSeconds, Message: summary.Message,
		CommonDetails: hooks.CommonDetails{Reason: summary.Reason, Warnings: summary.Warnings},
	}
	if summary.RetryAfterSeconds > 0 {
		all.Outcome = blocked
	}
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

func (r *report) print(w io.Writer) error {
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
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "\nNote: %s\n", note)
	}
	fmt.Fprintf(&out, "\n%s: %s\n", r.Hook, strings.TrimSuffix(r.Aggregate.summary()+": "+r.Aggregate.Message, ": "))
	_, err := io.WriteString(w, out.String())
	return err
}

func (h handler) printDetails(out *strings.Builder) {
	for _, warning := range h.Warnings {
		fmt.Fprintf(out, "\nWarning from %s: %s\n", h.Name, warning)
	}
	switch {
	case len(h.Templates) > 0:
		printTemplates(out, h.Name, h.Templates)
	case h.Update != nil:
		h.Update.print(out, h.Name)
	case len(h.Payload) > 0 && h.Outcome != failed:
		fmt.Fprintf(out, "\n# %s\n%s", h.Name, yamldiff.YAML(h.Payload))
	}
}

func clean(text string) string { return safetext.Clean(text, protocol.MaxMessageBytes) }
