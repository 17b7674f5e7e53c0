package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	// kubernetesVersion is one that conda-forge has. envtest publishes fewer patch releases.
	kubernetesVersion = "1.34.3"
	envtestVersion    = "v1.34.1"

	assetsVariable = "KUBEBUILDER_ASSETS"
)

var (
	requiredBinaries = []string{"etcd", "kube-apiserver", "kubectl"}
	// Tests that need garbage collection run kube-controller-manager from the same folder.
	cachedBinaries = append([]string{"kube-controller-manager"}, requiredBinaries...)
)

// source says where the binaries are, or where envtest is to download them to.
type source struct {
	dir      string
	download bool
}

func locate(ctx context.Context, progress io.Writer) (source, error) {
	if dir := os.Getenv(assetsVariable); dir != "" {
		if err := check(dir); err != nil {
			return source{}, fmt.Errorf("%s is set to %s: %w", assetsVariable, dir, err)
		}
		dir, err := filepath.Abs(dir)
		return source{dir: dir}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return source{}, fmt.Errorf("no folder to keep etcd and kube-apiserver in; set %s: %w", assetsVariable, err)
	}
	cache = filepath.Join(cache, "runtime-sdk")
	dir := filepath.Join(cache, "kubernetes-"+kubernetesVersion)
	if check(dir) == nil {
		return source{dir: dir}, nil
	}
	if micromamba, err := exec.LookPath("micromamba"); err == nil {
		fmt.Fprintf(progress, "Fetching etcd and Kubernetes %s with micromamba into %s (once)\n", kubernetesVersion, dir)
		return source{dir: dir}, install(ctx, micromamba, dir)
	}
	dir = filepath.Join(cache, "envtest")
	if _, err := os.Stat(dir); err != nil {
		fmt.Fprintf(progress, "Downloading etcd and Kubernetes %s into %s (once)\n", envtestVersion, dir)
	}
	return source{dir: dir, download: true}, nil
}

func check(dir string) error {
	for _, name := range requiredBinaries {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.IsDir() {
			return fmt.Errorf("it has no %s", name)
		}
	}
	return nil
}

// install fills dir in one rename, so that neither an interrupt nor a second process leaves it half done.
func install(ctx context.Context, micromamba, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "fetch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	prefix, staged := filepath.Join(scratch, "env"), filepath.Join(scratch, "bin")
	output, err := exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge",
		"kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion, "etcd").CombinedOutput()
	if err != nil {
		return fmt.Errorf("micromamba could not fetch the control plane; set %s to a folder with etcd, kube-apiserver and kubectl: %w\n%s", assetsVariable, err, output)
	}
	err = os.Mkdir(staged, 0o750)
	for _, name := range cachedBinaries {
		err = errors.Join(err, os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(staged, name)))
	}
	if err != nil {
		return fmt.Errorf("collecting the control plane's binaries: %w", err)
	}
	if check(dir) == nil {
		return nil // another process was faster
	}
	return errors.Join(os.RemoveAll(dir), os.Rename(staged, dir))
}
