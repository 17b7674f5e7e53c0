package deploy

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	nodeName = "node"
	// These addresses exist only in the test's own network namespace, which has no route to anywhere else.
	nodeIP       = "10.2.0.1"
	podRange     = "10.1.0.0/24"
	serviceRange = "10.0.0.0/24"
	apiServerIP  = "10.0.0.1"

	// busyboxImage also serves as the sandbox image.
	busyboxImage = "registry.test/busybox:local"
	socket       = "/run/containerd/containerd.sock"
)

const containerdConfig = `
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "` + busyboxImage + `"
  disable_cgroup = true
  disable_apparmor = true
  restrict_oom_score_adj = true
  disable_hugetlb_controller = true
  [plugins."io.containerd.grpc.v1.cri".containerd]
    snapshotter = "native"
  [plugins."io.containerd.grpc.v1.cri".cni]
    conf_dir = "/run/cni"
    bin_dir = %q
[plugins."io.containerd.internal.v1.opt"]
  path = "/run/opt"
`

const networkConfig = `{"cniVersion": "0.4.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "subnet": "` + podRange + `", "routes": [{"dst": "0.0.0.0/0"}]}}]}`

const kubeletConfig = `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true}
containerRuntimeEndpoint: unix://` + socket + `
address: 127.0.0.1
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
resolvConf: ""
# A mounted Secret is updated this often. The default is a minute.
syncFrequency: 3s
# The host's disk may be nearly full, and the image cannot be pulled again.
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
`

const controllers = "deployment,replicaset,job,ttl-after-finished,endpointslice,garbagecollector,namespace," +
	"serviceaccount,serviceaccount-token,root-ca-cert-publisher,clusterrole-aggregation"

// startNode runs all that Pods need: the controllers, the scheduler, containerd, a kubelet and the proxy for Services.
func (c *cluster) startNode() {
	t, g, dir := c.t, NewWithT(c.t), c.t.TempDir()
	t.Helper()
	common := []string{"--kubeconfig", c.Kubeconfig, "--secure-port=0", "--leader-elect=false"}
	testenv.Run(t, command("kube-controller-manager", append(common, "--controllers="+controllers, "--kube-api-qps=200", "--kube-api-burst=200",
		"--service-account-private-key-file", filepath.Join(c.ControlPlane.GetAPIServer().CertDir, "sa-signer.key"))...))
	testenv.Run(t, command("kube-scheduler", common...))
	c.startServiceProxy()

	plugin, err := exec.LookPath("host-local")
	g.Expect(err).NotTo(HaveOccurred())
	writeFile(t, "/run/cni/pods.conflist", networkConfig)
	testenv.Run(t, command("containerd", "--config", writeFile(t, filepath.Join(dir, "containerd.toml"), fmt.Sprintf(containerdConfig, filepath.Dir(plugin)))))
	g.Eventually(func() (string, error) { return output(ctr("version")) }).ShouldNot(BeEmpty())
	importImage(t, writeFile(t, filepath.Join(dir, "busybox.tar"), string(busyboxArchive(g))))

	testenv.Run(t, command("kubelet", "--config", writeFile(t, filepath.Join(dir, "kubelet.yaml"), kubeletConfig),
		"--kubeconfig", c.Kubeconfig, "--hostname-override", nodeName, "--node-ip", nodeIP))
	g.Eventually(func() error { return c.Client.Get(t.Context(), client.ObjectKey{Name: nodeName}, &corev1.Node{}) }).Should(Succeed())
	t.Cleanup(func() {
		if t.Failed() {
			c.describePods(t)
		}
	})
}

func ctr(args ...string) *exec.Cmd {
	return command("ctr", append([]string{"--address", socket, "--namespace", "k8s.io"}, args...)...)
}

// importImage gives the node the image in an OCI archive, under the name that the archive has for it. The node cannot pull images.
func importImage(t *testing.T, archive string) {
	t.Helper()
	run(t, ctr("images", "import", "--snapshotter", "native", archive))
}

// tagImage gives an imported image another name, which must include a registry.
func tagImage(t *testing.T, image, name string) {
	t.Helper()
	run(t, ctr("images", "tag", image, name))
}

// busyboxArchive returns the image in the format of `docker save`.
func busyboxArchive(g Gomega) []byte {
	pack := func(files fstest.MapFS) []byte {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		g.Expect(writer.AddFS(files)).To(Succeed())
		g.Expect(writer.Close()).To(Succeed())
		return archive.Bytes()
	}
	path, err := exec.LookPath("busybox")
	g.Expect(err).NotTo(HaveOccurred())
	busybox, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	files := fstest.MapFS{"bin/busybox": {Data: busybox, Mode: 0o755}}
	for _, program := range []string{"sh", "sleep", "cat", "grep"} {
		files["bin/"+program] = &fstest.MapFile{Data: []byte("busybox"), Mode: os.ModeSymlink | 0o777}
	}
	layer := pack(files)
	return pack(fstest.MapFS{
		"layer.tar":     {Data: layer},
		"manifest.json": {Data: []byte(`[{"Config": "config.json", "RepoTags": ["` + busyboxImage + `"], "Layers": ["layer.tar"]}]`)},
		"config.json": {Data: fmt.Appendf(nil, `{"os": "linux", "architecture": %q, "config": {"Env": ["PATH=/bin"], "Cmd": ["sleep", "86400"]},
			"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`, runtime.GOARCH, sha256.Sum256(layer))},
	})
}
