package lifecycle

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

const (
	assetsVariable  = "KUBEBUILDER_ASSETS"
	managerVariable = "PEER_MANAGER_BINARY"
	// programsVariable passes the programs to the copy of the test process that has no network.
	programsVariable = "PEER_PROGRAMS"

	// releaseOneCommit is the first release. Every later one must finish the holds that it made.
	releaseOneCommit = "e4e332e"
	helmPackage      = "kubernetes-helm=4.2.0"
)

// component is a manager, with the kustomization that installs it.
type component struct{ Binary, Config string }

// programs has the paths of what the tests run. TestMain fills it in.
var programs struct {
	Core, Bootstrap, ControlPlane, InMemory component
	Clusterctl, ReleaseOne                  component
	Helm                                    string
}

// fetchPrograms does everything that may need the network.
func fetchPrograms() error {
	if fetched := os.Getenv(programsVariable); fetched != "" {
		return json.Unmarshal([]byte(fetched), &programs)
	}
	if _, err := output(kit.Root(), "go", "list", "-deps", "."); err != nil {
		return err
	}
	if err := errors.Join(fetchControlPlane(), buildUpstream(), buildReleaseOne(), fetchHelm()); err != nil {
		return err
	}
	fetched, err := json.Marshal(programs)
	if err != nil {
		return err
	}
	return os.Setenv(programsVariable, string(fetched))
}

func fetchControlPlane() error {
	if os.Getenv(assetsVariable) != "" {
		return nil
	}
	dir, err := output(kit.Root(), "go", "run", "./hack/apiserver")
	if err != nil {
		return err
	}
	return os.Setenv(assetsVariable, dir)
}

func buildUpstream() error {
	module := filepath.Join(kit.Root(), "test", "peer", "providers")
	for _, tool := range []struct {
		into        *component
		pkg, config string
	}{
		{&programs.Core, "core", "default"},
		{&programs.Bootstrap, "bootstrap/kubeadm", "default"},
		{&programs.ControlPlane, "controlplane/kubeadm", "default"},
		{&programs.InMemory, "test/infrastructure/docker", "default"},
		{&programs.Clusterctl, "cmd/clusterctl", "crd"},
	} {
		pkg := "sigs.k8s.io/cluster-api/" + tool.pkg
		binary, err := output(module, "go", "tool", "-n", pkg)
		if err != nil {
			return err
		}
		source, err := output(module, "go", "list", "-find", "-f", "{{.Dir}}", pkg)
		if err != nil {
			return err
		}
		*tool.into = component{binary, filepath.Join(source, "config", tool.config)}
	}
	return nil
}

// buildReleaseOne builds the release from the repository's history, and keeps its binary and manifests in bin/tools.
func buildReleaseOne() error {
	dir := toolPath("release-" + releaseOneCommit)
	programs.ReleaseOne = component{filepath.Join(dir, "runtime-sdk"), filepath.Join(dir, "config", "default")}
	if _, err := os.Stat(programs.ReleaseOne.Binary); err == nil {
		return nil
	}
	source, err := os.MkdirTemp("", "release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	archive := filepath.Join(source, "source.tar")
	if _, err := output(kit.Root(), "git", "archive", "--output", archive, releaseOneCommit); err != nil {
		return fmt.Errorf("the tests need commit %s; in a shallow clone, run git fetch --unshallow: %w", releaseOneCommit, err)
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for _, command := range [][]string{
		{"tar", "-xf", archive},
		{"tar", "-xf", archive, "-C", dir, "config"},
		{"go", "build", "-o", programs.ReleaseOne.Binary, "."},
	} {
		if _, err := output(source, command[0], command[1:]...); err != nil {
			return err
		}
	}
	return nil
}

// fetchHelm prefers the Helm that is on PATH.
func fetchHelm() error {
	prefix := toolPath("helm")
	fetched := filepath.Join(prefix, "bin", "helm")
	for _, candidate := range []string{"helm", fetched} {
		if path, err := exec.LookPath(candidate); err == nil {
			programs.Helm = path
			return nil
		}
	}
	programs.Helm = fetched
	if _, err := output("", "micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", helmPackage); err != nil {
		return fmt.Errorf("put helm on PATH, or micromamba to fetch it: %w", err)
	}
	return nil
}

func toolPath(name string) string { return filepath.Join(kit.Root(), "bin", "tools", name) }

// output runs a program in dir, and returns its standard output.
func output(dir, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
