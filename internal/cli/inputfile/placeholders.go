package inputfile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

const fillVariables = "fill it in, with clusterctl generate yaml or envsubst"

// placeholder matches a ${VARIABLE}, with the second dollar sign that escapes it.
var placeholder = regexp.MustCompile(`\$?\$\{[A-Za-z_][A-Za-z0-9_]*(?:[:=-][^}\n]{0,100})?\}`)

// resolvePlaceholders refuses an unfilled ${VARIABLE}, and turns $${VARIABLE} into that literal text, as clusterctl does.
// What an API server has stored has a UID. It is no template, so it stays as it is.
func resolvePlaceholders(fields map[string]any) error {
	if jsontree.StringAt(fields, "metadata.uid") != "" || jsontree.StringAt(fields, "cluster.metadata.uid") != "" {
		return nil
	}
	if _, path, variable := unescape(fields); variable != "" {
		return fmt.Errorf("%s has the unfilled variable %s: %s, or write $%[2]s if it is meant literally", strings.TrimPrefix(path, "."), variable, fillVariables)
	}
	return nil
}

// unescape changes value in place, and stops at the first unfilled ${VARIABLE}. It leaves out text with spaces and the
// templates of a request, because those can be scripts whose variables are meant to stay.
func unescape(value any) (result any, path, unfilled string) {
	switch v := value.(type) {
	case string:
		if !strings.Contains(v, "${") || strings.ContainsAny(placeholder.ReplaceAllString(v, ""), " \n\"") {
			break
		}
		value = placeholder.ReplaceAllStringFunc(v, func(variable string) string {
			if unfilled == "" && !strings.HasPrefix(variable, "$$") {
				unfilled = variable
			}
			return variable[1:]
		})
	case []any:
		for i, item := range v {
			if v[i], path, unfilled = unescape(item); unfilled != "" {
				return v, fmt.Sprintf("[%d]%s", i, path), unfilled
			}
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if template, _ := v[name].(map[string]any); name == "object" && template != nil {
				continue
			}
			if v[name], path, unfilled = unescape(v[name]); unfilled != "" {
				return v, "." + name + path, unfilled
			}
		}
	}
	return value, "", unfilled
}
