// Package docfile reads a user's OpenAPI file. It is apart from hookdoc, which the library links without any command.
package docfile

import (
	"io"

	"k8s.io/kube-openapi/pkg/spec3"

	"github.com/capi-runtime/runtime-sdk/internal/hookdoc"
	"github.com/capi-runtime/runtime-sdk/internal/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/jsoncodec"
)

// maxValues is some fifty times what our own document has. Each can become a schema of half a kilobyte.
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
