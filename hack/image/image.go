package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"io"
	"os"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user is distroless's nonroot, by number so that the kubelet can enforce runAsNonRoot.
const user = "65532:65532"

// epoch is used for every timestamp, so that the same binaries give the same digests.
var epoch = time.Unix(0, 0).UTC()

// entry is a file of a layer, or a directory if its name ends in a slash. Root owns it.
type entry struct {
	name    string
	mode    int64
	content []byte
}

func newImage(platform v1.Platform, binary, entrypoint, version string) (v1.Image, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	// The base is a separate layer, so that all our images share it.
	base, err := newLayer(
		entry{"etc/", 0o755, nil},
		entry{"etc/group", 0o644, []byte("nonroot:x:65532:\n")},
		entry{"etc/passwd", 0o644, []byte("nonroot:x:65532:65532::/:/sbin/nologin\n")},
		entry{"etc/ssl/", 0o755, nil},
		entry{"etc/ssl/certs/", 0o755, nil},
		entry{"etc/ssl/certs/ca-certificates.crt", 0o644, caRoots()},
		entry{"tmp/", 0o1777, nil},
	)
	if err != nil {
		return nil, err
	}
	top, err := newLayer(entry{strings.TrimPrefix(entrypoint, "/"), 0o755, program})
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		Created:      v1.Time{Time: epoch},
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       user,
			Entrypoint: []string{entrypoint},
			WorkingDir: "/",
			Labels: map[string]string{
				"org.opencontainers.image.source":   "https://github.com/capi-runtime/runtime-sdk",
				"org.opencontainers.image.licenses": "Apache-2.0",
				"org.opencontainers.image.version":  version,
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, base, top)
}

// caRoots returns Mozilla's root certificates. It leaves out those that are trusted only up to a date, because PEM cannot express that.
func caRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}

func newLayer(entries ...entry) (v1.Layer, error) {
	var content bytes.Buffer
	if err := writeTar(&content, entries); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

func writeTar(w io.Writer, entries []entry) error {
	archive := tar.NewWriter(w)
	for _, e := range entries {
		if err := archive.WriteHeader(&tar.Header{Name: e.name, Mode: e.mode, Size: int64(len(e.content)), ModTime: epoch}); err != nil {
			return err
		}
		if _, err := archive.Write(e.content); err != nil {
			return err
		}
	}
	return archive.Close()
}
