package deploy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	// releaseOneCommit is the first release, which had only plain manifests.
	releaseOneCommit = "e4e332e"
	// releaseOneImage is the name that its kustomizations have.
	releaseOneImage = "ghcr.io/capi-runtime/runtime-sdk:dev"

	upstreamVersion = "v1.14.2"
	upstreamImage   = registry + "/cluster-api:" + upstreamVersion
	// nextVersion has the same files as the release, for clusterctl to upgrade to.
	nextVersion = "v0.0.2-test"
)

// packImage runs hack/image of a checkout.
func packImage(checkout, name, entrypoint, binary, archive string) error {
	return runAll(command("go", "-C", filepath.Join(checkout, "hack", "image"), "run", ".", "--name", name, "--entrypoint", entrypoint, "--output", archive, runtime.GOARCH+"="+binary))
}

// releaseOne is the source of the first release, with its image in image.tar.
var releaseOne = shared("release-one", func(dir string) error {
	if err := runAll(command("git", "archive", "--prefix", filepath.Base(dir)+"/", "--output", dir+".tar", releaseOneCommit)); err != nil {
		return fmt.Errorf("the tests need commit %s; in a shallow clone, run git fetch --unshallow: %w", releaseOneCommit, err)
	}
	binary := filepath.Join(dir, "runtime-sdk")
	if err := runAll(command("tar", "-xf", dir+".tar", "-C", filepath.Dir(dir)), buildStatic(dir, binary)); err != nil {
		return err
	}
	return packImage(dir, releaseOneImage, "/runtime-sdk", binary, filepath.Join(dir, "image.tar"))
})

const providersModule = "test/peer/providers"

var clusterctlBinary = shared("clusterctl", func(link string) error {
	binary, err := output(command("go", "-C", providersModule, "tool", "-n", "clusterctl"))
	if err != nil {
		return err
	}
	return os.Symlink(strings.TrimSpace(binary), link)
})

// upstream is a clusterctl repository with the core provider of upstream Cluster API, and its image in image.tar.
var upstream = shared("upstream", func(dir string) error {
	binary, repository := filepath.Join(dir, "manager"), filepath.Join(dir, "cluster-api", upstreamVersion)
	// Linking statically, instead of turning cgo off, reuses the packages that test/peer compiles.
	if err := runAll(command("go", "-C", providersModule, "build", "-ldflags=-s -w -linkmode=external -extldflags=-static", "-o", binary, "sigs.k8s.io/cluster-api/core")); err != nil {
		return err
	}
	source, err := output(command("go", "-C", providersModule, "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api"))
	if err != nil {
		return err
	}
	source = strings.TrimSpace(source)
	components, err := output(command("kubectl", "kustomize", filepath.Join(source, "core", "config", "default")))
	if err != nil {
		return err
	}
	components = regexp.MustCompile(`image: \S+/cluster-api-controller:\S+(\s+imagePullPolicy): Always`).ReplaceAllString(components, "image: "+upstreamImage+"$1: Never")
	return errors.Join(
		os.MkdirAll(repository, 0o755),
		os.WriteFile(filepath.Join(repository, "core-components.yaml"), []byte(components), 0o644),
		os.Symlink(filepath.Join(source, "metadata.yaml"), filepath.Join(repository, "metadata.yaml")),
		packImage(testenv.Root(), upstreamImage, "/manager", binary, filepath.Join(dir, "image.tar")),
	)
})

// terminal is an operator's shell. It has helm, clusterctl and runtime-sdk, and the files of the release in its directory.
type terminal struct {
	dir string
	env []string
}

// newTerminal configures clusterctl with upstream, our three providers, and the variables.
func newTerminal(t *testing.T, kubeconfig, variables string) *terminal {
	t.Helper()
	g, home := NewWithT(t), t.TempDir()
	g.Expect(errors.Join(
		os.Symlink(releasedBinary(t), filepath.Join(home, "runtime-sdk")),
		os.Symlink(clusterctlBinary(t), filepath.Join(home, "clusterctl")),
	)).To(Succeed())

	config := variables + "\nproviders:\n- {name: cluster-api, type: CoreProvider, url: " + filepath.Join(upstream(t), "cluster-api", upstreamVersion, "core-components.yaml") + "}\n"
	for _, name := range []string{"runtime-sdk", "runtime-sdk-policy", "test-extension"} {
		provider := "runtime-extension-" + name
		for _, copied := range []string{version, nextVersion} {
			g.Expect(os.CopyFS(filepath.Join(home, provider, copied), os.DirFS(filepath.Join(released(t, "clusterctl"), provider, version)))).To(Succeed())
		}
		config += fmt.Sprintf("- {name: %s, type: RuntimeExtensionProvider, url: %s}\n", name, filepath.Join(home, provider, version, "runtime-extension-components.yaml"))
	}
	writeFile(t, filepath.Join(home, "cluster-api", "clusterctl.yaml"), config)
	return &terminal{dir: release(t), env: append(os.Environ(),
		"HOME="+home, "XDG_CONFIG_HOME="+home, "PATH="+home+":"+os.Getenv("PATH"), "KUBECONFIG="+kubeconfig, "CLUSTERCTL_DISABLE_VERSIONCHECK=true",
	)}
}

func (s *terminal) try(script string) (string, error) {
	cmd := command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	return output(cmd)
}

func (s *terminal) run(t *testing.T, script string) string {
	t.Helper()
	printed, err := s.try(script)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return printed
}

// documented returns the shell blocks that a page has from a heading to the next one, with the version of the release.
func documented(t *testing.T, page, heading string) []string {
	t.Helper()
	_, section, _ := strings.Cut(readFile(t, filepath.Join(testenv.Root(), "docs", page)), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n#")
	var scripts []string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1) {
		scripts = append(scripts, strings.ReplaceAll(block[1], "1.2.3", version[1:]))
	}
	NewWithT(t).Expect(scripts).NotTo(BeEmpty(), "commands under %q in %s", heading, page)
	return scripts
}
