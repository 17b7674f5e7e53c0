// Package jsoncodec encodes and decodes hook traffic, and is the only package that knows which JSON library does it.
// For the types of hooks, it writes the same JSON as encoding/json and accepts the same documents, faster.
// Two differences matter to other types: a json.Number is treated as a string, and a tag that encoding/json would
// partly ignore, such as ",inline,omitempty", is an error.
package jsoncodec

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// Legacy error reporting scans every document twice.
var options = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

var uniqueOptions = json.JoinOptions(options, jsontext.AllowDuplicateNames(false))

// ErrRepeatedName is wrapped by an error of UnmarshalUnique.
var ErrRepeatedName = jsontext.ErrDuplicateName

// Unmarshal decodes a document of at most maxValues values into the pointer v.
// After an error v may be half filled.
func Unmarshal[T any](data []byte, v T, maxValues int) error {
	return unmarshal(data, v, maxValues, options)
}

// UnmarshalUnique is like Unmarshal, but returns ErrRepeatedName if an object has a name twice or sets a field twice.
func UnmarshalUnique[T any](data []byte, v T, maxValues int) error {
	return unmarshal(data, v, maxValues, uniqueOptions)
}

func unmarshal[T any](data []byte, v T, maxValues int, options json.Options) error {
	if err := CheckValueCount(data, maxValues); err != nil {
		return err
	}
	return describe(json.Unmarshal(data, v, options))
}

// CheckValueCount returns an error if a document has more than maxValues values.
func CheckValueCount(data []byte, maxValues int) error {
	if exceeds(data, maxValues) {
		return fmt.Errorf("the JSON has more than %d values", maxValues)
	}
	return nil
}

// describe writes its own messages, because the library varies its wording from one process to the next.
func describe(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		where := "the document"
		if semantic.JSONPointer != "" {
			where = fmt.Sprintf("%.200s", semantic.JSONPointer)
		}
		if semantic.Err != nil {
			return fmt.Errorf("%s is not a valid %s: %w", where, semantic.GoType, semantic.Err)
		}
		return fmt.Errorf("%s has the wrong type: want %s", where, semantic.GoType)
	}
	return err
}

func exceeds(data []byte, maxValues int) bool {
	// Each value but the first follows one of these bytes, so few documents need the exact count.
	if len(data) < maxValues ||
		bytes.Count(data, []byte(","))+bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) < maxValues {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), options)
	for values := 0; values <= maxValues; {
		container, length := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && length%2 == 0
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if !isName && token.Kind() != ']' {
			values++
		}
	}
	return true
}

// Members calls visit with each member of a top-level object, up to the first syntax error, and reports
// whether the object is whole and all that there is. value is valid only during the call.
func Members(data []byte, visit func(name string, value []byte)) (complete bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), options)
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err == nil && len(bytes.TrimLeft(data[decoder.InputOffset():], " \t\r\n")) == 0
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return false
		}
		visit(name, value)
	}
}
