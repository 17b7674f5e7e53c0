package conformance

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/jsoncodec"
	"github.com/capi-runtime/runtime-sdk/internal/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/safetext"
)

// maxSchemaFindings of one severity is enough to show the pattern in an answer.
const maxSchemaFindings = 10

// read reports what is wrong with one answer, and returns it if it decodes.
func (c *checker) read(s scope, hook runtimecatalog.Definition, path string, r reply) hooks.Response {
	if r.fault != nil {
		reportFault(s, path, r)
		return nil
	}
	var fields jsondiff.Object
	if len(bytes.TrimSpace(r.Body)) == 0 {
		s.add(invalidJSON, "the answer is empty")
		return nil
	}
	if err := jsoncodec.Unmarshal(r.Body, &fields, protocol.MaxResponseValues); err != nil {
		s.add(invalidJSON, "%v: %.100s", err, r.Body)
		return nil
	}
	checkVerdict(s, hook, fields)

	described, _ := c.document.Find(hook.GroupVersionHook) // it was built from the same catalog
	v := validator{checker: c, scope: s, counts: map[Severity]int{}}
	v.validate("", described.Response, fields)

	response := hook.NewResponse()
	if err := jsoncodec.Unmarshal(r.Body, response, protocol.MaxResponseValues); err != nil {
		if v.counts[Error] == 0 {
			s.add(invalidJSON, "%v", err)
		}
		return nil
	}
	return response
}

func reportFault(s scope, path string, r reply) {
	var refusal hooks.CommonResponse
	_ = jsoncodec.Unmarshal(r.Body, &refusal, protocol.MaxResponseValues) // most error pages are not JSON
	switch {
	case r.Code >= http.StatusMultipleChoices && r.Code < http.StatusBadRequest:
		s.add(redirect, "%s answers HTTP %d, a redirect to %.200q", path, r.Code, r.location)
	case r.notServed():
		s.add(pathNotServed, "POST %s answers %v", path, r.fault)
	case r.Code == http.StatusInternalServerError && strings.Contains(refusal.Message, "panicked"):
		s.add(noAnswer, "%v: %s", r.fault, refusal.Message) // this SDK's server says so, and means the code
	case r.Code != http.StatusOK && refusal.Status == hooks.StatusFailure:
		s.add(failureAsError, "it sends Failure as %v: %s", r.fault, refusal.Message)
	case r.Code != http.StatusOK && len(bytes.TrimSpace(r.Body)) > 0:
		s.add(noAnswer, "%v: %.100s", r.fault, bytes.TrimSpace(r.Body))
	default:
		s.add(noAnswer, "%v", r.fault)
	}
}

func (r reply) notServed() bool {
	return r.Code == http.StatusNotFound || r.Code == http.StatusMethodNotAllowed
}

// checkVerdict reports the mistakes that decide a gate, and takes them out of fields so that they are reported once.
func checkVerdict(s scope, hook runtimecatalog.Definition, fields jsondiff.Object) {
	if fields["status"] == nil || fields["status"] == "" {
		s.add(missingStatus, "the answer has no status")
		if fields != nil {
			fields["status"] = string(hooks.StatusSuccess)
		}
	}
	if message, _ := fields["message"].(string); len(message) > protocol.MaxMessageBytes {
		s.add(longMessage, "its message is longer than the %d bytes that callers keep", protocol.MaxMessageBytes)
	}
	seconds, _ := fields["retryAfterSeconds"].(float64)
	switch {
	case !hook.CanBlock():
		if delete(fields, "retryAfterSeconds"); seconds > 0 {
			s.add(cannotBlock, "it sends retryAfterSeconds, and %s cannot block", hook.Hook)
		}
		return
	case seconds < 0:
		s.add(negativeRetry, "retryAfterSeconds is %v", seconds)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !strings.EqualFold(name, "retryAfterSeconds") && strings.Contains(strings.ToLower(name), "retry") {
			s.add(misspeltRetry, "the answer has the unknown field %.64q", name)
			delete(fields, name)
			return
		}
	}
}

type validator struct {
	checker *checker
	scope   scope
	counts  map[Severity]int
}

func (v *validator) add(r rule, format string, args ...any) {
	if v.counts[r.severity]++; v.counts[r.severity] <= maxSchemaFindings {
		v.scope.add(r, format, args...)
	}
}

// validate gives the library one level at a time, because it cannot follow references, and some are circular.
func (v *validator) validate(path string, reference *spec.Schema, value jsondiff.Value) {
	schema, err := v.checker.document.Resolve(reference)
	if err != nil {
		v.add(schemaMismatch, "%s: %v", path, err)
		return
	}
	object, _ := value.(jsondiff.Object)
	// Callers read null as absent.
	maps.DeleteFunc(object, func(_ string, member jsondiff.Value) bool { return member == nil })
	level := &spec.Schema{SchemaProps: spec.SchemaProps{Type: schema.Type, Enum: schema.Enum, Required: schema.Required, Nullable: schema.Nullable}}
	for _, err := range validate.NewSchemaValidator(level, nil, path, strfmt.Default).Validate(value).Errors {
		v.add(schemaMismatch, "%s", strings.TrimPrefix(strings.Replace(err.Error(), " in body", "", 1), "."))
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		child := strings.TrimPrefix(safetext.Cut(path+"."+name, protocol.MaxReasonBytes), ".")
		if property, known := schema.Properties[name]; known {
			v.validate(child, &property, object[name])
		} else if others := schema.AdditionalProperties; others != nil && others.Schema != nil {
			v.validate(child, others.Schema, object[name])
		} else if len(schema.Properties) > 0 {
			v.add(unknownField, "the answer has the unknown field %q", child)
		}
	}
	if items, _ := value.(jsondiff.Array); schema.Items != nil && schema.Items.Schema != nil {
		for i, item := range items {
			v.validate(path+"["+strconv.Itoa(i)+"]", schema.Items.Schema, item)
		}
	}
}
