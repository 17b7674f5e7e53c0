package deploy

import (
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testpki"
)

func TestReleaseIsWholeAndKnowsItsVersion(t *testing.T) {
	g := NewWithT(t)
	check := command("sha256sum", "--check", "--strict", "SHA256SUMS")
	check.Dir = release(t)
	g.Expect(strings.Fields(strings.ReplaceAll(run(t, check), ": OK", ""))).To(ConsistOf(
		"LICENSE", "openapi.yaml", "runtime-sdk-linux-"+runtime.GOARCH, "runtime-sdk.oci.tar", "test-extension.oci.tar",
		"runtime-sdk.yaml", "runtime-sdk-standalone.yaml", "runtime-sdk-monitoring.yaml", "test-extension.yaml",
	))
	g.Expect(run(t, command(releasedBinary(t), "version"))).To(HavePrefix("runtime-sdk " + version + " "))
	g.Expect(run(t, command(releasedBinary(t), "version", "-o", "json"))).To(ContainSubstring(`"version": "` + version + `"`))
}

func TestReleaseNeedsAVersion(t *testing.T) {
	_, err := output(command("make", "release", "VERSION=1.2"))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("such as VERSION=v1.2.3")))
}

func TestWorkflowIsValid(t *testing.T) {
	run(t, command("actionlint", "-shellcheck=", ".github/workflows/ci.yaml"))
}

func TestImagesAreReproducible(t *testing.T) {
	release(t)
	again := t.TempDir()
	run(t, makeInto(again, "image"))
	for _, name := range []string{"runtime-sdk.oci.tar", "test-extension.oci.tar"} {
		run(t, command("cmp", released(t, name), filepath.Join(again, name)))
	}
}

func TestImageAnswersDiscoveryAsNonRootOnAReadOnlyRoot(t *testing.T) {
	g := NewWithT(t)
	extension := unpack(t, released(t, "test-extension.oci.tar"))
	g.Expect(extension.Process.User).To(And(HaveField("UID", 65532), HaveField("GID", 65532)))

	// In a user namespace the process owns its files, so what a real user 65532 may do is read off their modes.
	files := run(t, command("find", extension.rootfs, "-mindepth", "1", "-printf", "%m %P\n"))
	g.Expect(strings.Split(strings.TrimSpace(files), "\n")).To(ConsistOf(
		"755 test-extension", "755 etc", "644 etc/group", "644 etc/passwd", "755 etc/ssl", "755 etc/ssl/certs", "644 etc/ssl/certs/ca-certificates.crt",
		"1777 tmp", "755 tmp/kubebuilder-envtest",
	))
	roots := readFile(t, filepath.Join(extension.rootfs, "etc/ssl/certs/ca-certificates.crt"))
	g.Expect(x509.NewCertPool().AppendCertsFromPEM([]byte(roots))).To(BeTrue())
	g.Expect(strings.Count(roots, "BEGIN CERTIFICATE")).To(BeNumerically(">", 50))

	mounts := map[string]string{"/certs": testpki.Dir(t, testpki.Leaf(t))}
	addr := testenv.FreeAddress(t)
	serving := extension.start(t, mounts, nil, "--addr", addr, "--cert-dir", "/certs")
	g.Eventually(serving.Output).Should(ContainSubstring("Serving hooks"))

	// The other image is the caller.
	caller := unpack(t, released(t, "runtime-sdk.oci.tar")).start(t, mounts, nil, "discover", "--url", "https://"+addr, "--ca-file", "/certs/ca.crt")
	g.Expect(caller.ExitCode()).To(BeZero())
	g.Expect(caller.Output()).To(ContainSubstring("before-cluster-create"))

	g.Expect(readFile(t, fmt.Sprintf("/proc/%d/uid_map", serving.pid))).To(MatchRegexp(`^\s*65532\s+\d+\s+1\s*$`))
	g.Expect(readFile(t, fmt.Sprintf("/proc/%d/status", serving.pid))).To(MatchRegexp(`CapEff:\s+0+\n`))
	g.Expect(os.WriteFile(fmt.Sprintf("/proc/%d/root/file", serving.pid), nil, 0o600)).To(MatchError(syscall.EROFS))
	serving.signal(t, syscall.SIGTERM)
	g.Expect(serving.ExitCode()).To(BeZero())
}
