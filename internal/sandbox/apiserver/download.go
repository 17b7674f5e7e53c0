package apiserver

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"sigs.k8s.io/yaml"
)

const (
	// envtestIndexURL lists the archives that the controller-tools project publishes for envtest, with their SHA-512 sums.
	envtestIndexURL = "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml"
	// envtestVersion differs from kubernetesVersion because that project publishes fewer patch releases.
	envtestVersion = "1.34.1"
	envtestRelease = envtestVersion + "-" + runtime.GOOS + "-" + runtime.GOARCH

	// maxIndexBytes is enough for thousands of archives.
	maxIndexBytes = 2 << 20
	// maxFileBytes bounds the archive and each file in it. kube-apiserver, the largest, has about 100 MiB.
	maxFileBytes = 1 << 30
	// downloadTimeout allows for a slow connection, and ends a download that has stalled.
	downloadTimeout = 30 * time.Minute
)

type publishedArchive struct {
	SHA512 string `json:"hash"`
	URL    string `json:"selfLink"`
}

// download puts envtest's published binaries into dir. It unpacks nothing until the checksum is verified.
func download(ctx context.Context, indexURL, scratch, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	published, err := findArchive(ctx, indexURL)
	if err != nil {
		return err
	}
	archive, err := os.CreateTemp(scratch, "archive-")
	if err != nil {
		return err
	}
	defer archive.Close()
	checksum := sha512.New()
	if err := get(ctx, published.URL, io.MultiWriter(archive, checksum), maxFileBytes); err != nil {
		return err
	}
	if hex.EncodeToString(checksum.Sum(nil)) != published.SHA512 {
		return fmt.Errorf("the checksum of %s does not match the one in %s", published.URL, indexURL)
	}
	if err := extract(io.NewSectionReader(archive, 0, maxFileBytes), dir); err != nil {
		return fmt.Errorf("unpacking %s: %w", published.URL, err)
	}
	return nil
}

func findArchive(ctx context.Context, indexURL string) (publishedArchive, error) {
	var content bytes.Buffer
	if err := get(ctx, indexURL, &content, maxIndexBytes); err != nil {
		return publishedArchive{}, err
	}
	var index struct {
		Releases map[string]map[string]publishedArchive `json:"releases"`
	}
	if err := yaml.Unmarshal(content.Bytes(), &index); err != nil {
		return publishedArchive{}, fmt.Errorf("%s is not an index of releases: %w", indexURL, err)
	}
	name := "envtest-v" + envtestRelease + ".tar.gz"
	archive, ok := index.Releases["v"+envtestVersion][name]
	if !ok {
		return publishedArchive{}, fmt.Errorf("%s does not list %s", indexURL, name)
	}
	return archive, nil
}

func get(ctx context.Context, url string, w io.Writer, maxBytes int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered with HTTP %d", url, response.StatusCode)
	}
	size, err := io.Copy(w, io.LimitReader(response.Body, maxBytes+1))
	if err != nil {
		return fmt.Errorf("downloading %s: %w", url, err)
	}
	if size > maxBytes {
		return fmt.Errorf("%s is larger than %d MiB", url, maxBytes>>20)
	}
	return nil
}

// extract writes the required binaries into dir, wherever they are in the archive, and ignores all other files.
func extract(archive io.Reader, dir string) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		name := path.Base(header.Name)
		if header.Typeflag != tar.TypeReg || !slices.Contains(requiredBinaries, name) {
			continue
		}
		if header.Size > maxFileBytes {
			return fmt.Errorf("its %s is larger than %d MiB", name, maxFileBytes>>20)
		}
		binary, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700) //nolint:gosec // It has to be executable.
		if err != nil {
			return err
		}
		_, err = io.CopyN(binary, files, header.Size)
		if err := errors.Join(err, binary.Close()); err != nil {
			return err
		}
	}
}
