package deploy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testenv"
)

// image is an OCI archive, as umoci unpacks it for a container runtime.
type image struct {
	rootfs  string
	Process struct {
		User struct{ UID, GID int }
		Args []string
	}
}

func unpack(t *testing.T, archive string) *image {
	t.Helper()
	layout, bundle := t.TempDir(), filepath.Join(t.TempDir(), "bundle")
	run(t, command("tar", "-xf", archive, "-C", layout))
	run(t, command("umoci", "unpack", "--rootless", "--image", layout+":"+version, bundle))
	unpacked := &image{rootfs: filepath.Join(bundle, "rootfs")}
	NewWithT(t).Expect(json.Unmarshal([]byte(readFile(t, filepath.Join(bundle, "config.json"))), unpacked)).To(Succeed())
	return unpacked
}

// container is a process that sees only its image and its mounts, all read-only, as the image's user and with no capability.
type container struct {
	*testenv.Process
	// pid is that of the program. bubblewrap passes no signal on to it.
	pid int
}

// start runs the image's entrypoint. mounts maps paths in the container to folders.
func (i *image) start(t *testing.T, mounts, env map[string]string, args ...string) *container {
	t.Helper()
	g := NewWithT(t)
	options := []string{
		"--unshare-user", "--uid", strconv.Itoa(i.Process.User.UID), "--gid", strconv.Itoa(i.Process.User.GID),
		"--cap-drop", "ALL", "--die-with-parent", "--clearenv", "--chdir", "/", "--info-fd", "3",
	}
	entries, err := os.ReadDir(i.rootfs)
	g.Expect(err).NotTo(HaveOccurred())
	for _, entry := range entries {
		options = append(options, "--ro-bind", filepath.Join(i.rootfs, entry.Name()), "/"+entry.Name())
	}
	for path, dir := range mounts {
		options = append(options, "--ro-bind", dir, path)
	}
	for name, value := range env {
		options = append(options, "--setenv", name, value)
	}
	cmd := command("bwrap", slices.Concat(options, []string{"--remount-ro", "/", "--"}, i.Process.Args, args)...)

	reader, writer, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	defer reader.Close()
	cmd.ExtraFiles = []*os.File{writer}
	process := testenv.Run(t, cmd)
	g.Expect(writer.Close()).To(Succeed())
	var info struct {
		PID int `json:"child-pid"`
	}
	g.Expect(json.NewDecoder(reader).Decode(&info)).To(Succeed(), "bubblewrap did not start")
	return &container{Process: process, pid: info.PID}
}

func (c *container) signal(t *testing.T, signal syscall.Signal) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(c.Done()).NotTo(BeClosed())
	g.Expect(syscall.Kill(c.pid, signal)).To(Succeed())
}
