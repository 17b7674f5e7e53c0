package apiserver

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
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// packScripts returns an archive in envtest's layout, with scripts that run the binaries in dir.
func packScripts(g Gomega, dir string, names ...string) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, name := range names {
		script := fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", filepath.Join(dir, name))
		g.Expect(files.WriteHeader(&tar.Header{Name: "controller-tools/envtest/" + name, Mode: 0o755, Size: int64(len(script))})).To(Succeed())
		g.Expect(io.WriteString(files, script)).To(Equal(len(script)))
	}
	g.Expect(files.Close()).To(Succeed())
	g.Expect(zipped.Close()).To(Succeed())
	return archive.Bytes()
}

// startMirror serves an index with the checksum of listed, and served as the archive.
func startMirror(t *testing.T, listed, served []byte) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("/archive", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(served) })
	mux.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "releases: {}") })
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, maxIndexBytes+1)) })
	mirror := httptest.NewServer(mux)
	mux.HandleFunc("/index", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "releases:\n  v1.34.1:\n    envtest-v1.34.1-%s-%s.tar.gz: {hash: %x, selfLink: '%s/archive'}\n",
			runtime.GOOS, runtime.GOARCH, sha512.Sum512(listed), mirror.URL)
	})
	t.Cleanup(mirror.Close)
	return mirror
}

// useEmptyHome hides the cached binaries and micromamba. It returns the directory that downloads go to.
func useEmptyHome(t *testing.T) string {
	home := t.TempDir()
	for variable, value := range map[string]string{"HOME": home, "XDG_CACHE_HOME": home, "PATH": home, assetsVariable: ""} {
		t.Setenv(variable, value)
	}
	cache, err := os.UserCacheDir()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return filepath.Join(cache, "runtime-sdk", "envtest")
}

func TestDownloadsOnceWithoutMicromamba(t *testing.T) {
	g := NewWithT(t)
	installed, err := Locate(t.Context(), os.Stderr)
	g.Expect(err).NotTo(HaveOccurred())
	archive := packScripts(g, installed, "etcd", "kube-apiserver", "kubectl", "../../../unrelated")
	mirror := startMirror(t, archive, archive)
	// Earlier releases downloaded to this directory too, so their users need not download again.
	want := filepath.Join(useEmptyHome(t), "1.34.1-"+runtime.GOOS+"-"+runtime.GOARCH)

	var progress strings.Builder
	g.Expect(locate(t.Context(), &progress, mirror.URL+"/index")).To(Equal(want))
	g.Expect(progress.String()).To(HavePrefix("Downloading"))
	g.Expect(os.ReadDir(want)).To(HaveLen(3))
	g.Expect(os.ReadDir(filepath.Dir(want))).To(HaveLen(1))
	g.Expect(exec.CommandContext(t.Context(), filepath.Join(want, "etcd"), "--version").Output()).To(ContainSubstring("etcd Version"))

	mirror.Close()
	progress.Reset()
	g.Expect(locate(t.Context(), &progress, mirror.URL+"/index")).To(Equal(want))
	g.Expect(progress.String()).To(BeEmpty())
}

func TestFailedDownloadNamesTheCauseAndLeavesNothing(t *testing.T) {
	complete, incomplete := packScripts(NewWithT(t), "", requiredBinaries...), packScripts(NewWithT(t), "", "etcd", "kubectl")
	for cause, tc := range map[string]struct {
		index          string
		listed, served []byte
	}{
		"checksum":                 {"/index", incomplete, complete},
		"it has no kube-apiserver": {"/index", incomplete, incomplete},
		"unpacking":                {"/index", complete[:40], complete[:40]},
		"does not list envtest-":   {index: "/empty"},
		"larger than 2 MiB":        {index: "/huge"},
		"HTTP 404":                 {index: "/missing"},
	} {
		t.Run(cause, func(t *testing.T) {
			g, downloads := NewWithT(t), useEmptyHome(t)
			_, err := locate(t.Context(), io.Discard, startMirror(t, tc.listed, tc.served).URL+tc.index)
			g.Expect(err).To(MatchError(And(ContainSubstring(cause), ContainSubstring(assetsVariable))))
			g.Expect(os.ReadDir(downloads)).To(BeEmpty())
		})
	}
}

// addFailingMicromamba puts a micromamba that has no package on the PATH of useEmptyHome. It returns the file that counts its calls.
func addFailingMicromamba(g Gomega) string {
	script := filepath.Join(os.Getenv("PATH"), "micromamba")
	g.Expect(os.WriteFile(script, []byte("#!/bin/sh\necho called >>\"$0.log\"\necho 'nothing provides kubernetes-server' >&2\nexit 1\n"), 0o700)).To(Succeed())
	return script + ".log"
}

func TestDownloadsOnceWhenMicromambaHasNoPackage(t *testing.T) {
	g, downloads := NewWithT(t), useEmptyHome(t)
	calls, archive := addFailingMicromamba(g), packScripts(g, "", requiredBinaries...)
	index, want := startMirror(t, archive, archive).URL+"/index", filepath.Join(downloads, envtestRelease)

	var progress strings.Builder
	g.Expect(locate(t.Context(), &progress, index)).To(Equal(want))
	g.Expect(progress.String()).To(MatchRegexp(`(?s)nothing provides kubernetes-server.*\nDownloading`))
	g.Expect(os.ReadDir(filepath.Dir(downloads))).To(HaveLen(1), "micromamba leaves nothing")

	progress.Reset()
	g.Expect(locate(t.Context(), &progress, index)).To(Equal(want))
	g.Expect(progress.String()).To(BeEmpty())
	g.Expect(os.ReadFile(calls)).To(BeEquivalentTo("called\n"))

	g.Expect(os.Remove(filepath.Join(want, "micromamba-failed"))).To(Succeed())
	g.Expect(locate(t.Context(), &progress, index)).To(Equal(want))
	g.Expect(progress.String()).NotTo(ContainSubstring("Downloading"))
	g.Expect(os.ReadFile(calls)).To(BeEquivalentTo("called\ncalled\n"))
}

func TestErrorNamesBothFailedSources(t *testing.T) {
	g := NewWithT(t)
	useEmptyHome(t)
	addFailingMicromamba(g)
	_, err := locate(t.Context(), io.Discard, startMirror(t, nil, nil).URL+"/missing")
	g.Expect(err).To(MatchError(And(ContainSubstring("nothing provides kubernetes-server"), ContainSubstring("HTTP 404"))))
}
