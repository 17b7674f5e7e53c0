package diff

import (
	"context"
	"errors"
	"maps"
	"slices"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/safetext"
	"github.com/capi-runtime/runtime-sdk/internal/target"
	"github.com/capi-runtime/runtime-sdk/internal/templatepatch"
	"github.com/capi-runtime/runtime-sdk/internal/yamldiff"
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

// answer is what one handler of one build made of a request.
type answer struct {
	// response is nil if the build lacks the handler.
	response  jsondiff.Value
	templates []templatepatch.Template
	err       error
}

func compare(ctx context.Context, builds [2]*target.Target, hook string, request hookrequest.Request) ([]finding, error) {
	byHandler := map[string][2]answer{}
	for side, build := range builds {
		results, err := build.Call(ctx, hook, build.Handlers, request.Request)
		if err != nil {
			return nil, err
		}
		for _, result := range results {
			name := extensionconfig.ShortName(build.Config, result.Handler)
			answers := byHandler[name]
			answers[side] = answerOf(request.Request, result)
			byHandler[name] = answers
		}
	}
	var findings []finding
	for _, name := range slices.Sorted(maps.Keys(byHandler)) {
		for _, f := range compareAnswers(byHandler[name]) {
			f.Request, f.Handler = request.Source, name
			findings = append(findings, f)
		}
	}
	return findings, nil
}

func answerOf(request hooks.Request, result target.Result) (a answer) {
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
	if wantsPatches {
		a.templates, a.err = templatepatch.ApplyAll(patchRequest, result.Response.(*hooksv1.GeneratePatchesResponse))
	}
	return a
}

func compareAnswers(answers [2]answer) []finding {
	var findings []finding
	for side, a := range answers {
		switch {
		case a.err != nil:
			findings = append(findings, finding{Error: clean("the " + sides[side] + " build: " + a.err.Error())})
		case a.response == nil:
			findings = append(findings, finding{Diff: "The " + sides[side] + " build lacks this handler.\n"})
		}
	}
	if len(findings) > 0 {
		return findings
	}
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
