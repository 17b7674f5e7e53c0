// Package jsonfields lists the fields that encoding/json writes for a struct.
package jsonfields

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// Field is one member of a JSON object.
type Field struct {
	Name string
	Type reflect.Type
	Tag  reflect.StructTag
	// Optional is true if the member can be left out, and Quoted if its value is written inside a string.
	Optional, Quoted bool
}

// Of lists a struct's JSON fields. Its own fields hide embedded fields of the same name.
func Of(t reflect.Type) []Field { return fieldsOf(t, nil) }

func fieldsOf(t reflect.Type, embeddedIn []reflect.Type) []Field {
	var own, promoted []Field
	for field := range t.Fields() {
		tag := field.Tag.Get("json")
		options := strings.Split(tag, ",")
		name, options := options[0], options[1:]
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case tag == "-" || field.Anonymous && slices.Contains(embeddedIn, inner):
		case field.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			for _, member := range fieldsOf(inner, append(embeddedIn, t)) {
				member.Optional = member.Optional || inner != field.Type
				promoted = append(promoted, member)
			}
		case field.IsExported():
			own = append(own, Field{
				Name:     cmp.Or(name, field.Name),
				Type:     field.Type,
				Tag:      field.Tag,
				Optional: slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero"),
				Quoted:   slices.Contains(options, "string"),
			})
		}
	}
	for _, member := range promoted {
		if !slices.ContainsFunc(own, func(f Field) bool { return f.Name == member.Name }) {
			own = append(own, member)
		}
	}
	return own
}
