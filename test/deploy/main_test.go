// Package deploy tests what a release ships: images, manifests, alerts and the Tiltfile. Run it with `make test-deploy`.
package deploy

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	version  = "v0.0.1-test"
	registry = "registry.test/sdk"
	platform = "linux/" + runtime.GOARCH

	managerImage   = registry + "/runtime-sdk:" + version
	extensionImage = registry + "/test-extension:" + version
)

// scratch is a directory for files that several tests share.
var scratch string

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	_ = flag.Set("test.parallel", "8") // the tests mostly wait, and the command line can still change it
	if isIsolated() {
		scratch = os.Getenv(scratchVariable)
		m.Run()
		return
	}
	var err error
	if scratch, err = os.MkdirTemp("", "deploy-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// command returns a command that runs in the checkout's root.
func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = testenv.Root(), os.Environ()
	return cmd
}

// output returns what cmd printed on stdout. If cmd fails, the error contains stdout and stderr.
func output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	stdout, err := output(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return stdout
}

// runAll runs commands in order, until one fails.
func runAll(cmds ...*exec.Cmd) error {
	for _, cmd := range cmds {
		if _, err := output(cmd); err != nil {
			return err
		}
	}
	return nil
}

// buildStatic builds the main package in dir with the flags of the release, so that both use the same compiled packages.
func buildStatic(dir, binary string) *exec.Cmd {
	cmd := command("go", "-C", dir, "build", "-trimpath", "-ldflags=-s -w", "-o", binary, ".")
	cmd.Env = append(cmd.Env, "CGO_ENABLED=0")
	return cmd
}

// shared returns a function that returns a path in scratch. Its first call runs build to create what is at that path.
func shared(name string, build func(path string) error) func(*testing.T) string {
	once := sync.OnceValue(func() error {
		if !isIsolated() {
			return build(filepath.Join(scratch, name))
		}
		if _, err := os.Stat(filepath.Join(scratch, name)); err != nil {
			return fmt.Errorf("pass %s to isolated, which builds it: %w", name, err)
		}
		return nil
	})
	return func(t *testing.T) string {
		t.Helper()
		if err := once(); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(scratch, name)
	}
}

func makeInto(dist, target string) *exec.Cmd {
	return command("make", target, "VERSION="+version, "REGISTRY="+registry, "PLATFORMS="+platform, "DIST="+dist)
}

// release is the directory of a release for this platform: what `make release` builds, without updating the baselines.
var release = shared("release", func(dir string) error {
	_, err := output(makeInto(dir, "release-files"))
	return err
})

func released(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(release(t), name)
}

func releasedBinary(t *testing.T) string {
	t.Helper()
	return released(t, "runtime-sdk-linux-"+runtime.GOARCH)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// writeFile also makes the directories. The file is executable, in case it is a script.
func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
	return path
}

func decodeAll(t *testing.T, manifest string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewBufferString(manifest)); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(object); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatal(err)
		}
		objects = append(objects, object)
	}
}

// find returns the only object of a kind in a manifest.
func find[T any](t *testing.T, manifest, kind string) *T {
	t.Helper()
	g := NewWithT(t)
	var matches []*unstructured.Unstructured
	g.Expect(decodeAll(t, manifest)).To(ContainElement(WithTransform((*unstructured.Unstructured).GetKind, Equal(kind)), &matches))
	g.Expect(matches).To(HaveLen(1))
	encoded, err := matches[0].MarshalJSON()
	g.Expect(err).NotTo(HaveOccurred())
	object := new(T)
	g.Expect(yaml.UnmarshalStrict(encoded, object)).To(Succeed())
	return object
}
