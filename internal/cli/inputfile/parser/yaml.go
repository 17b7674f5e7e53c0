package parser

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"runtime/metrics"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxTagDirectiveBytes bounds all %TAG lines together. The library copies a prefix for each tag that uses it,
// and compares each directive with all others.
const maxTagDirectiveBytes = 4 << 10

var tagDirective = regexp.MustCompile(`(?:\A|[\r\n\x{85}\x{2028}\x{2029}])%TAG[^\r\n]*`)

func (l limits) parseYAML(text []byte) ([][]byte, error) {
	if err := checkTagDirectives(text); err != nil {
		return nil, err
	}
	reader := &meteredReader{text: bytes.NewReader(text), limit: l.yamlAllocation}
	decoder := yaml.NewDecoder(reader)
	c := converter{maxValues: l.values}
	var documents [][]byte
	for count := 0; count <= l.documents; count++ {
		var root yaml.Node
		reader.resume()
		switch err := decoder.Decode(&root); {
		case reader.exceeded():
			return nil, limitErrorf("it has too many values or comments: reading it as YAML needs more than %d MiB of memory", l.yamlAllocation>>20)
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, SyntaxError("invalid YAML: " + strings.TrimPrefix(err.Error(), "yaml: "))
		}
		document, err := c.convert(root.Content[0])
		if err != nil {
			return nil, err
		}
		if string(document) != "null" {
			documents = append(documents, document)
		}
	}
	return nil, l.tooManyDocuments()
}

func checkTagDirectives(text []byte) error {
	if !bytes.Contains(text, []byte("%TAG")) {
		return nil
	}
	total := 0
	for _, directive := range tagDirective.FindAll(text, maxTagDirectiveBytes) {
		total += len(directive)
	}
	if total > maxTagDirectiveBytes {
		return limitErrorf("its %%TAG directives are longer than %d KiB", maxTagDirectiveBytes>>10)
	}
	return nil
}

// meteredReader stops the YAML library, which has no limits of its own, once it has allocated too much.
//
// The library builds the tree of a whole document before it returns, at some 200 bytes for each node or comment.
// Only a YAML parser can count those in advance, but the library asks for input every 512 bytes, so it is measured there.
// The measure covers all goroutines, which suits commands: they read their files before they do anything else.
type meteredReader struct {
	text        io.Reader
	limit, used uint64
	// last is the process's total at the last measurement.
	last   uint64
	sample [1]metrics.Sample
}

func (r *meteredReader) Read(p []byte) (int, error) {
	if r.exceeded() {
		return 0, io.ErrShortBuffer // parseYAML reports the real cause
	}
	return r.text.Read(p)
}

// resume leaves out what was allocated since the last measurement.
func (r *meteredReader) resume() { r.last = r.total() }

func (r *meteredReader) exceeded() bool {
	total := r.total()
	r.used, r.last = r.used+total-r.last, total
	return r.used > r.limit
}

func (r *meteredReader) total() uint64 {
	r.sample[0].Name = "/gc/heap/allocs:bytes"
	metrics.Read(r.sample[:])
	return r.sample[0].Value.Uint64()
}
