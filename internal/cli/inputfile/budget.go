package inputfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile/parser"
)

const (
	// MaxTotalBytes bounds the JSON of all files that share a Budget. It is what two servers can record.
	MaxTotalBytes = 512 << 20
	// maxTotalStructBytes bounds the structs, lists and maps that their objects are decoded into.
	maxTotalStructBytes = 256 << 20
	// maxStructBytes is the same for one object. It allows a Cluster with over 100,000 MachineDeployments.
	maxStructBytes = 64 << 20
	// maxObjects bounds the objects of one file, whether they are documents or the items of lists.
	maxObjects = parser.MaxDocuments
)

// Budget bounds the memory of files whose objects are held at the same time. The zero value is ready to use.
// The size of the files is no such bound: aliases expand, and the two bytes {} can become a struct of hundreds.
type Budget struct {
	jsonBytes, structBytes int
}

func (b *Budget) spend(jsonBytes, structBytes int) error {
	b.jsonBytes, b.structBytes = b.jsonBytes+jsonBytes, b.structBytes+structBytes
	switch {
	case b.jsonBytes > MaxTotalBytes:
		return fmt.Errorf("the input expands to more than %d MiB of JSON: use fewer files at a time", MaxTotalBytes>>20)
	case b.structBytes > maxTotalStructBytes:
		return fmt.Errorf("the objects in the input need more than %d MiB of memory: use fewer at a time", maxTotalStructBytes>>20)
	}
	return nil
}

// Reserve returns an error if decoding the object into a value of into's type would take too much memory.
// Decode calls it. Call it before decoding o.JSON in any other way.
func (o Object) Reserve(into runtime.Object) error {
	if err := o.budget.reserve(o.JSON, into); err != nil {
		return o.Errorf("%w", err)
	}
	return nil
}

func (b *Budget) reserve(document []byte, into runtime.Object) error {
	s := sizer{decoder: json.NewDecoder(bytes.NewReader(document))}
	s.decoder.UseNumber()
	if err := s.value(reflect.TypeOf(into)); err != nil {
		return err
	}
	return b.spend(0, s.size)
}

// sizer adds up the structs, list items and map entries that a JSON document would be decoded into, without decoding it.
type sizer struct {
	decoder *json.Decoder
	size    int
	skipped json.RawMessage
}

// value reads one value that is meant for the type t. A nil type stands for an unknown field.
func (s *sizer) value(t reflect.Type) error {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
		s.size += int(t.Size())
	}
	if s.size > maxStructBytes {
		return fmt.Errorf("its lists and maps are too long: they need more than %d MiB of memory", maxStructBytes>>20)
	}
	if !isContainer(t) {
		return s.decoder.Decode(&s.skipped)
	}
	opening, err := s.decoder.Token()
	if _, ok := opening.(json.Delim); !ok {
		return err
	}
	for s.decoder.More() {
		var name json.Token
		if opening == json.Delim('{') {
			if name, err = s.decoder.Token(); err != nil {
				return err
			}
		}
		if err := s.value(s.member(t, name)); err != nil {
			return err
		}
	}
	_, err = s.decoder.Token()
	return err
}

// member counts one member of a container, and returns its type. name is nil in an array.
func (s *sizer) member(t reflect.Type, name json.Token) reflect.Type {
	switch t.Kind() {
	case reflect.Slice:
		s.size += int(t.Elem().Size())
		return t.Elem()
	case reflect.Map:
		s.size += 2 * int(t.Key().Size()+t.Elem().Size()) // a map can be half empty
		return t.Elem()
	default:
		text, _ := name.(string)
		return fieldType(t, text)
	}
}

// isContainer is false for types that decode themselves, such as RawExtension. Those keep at most their text.
func isContainer(t reflect.Type) bool {
	return t != nil && (t.Kind() == reflect.Struct || t.Kind() == reflect.Slice || t.Kind() == reflect.Map) &&
		!reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
}

// fieldType returns the type of the struct's field with this JSON name in any case, or nil.
func fieldType(t reflect.Type, name string) reflect.Type {
	for field := range t.Fields() {
		tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if tag != "" && strings.EqualFold(tag, name) {
			return field.Type
		}
		if tag == "" && field.Anonymous && field.Type.Kind() == reflect.Struct {
			if inlined := fieldType(field.Type, name); inlined != nil {
				return inlined
			}
		}
	}
	return nil
}
