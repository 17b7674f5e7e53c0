package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// The layout of a sandbox folder is a stored format.
const (
	format         = 1
	markerFile     = "sandbox.json"
	kubeconfigFile = "kubeconfig"
	kubectlFile    = "bin/kubectl"
	etcdDir        = "etcd"
	logsDir        = "logs"

	maxMarkerBytes = 4 << 10
)

// ErrUnusableDir is wrapped by every complaint about the folder.
var ErrUnusableDir = errors.New("cannot use the folder")

type marker struct {
	Format int `json:"format"`
}

// folder is a sandbox's folder, locked for one process.
type folder struct {
	dir   string
	files []*os.File
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func openFolder(dir string) (*folder, error) {
	absolute, err := filepath.Abs(dir)
	f := &folder{dir: absolute}
	if err == nil {
		err = f.claim()
	}
	if err != nil {
		f.close()
		return nil, fmt.Errorf("%w %s: %w", ErrUnusableDir, dir, err)
	}
	return f, nil
}

func (f *folder) claim() error {
	if _, err := os.Stat(f.path(markerFile)); err != nil {
		for _, name := range []string{kubeconfigFile, kubectlFile, etcdDir, logsDir} {
			if _, err := os.Lstat(f.path(name)); err == nil {
				return fmt.Errorf("it is not a sandbox, and its %s would be overwritten: pick another --dir", name)
			}
		}
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	file, err := f.open(markerFile, os.O_RDWR)
	if err != nil {
		return err
	}
	if err := lock(file); err != nil {
		return fmt.Errorf("another sandbox may be running in it: %w", err)
	}
	if err := checkMarker(file); err != nil {
		return err
	}
	// A sandbox that was killed leaves its etcd running, and a second one would wait for this lock for ever.
	if database, err := os.Open(f.path(etcdDir + "/member/snap/db")); err == nil {
		defer database.Close()
		if lock(database) != nil {
			return fmt.Errorf("the etcd of a sandbox that was killed still runs: end it and its kube-apiserver (see `pgrep -af %s`)", f.path(etcdDir))
		}
	}
	return errors.Join(os.MkdirAll(f.path(etcdDir), 0o700), os.MkdirAll(f.path(logsDir), 0o700), os.MkdirAll(filepath.Dir(f.path(kubectlFile)), 0o700))
}

func checkMarker(file *os.File) error {
	content, err := io.ReadAll(io.LimitReader(file, maxMarkerBytes))
	if err != nil {
		return err
	}
	if len(content) == 0 {
		return json.NewEncoder(file).Encode(marker{Format: format})
	}
	var m marker
	if err := json.Unmarshal(content, &m); err != nil || m.Format < 1 {
		return fmt.Errorf("its %s was not written by a sandbox", markerFile)
	}
	if m.Format > format {
		return fmt.Errorf("a newer runtime-sdk wrote it, in format %d", m.Format)
	}
	return nil
}

func (f *folder) open(name string, flag int) (*os.File, error) {
	file, err := os.OpenFile(f.path(name), flag|os.O_CREATE, 0o600)
	if err == nil {
		f.files = append(f.files, file)
	}
	return file, err
}

func (f *folder) log(name string) (*os.File, error) {
	return f.open(logsDir+"/"+name+".log", os.O_WRONLY|os.O_TRUNC)
}

// publish writes what a user needs to reach the sandbox.
func (f *folder) publish(kubeconfig []byte, kubectl string) error {
	if err := os.WriteFile(f.path(kubeconfigFile), kubeconfig, 0o600); err != nil {
		return err
	}
	if kubectl == f.path(kubectlFile) {
		return nil // the user keeps the control plane's binaries here
	}
	return errors.Join(os.RemoveAll(f.path(kubectlFile)), os.Symlink(kubectl, f.path(kubectlFile)))
}

func (f *folder) close() {
	for _, file := range slices.Backward(f.files) {
		_ = file.Close()
	}
}
