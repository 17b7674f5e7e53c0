package jsoncodec

import (
	"encoding"
	"encoding/base64"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
)

// maxDepth ends a cycle of pointers. Deeper values are left to the library.
const maxDepth = 200

// encoder appends the JSON of v to dst. It returns nil if the library has to encode the whole message instead.
type encoder func(dst []byte, v reflect.Value, depth int) []byte

// encoders has an encoder for each reflect.Type.
var encoders sync.Map

func encoderFor(t reflect.Type) encoder {
	if found, ok := encoders.Load(t); ok {
		return found.(encoder)
	}
	e := builder{}.encoder(t)
	encoders.Store(t, e)
	return e
}

// builder has the encoders of one type and of the types that it contains. Those under construction are nil.
type builder map[reflect.Type]*encoder

func (b builder) encoder(t reflect.Type) encoder {
	e, seen := b[t]
	if !seen {
		e = new(encoder)
		b[t] = e
		*e = b.build(t)
	}
	if *e != nil {
		return *e
	}
	// The type contains itself.
	return func(dst []byte, v reflect.Value, depth int) []byte {
		if depth >= maxDepth {
			return nil
		}
		return (*e)(dst, v, depth+1)
	}
}

func implements[Interface any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Interface]())
}

func hasMarshalMethod(t reflect.Type) bool {
	return implements[json.Marshaler](t) || implements[json.MarshalerTo](t) ||
		implements[encoding.TextMarshaler](t) || implements[encoding.TextAppender](t)
}

func (b builder) build(t reflect.Type) encoder {
	switch kind := t.Kind(); {
	case implements[json.Marshaler](t) && !implements[json.MarshalerTo](t):
		return encodeMarshaler
	case hasMarshalMethod(t):
	case kind == reflect.String:
		return func(dst []byte, v reflect.Value, _ int) []byte { return appendString(dst, v.String()) }
	case kind == reflect.Bool:
		return func(dst []byte, v reflect.Value, _ int) []byte { return strconv.AppendBool(dst, v.Bool()) }
	case kind >= reflect.Int && kind <= reflect.Int64:
		return func(dst []byte, v reflect.Value, _ int) []byte { return strconv.AppendInt(dst, v.Int(), 10) }
	case kind == reflect.Pointer:
		element := b.encoder(t.Elem())
		return orNull(func(dst []byte, v reflect.Value, depth int) []byte { return element(dst, v.Elem(), depth) })
	case t == reflect.TypeFor[[]byte]():
		return orNull(encodeBytes)
	case t == reflect.TypeFor[map[string]string]():
		return orNull(encodeStringMap)
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return orNull(sliceEncoder(b.encoder(t.Elem())))
	case kind == reflect.Struct:
		if fields, ok := b.fields(t); ok {
			return structEncoder(fields)
		}
	}
	return encodeWithLibrary
}

func orNull(e encoder) encoder {
	return func(dst []byte, v reflect.Value, depth int) []byte {
		if v.IsNil() {
			return append(dst, "null"...)
		}
		return e(dst, v, depth)
	}
}

func encodeWithLibrary(dst []byte, v reflect.Value, _ int) []byte {
	if v.CanAddr() {
		v = v.Addr() // so that methods with a pointer receiver are used
	}
	encoded, err := json.Marshal(v.Interface(), options)
	if err != nil {
		return nil
	}
	return append(dst, encoded...)
}

func encodeMarshaler(dst []byte, v reflect.Value, depth int) []byte {
	if !v.CanAddr() {
		return encodeWithLibrary(dst, v, depth)
	}
	marshaler, _ := reflect.TypeAssert[json.Marshaler](v.Addr())
	raw, err := marshaler.MarshalJSON()
	if err != nil {
		return nil
	}
	return appendRaw(dst, raw)
}

func encodeBytes(dst []byte, v reflect.Value, _ int) []byte {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes()), '"')
}

func encodeStringMap(dst []byte, v reflect.Value, _ int) []byte {
	m, _ := reflect.TypeAssert[map[string]string](v)
	keys := make([]string, 0, 32) // on the stack
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	dst = append(dst, '{')
	for i, key := range keys {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendString(append(appendString(dst, key), ':'), m[key])
	}
	return append(dst, '}')
}

func sliceEncoder(element encoder) encoder {
	return func(dst []byte, v reflect.Value, depth int) []byte {
		dst = append(dst, '[')
		for i := range v.Len() {
			if i > 0 {
				dst = append(dst, ',')
			}
			if dst = element(dst, v.Index(i), depth); dst == nil {
				return nil
			}
		}
		return append(dst, ']')
	}
}
