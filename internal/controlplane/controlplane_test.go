package controlplane

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// With no micromamba on PATH, envtest downloads. That is served from loopback, with scripts that run the real binaries.
func TestDownloadsOnceWithoutMicromamba(t *testing.T) {
	g := NewWithT(t)
	installed, err := New(t.Context(), os.Stderr)
	g.Expect(err).NotTo(HaveOccurred())
	binaries := installed.BinaryAssetsDirectory
	if installed.DownloadBinaryAssets {
		g.Expect(installed.Start()).Error().NotTo(HaveOccurred())
		g.Expect(installed.Stop()).To(Succeed())
		binaries = filepath.Dir(installed.ControlPlane.KubectlPath)
	}

	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, name := range requiredBinaries {
		script := fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", filepath.Join(binaries, name))
		g.Expect(files.WriteHeader(&tar.Header{Name: "controller-tools/envtest/" + name, Mode: 0o755, Size: int64(len(script))})).To(Succeed())
		g.Expect(io.WriteString(files, script)).To(BeNumerically(">", 0))
	}
	g.Expect(files.Close()).To(Succeed())
	g.Expect(zipped.Close()).To(Succeed())
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/archive" {
			_, _ = w.Write(archive.Bytes())
			return
		}
		fmt.Fprintf(w, "releases:\n  %[1]s:\n    envtest-%[1]s-%s-%s.tar.gz: {hash: %x, selfLink: 'http://%s/archive'}\n",
			envtestVersion, runtime.GOOS, runtime.GOARCH, sha512.Sum512(archive.Bytes()), r.Host)
	}))
	defer mirror.Close()

	home := t.TempDir()
	for variable, value := range map[string]string{"HOME": home, "XDG_CACHE_HOME": home, "PATH": home, assetsVariable: ""} {
		t.Setenv(variable, value)
	}
	start := func() string {
		var progress strings.Builder
		env, err := New(t.Context(), &progress)
		g.Expect(err).NotTo(HaveOccurred())
		env.DownloadBinaryAssetsIndexURL = mirror.URL
		g.Expect(env.Start()).Error().NotTo(HaveOccurred())
		g.Expect(env.Stop()).To(Succeed())
		g.Expect(env.ControlPlane.KubectlPath).To(HavePrefix(home))
		return progress.String()
	}
	g.Expect(start()).To(HavePrefix("Downloading"))
	mirror.Close()
	g.Expect(start()).To(BeEmpty())
}
