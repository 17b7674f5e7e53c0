// Package docfile reads a user's OpenAPI file. It is separate from hookdoc, so that the library does not import command-line code.
package docfile

import (
	"io"

	"k8s.io/kube-openapi/pkg/spec3"

	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookdoc"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

// maxValues limits memory use: each JSON value can become a schema of half a kilobyte. Our own document is about fifty times smaller.
const maxValues = 200_000

// Read returns the hooks of a YAML or JSON file.
func Read(path string, stdin io.Reader) (*hookdoc.Document, error) {
	data, err := inputfile.JSON(path, stdin)
	if err != nil {
		return nil, err
	}
	source := &spec3.OpenAPI{}
	if err := jsoncodec.Unmarshal(data, source, maxValues); err != nil {
		return nil, inputfile.Errorf(path, "cannot read it as OpenAPI 3.0: %w", err)
	}
	document, err := hookdoc.New(source)
	if err != nil {
		return nil, inputfile.Errorf(path, "%w", err)
	}
	return document, nil
}
