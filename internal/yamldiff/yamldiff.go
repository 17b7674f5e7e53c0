// Package yamldiff shows people how two JSON values differ.
package yamldiff

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/safetext"
)

const (
	// maxLineBytes has room for a base64 file in a template.
	maxLineBytes = 16 << 10
	// maxBytes is more than anybody reads.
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
	data, err := yaml.Marshal(value)
	if err != nil {
		return "# " + err.Error() + "\n"
	}
	return string(data)
}

func clean(text string) string {
	var b strings.Builder
	for line := range strings.Lines(safetext.Cut(text, maxBytes)) {
		b.WriteString(safetext.Clean(strings.TrimSuffix(line, "\n"), maxLineBytes) + "\n")
	}
	return b.String()
}
