// Command image packs static Linux binaries into a reproducible OCI archive, with no daemon and no network.
//
//	image --name REPOSITORY:TAG --entrypoint /PATH --output FILE ARCH=BINARY...
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

func main() {
	reference := flag.String("name", "", "REPOSITORY:TAG of the image")
	entrypoint := flag.String("entrypoint", "", "Where the binary goes in the image, such as /runtime-sdk")
	output := flag.String("output", "", "The archive to write")
	flag.Parse()
	if err := run(*reference, *entrypoint, *output, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(reference, entrypoint, output string, binaries []string) error {
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("--name %q is not REGISTRY/REPOSITORY:TAG: %w", reference, err)
	}
	if path.Dir(entrypoint) != "/" || output == "" || len(binaries) == 0 {
		return errors.New("--entrypoint /NAME, --output FILE and at least one ARCH=BINARY are required")
	}
	var index v1.ImageIndex = empty.Index
	for _, argument := range binaries {
		arch, binary, ok := strings.Cut(argument, "=")
		if !ok {
			return fmt.Errorf("%q is not ARCH=BINARY", argument)
		}
		platform := v1.Platform{OS: "linux", Architecture: arch}
		image, err := newImage(platform, binary, entrypoint, tag.TagStr())
		if err != nil {
			return fmt.Errorf("packing %s: %w", binary, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	if err := writeArchive(output, tag, index); err != nil {
		return fmt.Errorf("writing %s: %w", output, err)
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	fmt.Printf("%s@%s\n", tag, digest)
	return nil
}
