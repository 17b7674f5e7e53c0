package inline_test

import (
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/inline"
)

// generate returns the patch that adds values to a control plane's template.
func generate(ctx context.Context, values ...clusterv1.JSONPatchValue) (string, error) {
	variable := func(name, value string) hooksv1.Variable {
		return hooksv1.Variable{Name: name, Value: apiextensionsv1.JSON{Raw: []byte(value)}}
	}
	definition := clusterv1.PatchDefinition{Selector: clusterv1.PatchSelector{APIVersion: "v1", Kind: "T", MatchResources: clusterv1.PatchSelectorMatch{ControlPlane: new(true)}}}
	for _, value := range values {
		definition.JSONPatches = append(definition.JSONPatches, clusterv1.JSONPatch{Op: "add", Path: "/spec", ValueFrom: &value})
	}
	response, err := inline.Generate(ctx, clusterv1.ClusterClassPatch{Definitions: []clusterv1.PatchDefinition{definition}}, &hooksv1.GeneratePatchesRequest{
		Variables: []hooksv1.Variable{variable("proxy", `{"hosts":[{"name":"a"}]}`), variable("size", `1`), variable("builtin", `{"cluster":{"name":"c"}}`)},
		Items: []hooksv1.GeneratePatchesRequestItem{{
			Object:    runtime.RawExtension{Raw: []byte(`{"apiVersion":"v1","kind":"T"}`)},
			Variables: []hooksv1.Variable{variable("size", `2`), variable("builtin", `{"controlPlane":{"name":"p"}}`)},
		}},
	})
	if err != nil {
		return "", err
	}
	return string(response.Items[0].Patch), nil
}

func TestValues(t *testing.T) {
	for want, value := range map[string]clusterv1.JSONPatchValue{
		`2`:             {Variable: "size"},
		`"a"`:           {Variable: "proxy.hosts[0].name"},
		`"c-p"`:         {Template: "{{ .builtin.cluster.name }}-{{ .builtin.controlPlane.name }}"},
		`"<no value>"`:  {Template: "{{ .unset }}"},
		`{"a":1,"b":1}`: {Template: `{a: &one 1, b: *one}`},
		`"  1a"`:        {Template: `{{ printf "%3d%s" 1 "a" | quote }}`},
		`null`:          {Template: "{{ if .unset }}a{{ end }}"},
		`[0,1]`:         {Template: `{{ define "n" }}{{ . }},{{ end }}[{{ range until 2 }}{{ template "n" . }}{{ end }}]`},
	} {
		NewWithT(t).Expect(generate(t.Context(), value)).To(MatchJSON(`[{"op":"add","path":"/spec","value":` + want + `}]`))
	}
	for cause, path := range map[string]string{"is not set": "proxy.url", "hosts has no element 1": "proxy.hosts[1]", "neither a name nor": "proxy.hosts[a]"} {
		_, err := generate(t.Context(), clusterv1.JSONPatchValue{Variable: path})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(cause)))
	}
}

func TestATemplateCannotChangeTheVariablesOfTheNext(t *testing.T) {
	NewWithT(t).Expect(generate(t.Context(), clusterv1.JSONPatchValue{Template: `{{ $_ := unset .proxy "hosts" }}`}, clusterv1.JSONPatchValue{Template: "{{ len .proxy }}"})).
		To(HaveSuffix(`"value":1}]`))
}

func TestTemplatesAreLimited(t *testing.T) {
	const tooMuch = "computes more than 64 MiB"
	for template, cause := range map[string]string{
		`{{ repeat 1000000000000 "a" }}`:                                                                            tooMuch,
		`{{ until 1000000000000 }}`:                                                                                 tooMuch,
		`{{ untilStep 0 -1000000000000 -1 }}`:                                                                       tooMuch,
		`{{ seq 1000000000000 }}`:                                                                                   tooMuch,
		`{{ indent 1000000000000 "a" }}`:                                                                            tooMuch,
		`{{ $s := repeat 1000000 "a" }}{{ replace "a" $s $s }}`:                                                     tooMuch,
		`{{ $s := repeat 1000000 "a" }}{{ regexReplaceAll "a" $s $s }}`:                                             tooMuch,
		`{{ until 100000 | join (repeat 1000000 "a") }}`:                                                            tooMuch,
		`{{ $s := "a" }}{{ range 60 }}{{ $s = printf "%s%s" $s $s }}{{ end }}`:                                      tooMuch,
		`{{ $l := list (repeat 9999 "a") }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}{{ $l }}`:                    tooMuch,
		`{{ printf (repeat 100000 "%1000000[1]d") 1 }}`:                                                             tooMuch,
		`{{ printf (repeat 100000 "%[1]s") (repeat 1000000 "a") }}`:                                                 tooMuch,
		`{{ $s := repeat 20000000 "a" }}{{ cat` + strings.Repeat(" $s", 3000) + ` }}`:                               tooMuch,
		`{{ $l := list (dict (repeat 1000000 "a") 1) }}{{ range 15 }}{{ $l = list $l $l }}{{ end }}{{ toJson $l }}`: tooMuch,
		`{{ $d := dict }}{{ $l := $d }}{{ range 15 }}{{ $l = list $l $l }}{{ end }}{{ $_ := set $d "a" (repeat 1000000 "a") }}{{ $l }}`: tooMuch,
		`{{ $_ := split "" (repeat 30000000 "a") }}`:                         tooMuch,
		`[&a {{ repeat 1000000 "a" }}{{ repeat 100000 ", *a" }}]`:            "output is larger than 2 MiB",
		`{{ $d := dict }}{{ set $d "self" $d }}`:                             "nests more than",
		`{{ range 1000000000000 }}` + strings.Repeat("a", 100) + `{{ end }}`: "output is larger than 2 MiB",
	} {
		_, err := generate(t.Context(), clusterv1.JSONPatchValue{Template: template})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(cause)), template)
	}
}

func TestATemplateThatNeverEndsCanBeInterrupted(t *testing.T) {
	for _, template := range []string{
		`{{ if true }}{{ range 1000000000000 }}{{ end }}{{ end }}`,
		`{{ define "a" }}{{ if . }}{{ template "a" (slice . 1) }}{{ template "a" (slice . 1) }}{{ end }}{{ end }}{{ template "a" (until 60) }}`,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		_, err := generate(ctx, clusterv1.JSONPatchValue{Template: template})
		cancel()
		NewWithT(t).Expect(err).To(MatchError(context.DeadlineExceeded))
	}
}

func TestOneLongCallOfAFunctionIsNotWaitedFor(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := generate(ctx, clusterv1.JSONPatchValue{Template: `{{ until 1000000 | uniq | len }}`}) // about an hour
	NewWithT(t).Expect(err).To(MatchError(context.DeadlineExceeded))
}
