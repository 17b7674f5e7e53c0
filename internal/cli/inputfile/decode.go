package inputfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	kubejson "sigs.k8s.io/json"

	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile/parser"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

var wrongType = regexp.MustCompile(`^json: cannot unmarshal (.+) into Go struct field [^.]*\.(\S+) of type (\S+)$`)

// Decode fills into, and refuses an unknown field or an unfilled ${VARIABLE}. It converts a v1beta1 Cluster.
// The status is left out: it is never input, and its shape depends on the version that wrote it.
func (o Object) Decode(into runtime.Object) error {
	if err := parser.CheckSize(o.JSON, protocol.MaxRequestValues); err != nil {
		return o.Errorf("%w", err)
	}
	if err := o.Reserve(into); err != nil {
		return err
	}
	var fields map[string]any
	if err := kubejson.UnmarshalCaseSensitivePreserveInts(o.JSON, &fields); err != nil {
		return o.Errorf("%w", err)
	}
	delete(fields, "status")
	if err := resolvePlaceholders(fields); err != nil {
		return o.Errorf("%w", err)
	}
	fields, err := o.convertOldCluster(fields, into)
	if err != nil {
		return o.Errorf("%w", err)
	}
	document, err := json.Marshal(fields)
	if err == nil {
		err = o.budget.spend(max(0, len(document)-len(o.JSON)), 0) // escaping can make it longer
	}
	if err == nil {
		err = decodeStrict(document, into)
	}
	if err != nil {
		return o.Errorf("%w", err)
	}
	return nil
}

func decodeStrict(document []byte, into runtime.Object) error {
	unknown, err := kubejson.UnmarshalStrict(document, into, kubejson.DisallowUnknownFields)
	if err != nil {
		return describe(err)
	}
	if len(unknown) == 0 {
		return nil
	}
	fix := "check its spelling and indentation"
	if field, ok := errors.AsType[kubejson.FieldError](unknown[0]); ok {
		name := field.FieldPath()[strings.LastIndex(field.FieldPath(), ".")+1:]
		if path := pathOfField(reflect.TypeOf(into), name); path != "" {
			fix = "did you mean " + path + "?"
		}
	}
	return fmt.Errorf("%w: %s", unknown[0], fix)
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
