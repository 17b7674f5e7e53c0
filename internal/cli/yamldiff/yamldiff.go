// Package yamldiff shows the difference between two JSON values as a YAML diff.
package yamldiff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

const (
	// maxLineBytes has room for a base64 file in a template.
	maxLineBytes = 16 << 10
	// maxBytes limits the output to more than a person would read.
	maxBytes = 1 << 20
)

// Unified returns a unified diff of two values as YAML, safe for a terminal. It is empty only if they are equal.
func Unified(fromName, toName string, from, to jsondiff.Value) string {
	paths := jsondiff.Paths(from, to)
	if len(paths) == 0 {
		return ""
	}
	diff := udiff.Unified(fromName, toName, render(from), render(to))
	if diff == "" {
		diff = "They differ at " + strings.Join(paths, ", ") + ", in a way that YAML does not show.\n"
	}
	return clean(diff)
}

// YAML returns a value as YAML that is safe for a terminal.
func YAML(value jsondiff.Value) string { return clean(render(value)) }

func render(value jsondiff.Value) string {
	if value == nil {
		return ""
	}
	text, err := Document(value)
	if err != nil {
		return "# " + err.Error() + "\n"
	}
	return text
}

// Document returns a value as YAML that reads back as the same value, however long it is. YAML escapes control characters.
func Document(value jsondiff.Value) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	// The converter reads JSON as YAML, which rejects some characters that JSON allows, and takes one for a line break.
	data = unreadable.ReplaceAllFunc(data, func(character []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(character)[0]) })
	data, err = yaml.JSONToYAML(data)
	return string(data), err
}

var unreadable = regexp.MustCompile(`[\x{7f}-\x{9f}\x{fffe}\x{ffff}]`)

func clean(text string) string {
	var b strings.Builder
	for line := range strings.Lines(safetext.Cut(text, maxBytes)) {
		b.WriteString(safetext.Clean(strings.TrimSuffix(line, "\n"), maxLineBytes) + "\n")
	}
	return b.String()
}
