package main

import (
	"errors"
	"io/fs"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// writeArchive stores index as an OCI layout in a tar file.
func writeArchive(output string, tag name.Tag, index v1.ImageIndex) error {
	dir, err := os.MkdirTemp("", "image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	store, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	if err := store.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"org.opencontainers.image.ref.name": tag.TagStr(),
		// containerd, and so kind, names an imported image after this.
		"io.containerd.image.name": tag.String(),
	})); err != nil {
		return err
	}
	entries, err := readEntries(os.DirFS(dir))
	if err != nil {
		return err
	}
	file, err := os.Create(output)
	if err != nil {
		return err
	}
	return errors.Join(writeTar(file, entries), file.Close())
}

// readEntries lists a directory in name order. It drops timestamps, owners and modes, so that the archive is reproducible.
func readEntries(dir fs.FS) ([]entry, error) {
	var entries []entry
	err := fs.WalkDir(dir, ".", func(path string, item fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		if item.IsDir() {
			entries = append(entries, entry{path + "/", 0o755, nil})
			return nil
		}
		content, err := fs.ReadFile(dir, path)
		entries = append(entries, entry{path, 0o644, content})
		return err
	})
	return entries, err
}
