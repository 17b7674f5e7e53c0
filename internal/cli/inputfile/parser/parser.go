// Package parser turns the text of a YAML or JSON file into JSON documents, in bounded time and memory.
package parser

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

const (
	// MaxBytes is the most that a request can hold. It bounds a file, and also what the file's aliases expand to.
	MaxBytes = protocol.MaxBodyBytes
	// MaxDocuments allows a file of MaxBytes with documents of 100 bytes.
	MaxDocuments = 200_000

	// maxDepth is far more than any schema needs, and stops an alias that contains itself.
	maxDepth = 500
)

// limits apply to one file.
type limits struct {
	documents, values int
	// yamlAllocation is how many bytes the YAML library may allocate.
	yamlAllocation uint64
}

var defaultLimits = limits{
	documents: MaxDocuments,
	// This allows a file of MaxBytes with 10 bytes for each value. Kubernetes objects have 20 to 40.
	values: 2 * protocol.MaxRequestValues,
	// A file of MaxBytes that holds Kubernetes objects needs at most three quarters of this.
	yamlAllocation: 640 << 20,
}

// SyntaxError reports text that is neither YAML nor JSON.
type SyntaxError string

func (e SyntaxError) Error() string { return string(e) }

// LimitError reports text that would take too much time or memory to read.
type LimitError string

func (e LimitError) Error() string { return string(e) }

func limitErrorf(format string, args ...any) error { return LimitError(fmt.Sprintf(format, args...)) }

// Parse returns the documents of UTF-8 text as JSON. It leaves out empty YAML documents, and refuses duplicate fields.
func Parse(text []byte) ([][]byte, error) { return defaultLimits.parse(text) }

func (l limits) parse(text []byte) ([][]byte, error) {
	if start := bytes.TrimSpace(text); !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		return l.parseYAML(text)
	}
	documents, jsonErr := l.parseJSON(text)
	if !isSyntaxError(jsonErr) {
		return documents, jsonErr
	}
	// YAML also accepts what is nearly JSON: trailing commas, single quotes and # comments.
	documents, err := l.parseYAML(text)
	if isSyntaxError(err) {
		return nil, jsonErr
	}
	return documents, err
}

func isSyntaxError(err error) bool {
	_, ok := errors.AsType[SyntaxError](err)
	return ok
}

func (l limits) tooManyDocuments() error {
	return limitErrorf("it has more than %d documents: split it", l.documents)
}

func tooManyValues(limit int) error { return limitErrorf("it has more than %d values", limit) }

// LineAt returns the number of the line that a byte offset is in.
func LineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}
