package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Every later release has to open a directory with this layout.
const (
	format         = 1
	markerFile     = "sandbox.json"
	kubeconfigFile = "kubeconfig"
	kubectlFile    = "bin/kubectl"
	etcdDir        = "etcd"
	logsDir        = "logs"
	// keysDir holds the keys of one run, and is removed afterwards.
	keysDir = ".runtime-sdk-credentials"

	maxMarkerBytes = 4 << 10
	// etcdExitTimeout is how long the etcd of a sandbox that was just killed may take to exit.
	etcdExitTimeout = 5 * time.Second
)

// ErrUnusableDir is wrapped by every error about the directory.
var ErrUnusableDir = errors.New("cannot use the directory")

type marker struct {
	Format int `json:"format"`
}

// directory is a sandbox's directory, locked for one process.
type directory struct {
	dir   string
	files []*os.File
}

func (d *directory) path(name string) string { return filepath.Join(d.dir, filepath.FromSlash(name)) }

func openDirectory(ctx context.Context, dir string) (*directory, error) {
	absolute, err := filepath.Abs(dir)
	d := &directory{dir: absolute}
	if err == nil {
		err = d.claim(ctx)
	}
	if err != nil {
		d.close()
		return nil, fmt.Errorf("%w %s: %w", ErrUnusableDir, dir, err)
	}
	return d, nil
}

func (d *directory) claim(ctx context.Context) error {
	if _, err := os.Stat(d.path(markerFile)); err != nil {
		for _, name := range []string{kubeconfigFile, kubectlFile, etcdDir, logsDir, keysDir} {
			if _, err := os.Lstat(d.path(name)); err == nil {
				return fmt.Errorf("it is not a sandbox, and its %s would be overwritten: pick another --dir", name)
			}
		}
	}
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return err
	}
	file, err := d.open(markerFile, os.O_RDWR)
	if err != nil {
		return err
	}
	if err := lock(file); err != nil {
		return fmt.Errorf("another sandbox may be running in it: %w", err)
	}
	if err := checkMarker(file); err != nil {
		return err
	}
	if err := d.checkEtcdHasExited(ctx); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(d.path(etcdDir), 0o700), os.MkdirAll(d.path(logsDir), 0o700), os.MkdirAll(filepath.Dir(d.path(kubectlFile)), 0o700))
}

// checkEtcdHasExited looks for an etcd that still has the database open, because a second one would wait for it forever.
// Sandboxes of earlier releases leave their etcd running when they are killed.
func (d *directory) checkEtcdHasExited(ctx context.Context) error {
	database, err := os.Open(d.path(etcdDir + "/member/snap/db"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer database.Close()
	if wait.PollUntilContextTimeout(ctx, readyPoll, etcdExitTimeout, true, func(context.Context) (bool, error) { return lock(database) == nil, nil }) != nil {
		return fmt.Errorf("the etcd of an earlier sandbox is still running: stop it and its kube-apiserver (see `pgrep -af %s`)", d.path(etcdDir))
	}
	return nil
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

func (d *directory) open(name string, flag int) (*os.File, error) {
	file, err := os.OpenFile(d.path(name), flag|os.O_CREATE, 0o600)
	if err == nil {
		d.files = append(d.files, file)
	}
	return file, err
}

func (d *directory) log(name string) (*os.File, error) {
	return d.open(logsDir+"/"+name+".log", os.O_WRONLY|os.O_TRUNC)
}

// publish writes the kubeconfig and links kubectl.
func (d *directory) publish(kubeconfig []byte, kubectl string) error {
	if err := os.WriteFile(d.path(kubeconfigFile), kubeconfig, 0o600); err != nil {
		return err
	}
	if kubectl == d.path(kubectlFile) {
		return nil // the user keeps the control plane's binaries here
	}
	return errors.Join(os.RemoveAll(d.path(kubectlFile)), os.Symlink(kubectl, d.path(kubectlFile)))
}

func (d *directory) close() {
	for _, file := range slices.Backward(d.files) {
		_ = file.Close()
	}
}
