package inputfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	kubejson "sigs.k8s.io/json"
)

const fillVariables = "fill it in, with clusterctl generate yaml or envsubst"

var (
	placeholder = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*(?:[:=-][^}\n]{0,100})?\}`)
	wrongType   = regexp.MustCompile(`^json: cannot unmarshal (.+) into Go struct field [^.]*\.(\S+) of type (\S+)$`)
)

// Decode fills into, and refuses an unknown field or an unfilled ${VARIABLE}.
// The status is left out: it is never input, and its shape varies with whoever wrote it.
func (o Object) Decode(into runtime.Object) error {
	var fields map[string]any
	if err := kubejson.UnmarshalCaseSensitivePreserveInts(o.JSON, &fields); err != nil {
		return o.Errorf("%w", err)
	}
	delete(fields, "status")
	if path, variable := findPlaceholder(fields); variable != "" {
		return o.Errorf("%s has the unfilled variable %s: %s", strings.TrimPrefix(path, "."), variable, fillVariables)
	}
	document, err := json.Marshal(fields)
	if err != nil {
		return o.Errorf("%w", err)
	}
	unknown, err := kubejson.UnmarshalStrict(document, into, kubejson.DisallowUnknownFields)
	if err != nil {
		return o.Errorf("%w", describe(err))
	}
	if len(unknown) == 0 {
		return nil
	}
	mend := "check its spelling and indentation"
	if field, ok := errors.AsType[kubejson.FieldError](unknown[0]); ok {
		name := field.FieldPath()[strings.LastIndex(field.FieldPath(), ".")+1:]
		if home := pathOfField(reflect.TypeOf(into), name); home != "" {
			mend = "did you mean " + home + "?"
		}
	}
	return o.Errorf("%w: %s", unknown[0], mend)
}

func describe(err error) error {
	parts := wrongType.FindStringSubmatch(err.Error())
	switch {
	case parts == nil:
		return err
	case parts[3] == "string" && (parts[1] == "number" || parts[1] == "bool"):
		return fmt.Errorf("%s has a %s where a string belongs: put it in quotes", parts[2], parts[1])
	}
	return fmt.Errorf("%s has the wrong type: found %s, want %s", parts[2], parts[1], parts[3])
}

// findPlaceholder passes over scripts, whose ${VARIABLES} are meant to stay: text with spaces, and a request's templates.
func findPlaceholder(value any) (path, variable string) {
	switch v := value.(type) {
	case string:
		if variable = placeholder.FindString(v); variable != "" && !strings.ContainsAny(placeholder.ReplaceAllString(v, ""), " \n\"") {
			return "", variable
		}
	case []any:
		for i, item := range v {
			if path, variable = findPlaceholder(item); variable != "" {
				return fmt.Sprintf("[%d]%s", i, path), variable
			}
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if path, variable = findPlaceholder(v[name]); variable != "" && name != "object" {
				return "." + name + path, variable
			}
		}
	}
	return "", ""
}

// pathOfField returns the shallowest place where a type has a field of this name, in any case.
func pathOfField(root reflect.Type, name string) string {
	type place struct {
		path string
		t    reflect.Type
	}
	seen := map[reflect.Type]bool{}
	for queue := []place{{"", root}}; len(queue) > 0; queue = queue[1:] {
		t := queue[0].t
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || seen[t] {
			continue
		}
		seen[t] = true
		for _, field := range reflect.VisibleFields(t) {
			tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case tag == "" || tag == "status":
			case strings.EqualFold(tag, name):
				return queue[0].path + tag
			default:
				queue = append(queue, place{queue[0].path + tag + ".", field.Type})
			}
		}
	}
	return ""
}
