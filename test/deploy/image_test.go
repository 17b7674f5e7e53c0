package deploy

import (
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

func expectMinimalImage(t *testing.T) {
	g, root := NewWithT(t), t.TempDir()
	run(t, ctr("images", "mount", "--snapshotter", "native", extensionImage, root))
	defer func() { run(t, command("umount", root)) }()
	files := run(t, command("find", root, "-mindepth", "1", "-printf", "%m %P\n"))
	g.Expect(strings.Split(strings.TrimSpace(files), "\n")).To(ConsistOf(
		"755 test-extension", "755 etc", "644 etc/group", "644 etc/passwd", "755 etc/ssl", "755 etc/ssl/certs", "644 etc/ssl/certs/ca-certificates.crt",
		"1777 tmp",
	))
	roots := readFile(t, filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"))
	g.Expect(x509.NewCertPool().AppendCertsFromPEM([]byte(roots))).To(BeTrue())
	g.Expect(strings.Count(roots, "BEGIN CERTIFICATE")).To(BeNumerically(">", 50))
}

// expectImagesRunAsNonRoot runs both images in Pods that name no user, and has one call the other.
func (c *cluster) expectImagesRunAsNonRoot(t *testing.T) {
	const manifest = `
apiVersion: v1
kind: Pod
metadata: {namespace: default, name: %s}
spec:
  restartPolicy: Never
  hostAliases: [%s]
  volumes: [{name: certs, secret: {secretName: certs}}]
  containers:
  - name: main
    image: %s
    args: [%s]
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: certs, mountPath: /certs}]
`
	g := NewWithT(t)
	c.kubectl(t, "", "create", "secret", "generic", "certs", "--from-file", testpki.Dir(t, testpki.Leaf(t, "extension.test")))
	serving := c.runPod(t, fmt.Sprintf(manifest, "serving", "", extensionImage, `"--addr=:9443", --cert-dir=/certs`))
	g.Eventually(serving.logs).Should(ContainSubstring("Serving hooks"))

	caller := c.runPod(t, fmt.Sprintf(manifest, "caller", "{hostnames: [extension.test], ip: "+serving.Status.PodIP+"}",
		managerImage, `discover, "--url=https://extension.test:9443", --ca-file=/certs/ca.crt`))
	c.expectExitZero(t, caller)
	g.Expect(caller.logs()).To(ContainSubstring("before-cluster-create"))

	serving.expectUnprivileged(t)
	serving.stop(t, syscall.SIGTERM)
	c.expectExitZero(t, serving)
}

// expectUnprivileged asks the kernel about the container's process.
func (p *pod) expectUnprivileged(t *testing.T) {
	t.Helper()
	g, process := NewWithT(t), fmt.Sprintf("/proc/%d/", p.pid(t))
	g.Expect(readFile(t, process+"status")).To(And(MatchRegexp(`Uid:(\s+65532){4}\n`), MatchRegexp(`Gid:(\s+65532){4}\n`), MatchRegexp(`CapEff:\s+0+\n`)))
	g.Expect(os.WriteFile(process+"root/file", nil, 0o600)).To(MatchError(syscall.EROFS))
}
