package jsoncodec

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// plainName is a JSON name that needs no escaping, and that every library reads from a tag in the same way.
var plainName = regexp.MustCompile(`^[A-Za-z_$][A-Za-z0-9_.$/-]*$`)

type fieldEncoder struct {
	// key is the quoted name and the colon.
	key   string
	index []int
	// omit is nil for a field that is always written.
	omit   func(reflect.Value) bool
	encode encoder
}

type zeroer interface{ IsZero() bool }

// fields returns the fields of a struct, with those of embedded structs in their place.
// It returns false if the struct needs one of the rarer rules of encoding/json, such as that for two fields of one name.
func (b builder) fields(t reflect.Type) ([]fieldEncoder, bool) {
	var fields []fieldEncoder
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, flags, _ := strings.Cut(tag, ",")
		switch {
		case tag == "-", !f.IsExported() && !f.Anonymous:
		case f.Anonymous && name == "":
			if f.Type.Kind() != reflect.Struct || hasMarshalMethod(f.Type) || flags != "" && flags != "inline" {
				return nil, false
			}
			embedded, ok := b.fields(f.Type)
			if !ok {
				return nil, false
			}
			for _, inner := range embedded {
				inner.index = slices.Concat(f.Index, inner.index)
				fields = append(fields, inner)
			}
		default:
			name = cmp.Or(name, f.Name)
			omit, ok := omitFunc(f.Type, flags)
			if !ok || !f.IsExported() || !plainName.MatchString(name) {
				return nil, false
			}
			fields = append(fields, fieldEncoder{key: `"` + name + `":`, index: f.Index, omit: omit, encode: b.encoder(f.Type)})
		}
	}
	keys := map[string]bool{}
	for _, f := range fields {
		keys[f.key] = true
	}
	return fields, len(keys) == len(fields)
}

// omitFunc returns the test for the flags of a tag, or false if it does not support them.
func omitFunc(t reflect.Type, flags string) (func(reflect.Value) bool, bool) {
	isEmpty := emptyFunc(t)
	switch flags {
	case "":
		return nil, true
	case "omitempty":
		return isEmpty, true
	case "omitzero", "omitempty,omitzero", "omitzero,omitempty":
	default:
		return nil, false
	}
	isZero := reflect.Value.IsZero
	if implements[zeroer](t) {
		isZero = callIsZero
	} else if t.Implements(reflect.TypeFor[zeroer]()) {
		return nil, false
	}
	if flags == "omitzero" || isEmpty == nil {
		return isZero, true
	}
	return func(v reflect.Value) bool { return isEmpty(v) || isZero(v) }, true
}

// emptyFunc returns nil for a struct, which is never empty.
func emptyFunc(t reflect.Type) func(reflect.Value) bool {
	switch t.Kind() {
	case reflect.Struct:
		return nil
	case reflect.String, reflect.Slice, reflect.Map, reflect.Array:
		return func(v reflect.Value) bool { return v.Len() == 0 }
	default:
		return reflect.Value.IsZero
	}
}

func callIsZero(v reflect.Value) bool {
	if !v.CanAddr() {
		copied := reflect.New(v.Type()).Elem()
		copied.Set(v)
		v = copied
	}
	z, _ := reflect.TypeAssert[zeroer](v.Addr())
	return z.IsZero()
}

func structEncoder(fields []fieldEncoder) encoder {
	return func(dst []byte, v reflect.Value, depth int) []byte {
		dst = append(dst, '{')
		start := len(dst)
		for i := range fields {
			f, value := &fields[i], v
			for _, index := range f.index {
				value = value.Field(index)
			}
			if f.omit != nil && f.omit(value) {
				continue
			}
			if len(dst) > start {
				dst = append(dst, ',')
			}
			if dst = f.encode(append(dst, f.key...), value, depth); dst == nil {
				return nil
			}
		}
		return append(dst, '}')
	}
}
