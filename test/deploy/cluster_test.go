package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// cluster is a real control plane with one real node. Only an isolated test can start one.
type cluster struct {
	*testenv.Env
	*serviceProxy
	// t owns the processes, so that they outlast the subtest that started them.
	t *testing.T
}

var certManager = shared("certmanager", func(binary string) error {
	_, err := output(command("go", "-C", "test/deploy", "build", "-o", binary, "./certmanager"))
	return err
})

var certManagerCRDs = shared("certmanager-crds", func(link string) error {
	dir, err := output(command("go", "-C", "test/deploy", "list", "-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager"))
	if err != nil {
		return err
	}
	return os.Symlink(filepath.Join(strings.TrimSpace(dir), "deploy", "crds"), link)
})

// startCluster returns a cluster that has cert-manager and the images of the release.
func startCluster(t *testing.T, configure ...func(*envtest.Environment)) *cluster {
	t.Helper()
	c := startAPIServer(t, append(configure, func(env *envtest.Environment) {
		env.CRDDirectoryPaths = append(env.CRDDirectoryPaths, certManagerCRDs(t))
	})...)
	issuer := command(certManager(t))
	issuer.Env = append(issuer.Env, "KUBECONFIG="+c.Kubeconfig)
	testenv.Run(t, issuer)
	c.startNode()
	importImage(t, released(t, "runtime-sdk.oci.tar"))
	importImage(t, released(t, "test-extension.oci.tar"))
	return c
}

// startAPIServer returns a cluster that has no controllers and no node yet.
func startAPIServer(t *testing.T, configure ...func(*envtest.Environment)) *cluster {
	t.Helper()
	if !isIsolated() {
		t.Fatal("A cluster changes the network, so start it inside isolated")
	}
	// On loopback, a prefix makes each of its addresses local.
	for _, prefix := range []string{serviceRange, nodeIP + "/32"} {
		run(t, command("busybox", "ip", "address", "add", prefix, "dev", "lo"))
	}
	return &cluster{t: t, Env: testenv.Start(t, append(configure, func(env *envtest.Environment) {
		server := env.ControlPlane.GetAPIServer()
		server.Address, server.Port = apiServerIP, "443"
		// This turns ServiceAccount back on. No controller would remove the taint of a new node.
		server.Configure().Set("disable-admission-plugins", "TaintNodesByCondition").Set("service-cluster-ip-range", serviceRange)
	})...)}
}

func (c *cluster) kubectl(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	printed, err := c.Kubectl(t.Context(), stdin, args...)
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", args, err, printed)
	}
	return printed
}

// apply also fails on a warning, such as one from Pod Security admission.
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
