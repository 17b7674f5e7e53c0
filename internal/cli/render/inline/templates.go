package inline

import (
	"bytes"
	"context"
	"fmt"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// templates executes Go templates, and parses each only once.
type templates struct {
	limits *limits
	// base has the functions, which are costly to add.
	base   *template.Template
	parsed map[string]*template.Template
}

func newTemplates(ctx context.Context) *templates {
	l := &limits{ctx: ctx}
	return &templates{limits: l, base: template.New("template").Funcs(l.guard(sprig.HermeticTxtFuncMap())), parsed: map[string]*template.Template{}}
}

func (t *templates) parse(text string) (*template.Template, error) {
	if parsed, ok := t.parsed[text]; ok {
		return parsed, nil
	}
	parsed, err := template.Must(t.base.Clone()).Parse(text)
	if err != nil {
		return nil, err
	}
	addCheckpoints(parsed)
	t.parsed[text] = parsed
	return parsed, nil
}

// execute returns the template's output, which is YAML, as JSON.
func (t *templates) execute(text string, variables values) ([]byte, error) {
	parsed, err := t.parse(text)
	if err != nil {
		return nil, err
	}
	t.limits.computed = 0
	var output bytes.Buffer
	// The template gets a copy, because functions such as set and merge modify their arguments.
	if err := parsed.Execute(limitedWriter{&output}, runtime.DeepCopyJSON(variables)); err != nil {
		return nil, err
	}
	if expandsTooMuch(output.Bytes()) {
		return nil, errTooLarge
	}
	result, err := yaml.YAMLToJSON(output.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the template's output is not YAML: %w: %.200q", err, output.String())
	}
	return result, nil
}

// Name executes one of a ClusterClass's naming templates. Those have no extra functions, and a missing key is an error.
func Name(ctx context.Context, text string, data jsondiff.Object) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxDuration, errTooSlow)
	defer cancel()
	l := &limits{ctx: ctx}
	parsed, err := template.New("naming").Option("missingkey=error").Funcs(l.guard(nil)).Parse(text)
	if err != nil {
		return "", err
	}
	addCheckpoints(parsed)
	var output bytes.Buffer
	err = parsed.Execute(limitedWriter{&output}, data)
	return output.String(), err
}
