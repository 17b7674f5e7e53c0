package apiserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	// kubernetesVersion is a version that conda-forge has.
	kubernetesVersion = "1.34.3"

	assetsVariable = "KUBEBUILDER_ASSETS"
)

var (
	requiredBinaries = []string{"etcd", "kube-apiserver", "kubectl"}
	// Tests that need garbage collection run kube-controller-manager from the same directory.
	cachedBinaries = append([]string{"kube-controller-manager"}, requiredBinaries...)
)

// Locate returns the directory that has etcd, kube-apiserver and kubectl.
// If they are missing, it fetches them into the user's cache and says so on progress.
func Locate(ctx context.Context, progress io.Writer) (string, error) {
	return locate(ctx, progress, envtestIndexURL)
}

func locate(ctx context.Context, progress io.Writer, indexURL string) (string, error) {
	if dir := os.Getenv(assetsVariable); dir != "" {
		if err := check(dir); err != nil {
			return "", fmt.Errorf("%s is set to %s: %w", assetsVariable, dir, err)
		}
		return filepath.Abs(dir)
	}
	dir, err := locateInCache(ctx, progress, indexURL)
	if err != nil {
		return "", fmt.Errorf("cannot fetch etcd, kube-apiserver and kubectl (set %s to a directory that has them): %w", assetsVariable, err)
	}
	return dir, nil
}

func locateInCache(ctx context.Context, progress io.Writer, indexURL string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "runtime-sdk")
	dir := filepath.Join(cache, "kubernetes-"+kubernetesVersion)
	if check(dir) == nil {
		return dir, nil
	}
	downloaded := filepath.Join(cache, "envtest", envtestRelease)
	// Only conda-forge has kube-controller-manager, so micromamba is tried even if there is a download, unless it has failed before.
	failedBefore := filepath.Join(downloaded, "micromamba-failed")
	micromamba, err := exec.LookPath("micromamba")
	if _, statErr := os.Stat(failedBefore); err != nil || statErr == nil {
		return downloaded, downloadOnce(ctx, progress, indexURL, downloaded)
	}

	fmt.Fprintf(progress, "Fetching etcd and Kubernetes %s with micromamba into %s (once)\n", kubernetesVersion, dir)
	failure := populate(dir, func(scratch, staged string) error { return fetchWithMicromamba(ctx, micromamba, scratch, staged) })
	if failure == nil || ctx.Err() != nil {
		return dir, failure
	}
	fmt.Fprintf(progress, "%v\nUsing envtest's binaries instead. To try micromamba again, delete %s\n", failure, failedBefore)
	if err := downloadOnce(ctx, progress, indexURL, downloaded); err != nil {
		return "", errors.Join(failure, err)
	}
	return downloaded, os.WriteFile(failedBefore, nil, 0o600)
}

func downloadOnce(ctx context.Context, progress io.Writer, indexURL, dir string) error {
	if check(dir) == nil {
		return nil
	}
	fmt.Fprintf(progress, "Downloading etcd and Kubernetes %s into %s (once)\n", envtestVersion, dir)
	return populate(dir, func(scratch, staged string) error { return download(ctx, indexURL, scratch, staged) })
}

func check(dir string) error {
	for _, name := range requiredBinaries {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.IsDir() {
			return fmt.Errorf("it has no %s", name)
		}
	}
	return nil
}

// populate has fetch put the binaries into a staging directory, and renames that to dir.
// That way, neither an interrupt nor a second process leaves dir incomplete.
func populate(dir string, fetch func(scratch, staged string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	staged := filepath.Join(scratch, "bin")
	if err := os.Mkdir(staged, 0o750); err != nil {
		return err
	}
	if err := fetch(scratch, staged); err != nil {
		return err
	}
	if err := check(staged); err != nil {
		return fmt.Errorf("the download is incomplete: %w", err)
	}
	if check(dir) == nil {
		return nil // another process was faster
	}
	return errors.Join(os.RemoveAll(dir), os.Rename(staged, dir))
}

func fetchWithMicromamba(ctx context.Context, micromamba, scratch, staged string) error {
	prefix := filepath.Join(scratch, "env")
	output, err := exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge",
		"kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion, "etcd").CombinedOutput()
	if err != nil {
		return fmt.Errorf("micromamba failed: %w\n%s", err, bytes.TrimSpace(output))
	}
	for _, name := range cachedBinaries {
		err = errors.Join(err, os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(staged, name)))
	}
	return err
}
