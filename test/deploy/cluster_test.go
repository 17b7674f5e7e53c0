package deploy

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/internal/testenv"
)

// cluster is a real control plane with cert-manager. This test plays its kubelet and kube-proxy.
type cluster struct {
	*testenv.Env
	// t owns the processes, so that they outlast the subtest that started them.
	t      *testing.T
	images map[string]*image
	// resolve holds the manager's --resolve flags, which take the place of cluster DNS.
	resolve []string

	mu   sync.Mutex
	pods []*pod
	turn int
}

var certManager = shared("certmanager", func(binary string) error {
	_, err := output(command("go", "-C", "test/deploy", "build", "-o", binary, "./certmanager"))
	return err
})

const egressConfig = `
apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection:
    proxyProtocol: HTTPConnect
    transport:
      uds: {udsName: %s}
`

func startCluster(t *testing.T, configure ...func(*envtest.Environment)) *cluster {
	t.Helper()
	c := &cluster{t: t, images: map[string]*image{}}
	for _, name := range []string{"runtime-sdk", "test-extension"} {
		c.images[registry+"/"+name+":"+version] = unpack(t, released(t, name+".oci.tar"))
	}
	certManagerBinary := certManager(t)
	certManagerDir := run(t, command("go", "-C", "test/deploy", "list", "-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager"))

	socket := filepath.Join(t.TempDir(), "s")
	c.Env = testenv.Start(t, append(configure, func(env *envtest.Environment) {
		env.CRDDirectoryPaths = []string{filepath.Join(strings.TrimSpace(certManagerDir), "deploy", "crds")}
		env.ControlPlane.GetAPIServer().Configure().
			Disable("disable-admission-plugins"). // envtest turns ServiceAccount off
			Set("egress-selector-config-file", writeFile(t, filepath.Join(t.TempDir(), "egress.yaml"), fmt.Sprintf(egressConfig, socket)))
	})...)
	c.serveClusterIPs(socket)

	testenv.Run(t, command(filepath.Join(filepath.Dir(c.ControlPlane.GetAPIServer().Path), "kube-controller-manager"),
		"--kubeconfig", c.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--service-account-private-key-file", filepath.Join(c.ControlPlane.GetAPIServer().CertDir, "sa-signer.key"),
		"--controllers=deployment,replicaset,serviceaccount,serviceaccount-token,root-ca-cert-publisher,clusterrole-aggregation"))
	issuer := command(certManagerBinary)
	issuer.Env = append(issuer.Env, "KUBECONFIG="+c.Kubeconfig)
	testenv.Run(t, issuer)
	return c
}

func (c *cluster) kubectl(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	printed, err := c.Kubectl(t.Context(), stdin, args...)
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", args, err, printed)
	}
	return printed
}

// apply fails on a warning too, such as Pod Security's.
func (c *cluster) apply(t *testing.T, manifest string) {
	t.Helper()
	NewWithT(t).Expect(c.kubectl(t, manifest, "apply", "-f", "-")).NotTo(ContainSubstring("Warning"))
}

// field returns a function for Eventually that reads a JSONPath of an object.
func (c *cluster) field(namespace, object, path string) func() (string, error) {
	return func() (string, error) {
		return c.Kubectl(c.t.Context(), "", "get", "--namespace", namespace, object, "-o", "jsonpath={"+path+"}")
	}
}

// allows asks the API server's authorizer. The resource is written as in RBAC, with its group after a dot.
func (c *cluster) allows(t *testing.T, user, verb, resource, namespace string) bool {
	t.Helper()
	attributes := &authorizationv1.ResourceAttributes{Verb: verb, Namespace: namespace}
	resource, attributes.Group, _ = strings.Cut(resource, ".")
	attributes.Resource, attributes.Subresource, _ = strings.Cut(resource, "/")
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user, Groups: []string{"system:authenticated"}, ResourceAttributes: attributes,
	}}
	NewWithT(t).Expect(c.Client.Create(t.Context(), review)).To(Succeed())
	return review.Status.Allowed
}
