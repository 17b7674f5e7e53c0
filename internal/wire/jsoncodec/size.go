package jsoncodec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// growthFactor allows for a slice or map that grows: its old and its new storage exist at the same time.
	growthFactor = 3
	// minMapEntries is how many entries Go makes room for in the smallest map.
	minMapEntries = 8
	// invalidUTF8Factor allows for invalid bytes. Each becomes three, in a buffer and then again in the string.
	invalidUTF8Factor = 6
)

// Sizer estimates how much memory Unmarshal needs to decode a document into one Go type. The length of the document
// is not enough to tell: "{}," can become a struct of hundreds of bytes, while an embedded raw object is only copied.
// A Sizer is safe for concurrent use.
type Sizer struct {
	root *layout
	// perObject is the most that an object or a null can allocate anywhere in the type, and perValue the most that any other value can.
	perObject, perValue int64
}

// layout describes what decoding allocates for one Go type. It is nil for a type that holds only its own text.
type layout struct {
	// fixed is allocated once for a value: what a pointer points to, or an empty map.
	fixed int64
	// perElement is allocated for each element of a slice or a map.
	perElement int64
	element    *layout
	fields     []field
}

type field struct {
	name   string
	layout *layout
}

// NewSizer returns the Sizer of a type.
func NewSizer(t reflect.Type) *Sizer {
	b := &layoutBuilder{known: map[reflect.Type]*layout{}}
	b.sizer.root = b.layoutOf(t)
	sizer := b.sizer
	return &sizer
}

// UpperBound returns a number that is never below Estimate. It is much faster, because it only counts characters.
func (s *Sizer) UpperBound(data []byte) int64 {
	count := func(text string) int64 { return int64(bytes.Count(data, []byte(text))) }
	objects := count("{")
	return textSize(data) + (objects+count("null"))*s.perObject + (1+objects+count("[")+count(","))*s.perValue
}

// Estimate returns the bytes that decoding data needs. It counts up to the first syntax error, where Unmarshal stops too.
func (s *Sizer) Estimate(data []byte) int64 {
	size, _ := s.root.measure(jsontext.NewDecoder(bytes.NewBuffer(data), options))
	return min(textSize(data)+size, s.UpperBound(data))
}

func textSize(data []byte) int64 {
	if utf8.Valid(data) {
		return int64(len(data))
	}
	return invalidUTF8Factor * int64(len(data))
}

// measure reads one value.
func (l *layout) measure(decoder *jsontext.Decoder) (int64, error) {
	kind := decoder.PeekKind()
	if l == nil || kind == 'n' {
		_, err := decoder.ReadValue()
		return 0, err
	}
	size := l.fixed
	if kind != '{' && kind != '[' || l.perElement == 0 && l.fields == nil {
		_, err := decoder.ReadValue()
		return size, err
	}
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		child := l.element
		if kind == '{' {
			var name jsontext.Token
			if name, err = decoder.ReadToken(); err != nil {
				break
			}
			if l.fields != nil {
				child = l.field(name.String())
			}
		}
		var childSize int64
		childSize, err = child.measure(decoder)
		size += l.perElement + childSize
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return size, err
}

// field matches names as Unmarshal does: exactly, or else without regard to case.
func (l *layout) field(name string) *layout {
	i := slices.IndexFunc(l.fields, func(f field) bool { return f.name == name })
	if i < 0 {
		i = slices.IndexFunc(l.fields, func(f field) bool { return strings.EqualFold(f.name, name) })
	}
	if i < 0 {
		return nil
	}
	return l.fields[i].layout
}

type layoutBuilder struct {
	known map[reflect.Type]*layout
	sizer Sizer
}

var untypedObject = reflect.TypeFor[map[string]any]()

func (b *layoutBuilder) layoutOf(t reflect.Type) *layout {
	if l, ok := b.known[t]; ok {
		return l
	}
	l := &layout{}
	b.known[t] = l // A type can contain itself.
	target := t
	for target.Kind() == reflect.Pointer {
		target = target.Elem()
		l.fixed += sizeOf(target)
	}
	if target.Kind() == reflect.Interface || decodesItself(target) && holdsUntypedObject(target) {
		target = untypedObject
	}
	switch kind := target.Kind(); {
	case decodesItself(target):
	case kind == reflect.Struct:
		l.fields = b.fieldsOf(target)
	case kind == reflect.Map:
		entry := sizeOf(target.Key()) + sizeOf(target.Elem())
		l.fixed += minMapEntries * entry
		l.perElement, l.element = growthFactor*entry, b.layoutOf(target.Elem())
	case kind == reflect.Slice || kind == reflect.Array:
		l.perElement, l.element = growthFactor*sizeOf(target.Elem()), b.layoutOf(target.Elem())
	}
	b.raiseBound(target, l.fixed)
	if l.perElement > 0 {
		b.raiseBound(target.Elem(), l.perElement+l.element.fixed)
	}
	return l
}

// raiseBound records that a value of type t can allocate size bytes.
func (b *layoutBuilder) raiseBound(t reflect.Type, size int64) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	// Unmarshal stops at the first value of the wrong type, so only an object or a null adds a struct or a map.
	if (t.Kind() == reflect.Struct || t.Kind() == reflect.Map) && !decodesItself(t) {
		b.sizer.perObject = max(b.sizer.perObject, size)
	} else {
		b.sizer.perValue = max(b.sizer.perValue, size)
	}
}

func (b *layoutBuilder) fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); f.IsExported() && name != "-" {
			fields = append(fields, field{name: cmp.Or(name, f.Name), layout: b.layoutOf(f.Type)})
		}
	}
	return fields
}

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

// holdsUntypedObject reports whether t is like unstructured.Unstructured.
func holdsUntypedObject(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Type == untypedObject })
}

func sizeOf(t reflect.Type) int64 {
	return int64(t.Size()) //nolint:gosec // No type is that large.
}
