package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"k8s.io/klog/v2"
)

const (
	// maxRecordingsPerHook stops a hook that is called often from using all of the space.
	maxRecordingsPerHook = 1000
	// maxRecordedBytes fits in a small emptyDir.
	maxRecordedBytes = 256 << 20
)

// volatileFields differ between requests that mean the same: upstream Cluster API generates new item UIDs for every call.
var volatileFields = regexp.MustCompile(`"(?:uid|resourceVersion)"\s*:\s*"[^"]*"`)

// recorder stores each distinct request body, as it arrived, in <Hook>-<16 hex digits>.json. It never deletes one.
type recorder struct {
	dir string

	mu sync.Mutex
	// lastProblem is the last error that was logged. A repeated error is logged only once.
	lastProblem string
}

// record stores a request. If that fails, it logs the error and the call goes on.
func (r *recorder) record(ctx context.Context, hook string, body []byte) {
	if r.dir == "" {
		return
	}
	name := fmt.Sprintf("%s-%x.json", hook, hashWithoutVolatileFields(body)[:8])

	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.store(hook, name, body)
	if path, ok := errors.AsType[*os.PathError](err); ok {
		err = path.Err // Drop the temporary file's name, which differs each time.
	}
	if err != nil && err.Error() != r.lastProblem {
		r.lastProblem = err.Error()
		klog.FromContext(ctx).Error(err, "Not recording a request", "dir", r.dir)
	}
}

func hashWithoutVolatileFields(body []byte) []byte {
	hash := sha256.New()
	for match := volatileFields.FindIndex(body); match != nil; match = volatileFields.FindIndex(body) {
		hash.Write(body[:match[0]])
		body = body[match[1]:]
	}
	hash.Write(body)
	return hash.Sum(nil)
}

func (r *recorder) store(hook, name string, body []byte) error {
	path := filepath.Join(r.dir, name)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return err
	}
	if err := r.checkRoom(hook, len(body)); err != nil {
		return err
	}
	// The file is renamed into place, so that a reader never sees half a request. Its mode is 0600.
	partial, err := os.CreateTemp(r.dir, ".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(body)
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// checkRoom reads the directory each time, so that the limits apply across restarts and deleting files makes room.
func (r *recorder) checkRoom(hook string, size int) error {
	entries, err := os.ReadDir(r.dir)
	if err != nil {
		return err
	}
	ofHook := 0
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), hook+"-") {
			ofHook++
		}
	}
	if ofHook >= maxRecordingsPerHook {
		return fmt.Errorf("the directory holds %d requests of %s: delete some to record more", maxRecordingsPerHook, hook)
	}
	total := int64(size)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
	}
	if total > maxRecordedBytes {
		return fmt.Errorf("the directory would exceed %d MiB: delete some requests to record more", maxRecordedBytes>>20)
	}
	return nil
}
