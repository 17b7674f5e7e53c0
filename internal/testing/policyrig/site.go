package policyrig

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// Request has the fields of every hook's request.
type Request struct {
	OperationID string             `json:"operationID"`
	Cluster     clusterv1.Cluster  `json:"cluster"`
	Machine     *clusterv1.Machine `json:"machine,omitempty"`
	From        string             `json:"fromKubernetesVersion,omitempty"`
	To          string             `json:"toKubernetesVersion,omitempty"`
	Reached     string             `json:"kubernetesVersion,omitempty"`
	Cause       string             `json:"cause,omitempty"`
}

// NewRequest takes no version, the version that was reached, or the two versions of an upgrade.
func NewRequest(hook string, cluster *clusterv1.Cluster, versions ...string) Request {
	request := Request{OperationID: hooksv1.OperationID(cluster.UID, hook, versions...), Cluster: hooksv1.ClusterForRequest(cluster)}
	if len(versions) == 1 {
		request.Reached = versions[0]
	} else if len(versions) == 2 {
		request.From, request.To = versions[0], versions[1]
	}
	return request
}

// Site is a namespace whose policies select no other namespace, so that tests can share a rig.
type Site struct {
	*harness.Tenant
	Rig *Rig
	t   testing.TB
}

// NewSite creates a namespace.
func (r *Rig) NewSite(t testing.TB) *Site {
	t.Helper()
	s := &Site{Tenant: harness.NewTenant(t, r.Env), Rig: r, t: t}
	s.SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	return s
}

// PolicyManifest returns a HookPolicy with this spec, which must be YAML in flow style without its braces.
func PolicyManifest(name, spec string) string {
	return "---\n{apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1, kind: HookPolicy, metadata: {name: " + name + "}, spec: {" + spec + "}}"
}

// CreatePolicy stores a policy with the name of the namespace. NAMESPACE in spec stands for that name.
func (s *Site) CreatePolicy(spec string) *policyv1.HookPolicy {
	s.t.Helper()
	return s.createPolicy(PolicyManifest(s.Namespace, strings.ReplaceAll(spec, "NAMESPACE", s.Namespace)))
}

// CreateExample is CreatePolicy for a file in examples/policies.
func (s *Site) CreateExample(file string) *policyv1.HookPolicy {
	s.t.Helper()
	manifest, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", "policies", file))
	s.Expect(err).NotTo(gomega.HaveOccurred())
	return s.createPolicy(string(manifest))
}

func (s *Site) createPolicy(manifest string) *policyv1.HookPolicy {
	s.t.Helper()
	policy := Decode(s.t, manifest)[0].(*policyv1.HookPolicy)
	policy.Name, policy.Spec.NamespaceSelector = s.Namespace, &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Namespace}}
	// Another scenario may have killed the replica that the webhook's connection leads to.
	s.Eventually(func() error { return client.IgnoreAlreadyExists(s.Env.Client.Create(s.t.Context(), policy)) }).Should(gomega.Succeed())
	return policy
}

// Bind gives the extension the ClusterRole runtime-sdk-policy-<role> in the namespace.
func (s *Site) Bind(role string) {
	s.t.Helper()
	s.Create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: role},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name + "-" + role},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}},
	})
}

// Ask returns a function that calls a hook, and returns its Answer as a string.
func (s *Site) Ask(hook string, cluster *clusterv1.Cluster, versions ...string) func() (string, error) {
	request := NewRequest(hook, cluster, versions...)
	return func() (string, error) {
		answer, err := s.Rig.Call(s.t.Context(), hook, request)
		return answer.String(), err
	}
}

// Runs returns the runs of the namespace's Clusters.
func (s *Site) Runs() ([]policyv1.HookRun, error) {
	runs := &policyv1.HookRunList{}
	err := s.Env.Client.List(s.t.Context(), runs, client.MatchingFields{"spec.cluster.namespace": s.Namespace})
	return runs.Items, err
}

// Run returns the only run of the namespace.
func (s *Site) Run() *policyv1.HookRun {
	s.t.Helper()
	runs, err := s.Runs()
	s.Expect(runs, err).To(gomega.HaveLen(1))
	return &runs[0]
}

// Command runs `runtime-sdk policy` in the namespace, as the admin unless args have another --kubeconfig.
func (s *Site) Command(args ...string) (string, error) {
	args = slices.Concat([]string{"policy", args[0], "--kubeconfig", s.Env.Kubeconfig, "-n", s.Namespace}, args[1:])
	output, err := exec.CommandContext(s.t.Context(), s.Rig.Binary, args...).CombinedOutput()
	return string(output), err
}
