package diff

import (
	"errors"
	"maps"
	"slices"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/inplace"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
	"github.com/capi-runtime/runtime-sdk/internal/cli/yamldiff"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

var sides = [2]string{"old", "new"}

// finding has either Diff or Error.
type finding struct {
	Request  string `json:"request"`
	Handler  string `json:"handler"`
	Template string `json:"template,omitempty"`
	Diff     string `json:"diff,omitempty"`
	Error    string `json:"error,omitempty"`
}

// answer is the result of one handler of one build for a request.
type answer struct {
	// response is nil if the build lacks the handler.
	response jsondiff.Value
	// request and templates are set for GeneratePatches.
	request   *hooksv1.GeneratePatchesRequest
	templates []templatepatch.Template
	err       error
}

// comparison is the result for one request.
type comparison struct {
	findings []finding
	// complete is set if the predictions can be trusted. For that, every handler of both builds has to answer.
	complete bool
	// cluster and predictions are set for GeneratePatches.
	cluster     string
	predictions []rollout.Prediction
}

func compare(source string, builds [2]*target.Target, exchanges [2][]target.Exchange) comparison {
	byHandler := map[string][2]answer{}
	for side, build := range builds {
		for _, exchange := range exchanges[side] {
			name := extensionconfig.ShortName(build.Config, exchange.Handler)
			answers := byHandler[name]
			answers[side] = answerOf(exchange)
			byHandler[name] = answers
		}
	}
	c := comparison{complete: true}
	for _, name := range slices.Sorted(maps.Keys(byHandler)) {
		findings := missingAnswers(byHandler[name])
		if len(findings) > 0 {
			c.complete = false
		} else {
			findings = compareAnswers(byHandler[name])
			c.predictFromTemplates(byHandler[name])
		}
		for _, f := range findings {
			f.Request, f.Handler = source, name
			c.findings = append(c.findings, f)
		}
	}
	return c
}

func answerOf(exchange target.Exchange) (a answer) {
	request, result := exchange.Request.Request, exchange.Result
	patchRequest, wantsPatches := request.(*hooksv1.GeneratePatchesRequest)
	// A refusal is an answer to compare, but two failures to patch say nothing about the templates.
	if failure, ok := errors.AsType[*runtimeclient.FailureError](result.Err); ok && !wantsPatches {
		a.response, a.err = jsondiff.Of(struct {
			hooks.CommonResponse
			hooks.CommonDetails
		}{hooks.CommonResponse{Status: hooks.StatusFailure, Message: failure.Message}, hooks.CommonDetails{Reason: failure.Reason, Warnings: failure.Warnings}})
		return a
	}
	if result.Err != nil {
		return answer{err: result.Err}
	}
	if a.response, a.err = jsondiff.Of(result.Response); a.err != nil {
		return a
	}
	// Some servers set these and some do not.
	delete(a.response.(jsondiff.Object), "kind")
	delete(a.response.(jsondiff.Object), "apiVersion")
	switch response := result.Response.(type) {
	case *hooksv1.GeneratePatchesResponse:
		a.request = patchRequest
		a.templates, a.err = templatepatch.ApplyAll(patchRequest, response, exchange.Request.Managed...)
	case *hooksv1.CanUpdateMachineResponse:
		a.response, a.err = updated(inplace.CompareMachine(request.(*hooksv1.CanUpdateMachineRequest), response))
	case *hooksv1.CanUpdateMachineSetResponse:
		a.response, a.err = updated(inplace.CompareMachineSet(request.(*hooksv1.CanUpdateMachineSetRequest), response))
	}
	return a
}

// updated returns what the patches of an in-place update do, because their wording does not matter.
func updated(comparison inplace.Comparison, err error) (jsondiff.Value, error) {
	if err != nil {
		return nil, err
	}
	result := jsondiff.Object{"inPlace": comparison.InPlace()}
	for _, object := range comparison.Objects {
		result[object.Field] = object.Patched
	}
	return jsondiff.Of(result)
}

func missingAnswers(answers [2]answer) []finding {
	var findings []finding
	for side, a := range answers {
		switch {
		case a.err != nil:
			findings = append(findings, finding{Error: clean("the " + sides[side] + " build: " + a.err.Error())})
		case a.response == nil:
			findings = append(findings, finding{Diff: "The " + sides[side] + " build lacks this handler.\n"})
		}
	}
	return findings
}

func compareAnswers(answers [2]answer) []finding {
	var findings []finding
	old, next := answers[0], answers[1]
	if old.templates == nil {
		if diff := yamldiff.Unified(sides[0], sides[1], old.response, next.response); diff != "" {
			findings = append(findings, finding{Diff: diff})
		}
	}
	for i, template := range old.templates {
		if diff := yamldiff.Unified(sides[0], sides[1], template.After, next.templates[i].After); diff != "" {
			findings = append(findings, finding{Template: template.Name, Diff: diff})
		}
	}
	return findings
}

func clean(text string) string { return safetext.Clean(text, protocol.MaxMessageBytes) }
