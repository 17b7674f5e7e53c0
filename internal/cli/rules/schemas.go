package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookdoc"
)

// These limits are far above what real documents need. They bound the work that a malicious document can cause.
const (
	maxDepth = 200
	maxSteps = 2_000_000
	// maxBreaches is more than anyone reads.
	maxBreaches = 10_000
)

// comparison checks rule 1 for one request or response. It compares structure, so renaming a schema is allowed.
type comparison struct {
	*checker
	hook      hookdoc.Hook
	isRequest bool
	// seen stops recursion. A type that occurs twice is reported only at its first occurrence.
	seen sets.Set[[2]*spec.Schema]
}

func (c *checker) compareHooks(old, current hookdoc.Hook) error {
	if old.Request == nil || old.Response == nil || current.Request == nil || current.Response == nil {
		return errors.New("both documents must give an application/json schema for its request body and its response 200")
	}
	request := &comparison{checker: c, hook: old, isRequest: true, seen: sets.New[[2]*spec.Schema]()}
	if err := request.compare([]string{"request"}, old.Request, current.Request); err != nil {
		return err
	}
	response := &comparison{checker: c, hook: old, seen: sets.New[[2]*spec.Schema]()}
	return response.compare([]string{"response"}, old.Response, current.Response)
}

func (c *comparison) breach(path []string, message string) {
	if len(c.breaches) <= maxBreaches {
		c.report(ruleNoChange, c.hook, strings.Join(path, ""), message)
	}
}

func (c *comparison) compare(path []string, old, current *spec.Schema) error {
	old, err := c.before.Resolve(old)
	if err != nil {
		return fmt.Errorf("in the old document: %w", err)
	}
	if current, err = c.after.Resolve(current); err != nil {
		return fmt.Errorf("in the new document: %w", err)
	}
	c.steps += 1 + len(old.Properties) + len(old.Required) + len(current.Required) + len(old.Enum) + len(current.Enum)
	if c.steps > maxSteps || len(path) > maxDepth || len(c.breaches) > maxBreaches {
		return errors.New("the schemas are too large, too deep or too different to compare")
	}
	if was, is := typeName(old), typeName(current); was != is {
		c.breach(path, "changed type from "+was+" to "+is)
		return nil
	}
	if len(old.Properties) > 0 || old.Items != nil || old.AdditionalProperties != nil || len(old.AllOf)+len(old.OneOf)+len(old.AnyOf) > 0 {
		if c.seen.Has([2]*spec.Schema{old, current}) {
			return nil
		}
		c.seen.Insert([2]*spec.Schema{old, current})
	}
	c.compareEnums(path, old, current)
	c.compareRequired(path, old, current)
	return c.compareChildren(path, old, current)
}

func (c *comparison) compareChildren(path []string, old, current *spec.Schema) error {
	for _, name := range slices.Sorted(maps.Keys(old.Properties)) {
		field := append(path, "."+name) //nolint:gocritic // path is a stack
		was := old.Properties[name]
		if is, kept := current.Properties[name]; !kept {
			c.breach(field, "removed")
		} else if err := c.compare(field, &was, &is); err != nil {
			return err
		}
	}
	if old.Items != nil || current.Items != nil {
		if err := c.compare(append(path, "[]"), itemsOf(old), itemsOf(current)); err != nil {
			return err
		}
	}
	if valuesOf(old) != anyValue || valuesOf(current) != anyValue {
		if err := c.compare(append(path, ".*"), valuesOf(old), valuesOf(current)); err != nil {
			return err
		}
	}
	// The lists have equal lengths, because the type names, which include the lengths, are equal.
	was, is := slices.Concat(old.AllOf, old.OneOf, old.AnyOf), slices.Concat(current.AllOf, current.OneOf, current.AnyOf)
	for i := range was {
		if err := c.compare(append(path, ""), &was[i], &is[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) compareRequired(path []string, old, current *spec.Schema) {
	was, is := sets.New(old.Required...), sets.New(current.Required...)
	for _, name := range sets.List(is.Difference(was)) {
		c.breach(append(path, "."+name), "newly required")
	}
	for _, name := range sets.List(was.Difference(is)) {
		if _, kept := current.Properties[name]; kept && c.isRequest {
			c.breach(append(path, "."+name), "no longer required, but handlers may depend on it")
		}
	}
}

func (c *comparison) compareEnums(path []string, old, current *spec.Schema) {
	was, is := enumOf(old), enumOf(current)
	switch lost := sets.List(was.Difference(is)); {
	case len(is) == 0:
	case len(was) == 0:
		c.breach(path, "newly limited to "+strings.Join(sets.List(is), ", "))
	case len(lost) > 0:
		c.breach(path, "no longer allows "+strings.Join(lost, ", "))
	}
}

func enumOf(schema *spec.Schema) sets.Set[string] {
	values := sets.New[string]()
	for _, value := range schema.Enum {
		values.Insert(fmt.Sprint(value))
	}
	return values
}

// anyValue represents a schema that is omitted.
var anyValue = &spec.Schema{}

func itemsOf(schema *spec.Schema) *spec.Schema {
	if schema.Items == nil || schema.Items.Schema == nil {
		return anyValue
	}
	return schema.Items.Schema
}

func valuesOf(schema *spec.Schema) *spec.Schema {
	if schema.AdditionalProperties == nil || schema.AdditionalProperties.Schema == nil {
		return anyValue
	}
	return schema.AdditionalProperties.Schema
}

func typeName(schema *spec.Schema) string {
	words := slices.Clone(schema.Type)
	if schema.Format != "" {
		words = append(words, "("+schema.Format+")")
	}
	for _, part := range []struct {
		word  string
		count int
	}{{"all", len(schema.AllOf)}, {"one", len(schema.OneOf)}, {"any", len(schema.AnyOf)}} {
		if part.count > 0 {
			words = append(words, fmt.Sprintf("%s of %d", part.word, part.count))
		}
	}
	if len(words) == 0 {
		return "any value"
	}
	return strings.Join(words, " ")
}
