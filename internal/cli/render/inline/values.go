package inline

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// values has the variables of one template by name. Every number is a float64, as it is in upstream's Go templates.
type values = jsondiff.Object

// merge lets a template's own variables override the shared ones. The two builtin variables have different fields, and are joined.
func merge(shared, own []hooksv1.Variable) (values, error) {
	merged := values{}
	for _, variable := range slices.Concat(shared, own) {
		var value jsondiff.Value
		if err := json.Unmarshal(variable.Value.Raw, &value); err != nil {
			return nil, fmt.Errorf("variable %q: %w", variable.Name, err)
		}
		earlier, _ := merged[variable.Name].(jsondiff.Object)
		if fields, ok := value.(jsondiff.Object); ok && variable.Name == "builtin" {
			maps.Copy(fields, earlier)
		}
		merged[variable.Name] = value
	}
	return merged, nil
}

var pathSegment = regexp.MustCompile(`^([^\[\]]*)(?:\[(\d{1,9})\])?$`)

// lookUp returns the JSON at a path such as proxy.hosts[0].name.
func lookUp(variables values, path string) ([]byte, error) {
	var value jsondiff.Value = variables
	for segment := range strings.SplitSeq(path, ".") {
		parts := pathSegment.FindStringSubmatch(segment)
		if parts == nil {
			return nil, fmt.Errorf("variable %q: %q is neither a name nor name[index]", path, segment)
		}
		object, _ := value.(jsondiff.Object)
		var found bool
		if value, found = object[parts[1]]; !found {
			return nil, fmt.Errorf("variable %q is not set: set it, give it a default, or guard the patch with enabledIf", path)
		}
		if index, err := strconv.Atoi(parts[2]); err == nil {
			elements, _ := value.(jsondiff.Array)
			if index >= len(elements) {
				return nil, fmt.Errorf("variable %q: %s has no element %d", path, parts[1], index)
			}
			value = elements[index]
		}
	}
	return json.Marshal(value)
}
