package jsoncodec

import (
	"bytes"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json"
)

// MaxScratchBytes is the largest buffer worth keeping for reuse. One huge message must not hold its memory forever.
const MaxScratchBytes = 1 << 20

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Marshal encodes v.
func Marshal[T any](v T) ([]byte, error) {
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	encoded, err := Append((*buffer)[:0], v)
	if err != nil || cap(encoded) > MaxScratchBytes {
		return encoded, err
	}
	*buffer = encoded
	return bytes.Clone(encoded), nil
}

// Append encodes v at the end of dst.
//
// The types that hooks are made of have encoders of our own, which take about half of the library's time.
// The library encodes all other types, and reports every error.
func Append[T any](dst []byte, v T) ([]byte, error) {
	if value := reflect.ValueOf(v); value.IsValid() {
		if encoded := encoderFor(value.Type())(dst, value, 0); encoded != nil {
			return encoded, nil
		}
	}
	encoded, err := json.Marshal(v, options)
	if err != nil {
		return nil, err
	}
	return append(dst, encoded...), nil
}
