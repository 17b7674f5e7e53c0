package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testhooks"
)

// testDocumentedRBAC runs discovery as a user who has only the ClusterRoles that docs/deploying.md gives to importers.
func testDocumentedRBAC(t *testing.T, env *testenv.Env) {
	roles := documentedClusterRoles(t)
	for mode, roles := range map[discovery.Mode][]rbacv1.ClusterRole{discovery.Follow: roles[:1], discovery.Own: roles} {
		t.Run(string(mode), func(t *testing.T) {
			l := &library{Tenant: harness.NewTenant(t, env), t: t, metrics: prometheus.NewRegistry()}
			restConfig := rest.CopyConfig(env.Config)
			restConfig.Impersonate.UserName = l.Namespace
			for _, role := range roles {
				grant(l, restConfig.Impersonate.UserName, role)
			}
			restConfig.Wrap(func(next http.RoundTripper) http.RoundTripper { return failOnForbidden{t, next} })
			var err error
			l.mgr, err = manager.New(restConfig, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
			l.Expect(err).NotTo(HaveOccurred())
			l.hooks = runtimeclient.New(runtimeclient.Options{Catalog: testhooks.Catalog(), Client: l.mgr.GetClient(), Registerer: l.metrics})

			mock := harness.NewMock(t, gate)
			config := l.config(mock)
			if mode == discovery.Own {
				l.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: l.Namespace, Name: "tls"}, Data: map[string][]byte{"ca.crt": mock.CA()}})
				config.Annotations = map[string]string{runtimev1.InjectCAFromSecretAnnotation: l.Namespace + "/tls"}
				config.Spec.ClientConfig.CABundle = nil
			}
			l.Create(config)
			l.start(mode)

			l.Eventually(l.handlers(hooksv1.BeforeClusterCreate)).Should(ConsistOf("gate." + config.Name))
			l.Eventually(l.Events(config)).Should(ContainElement(HavePrefix("Normal Discovered")))
		})
	}
}

// documentedClusterRoles returns the role that every importer needs, and then the one that Own mode adds.
func documentedClusterRoles(t *testing.T) []rbacv1.ClusterRole {
	g := NewWithT(t)
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "deploying.md"))
	g.Expect(err).NotTo(HaveOccurred())
	blocks := regexp.MustCompile("```yaml\n(apiVersion: rbac[^`]*)```").FindAllSubmatch(page, -1)
	g.Expect(blocks).To(HaveLen(2))
	roles := make([]rbacv1.ClusterRole, len(blocks))
	for i, block := range blocks {
		g.Expect(yaml.UnmarshalStrict(block[1], &roles[i])).To(Succeed())
	}
	return roles
}

// grant binds a copy of role to user, and waits until the API server's authorizer knows it.
func grant(l *library, user string, role rbacv1.ClusterRole) {
	role.Name = user + "-" + role.Name
	l.Create(&role)
	l.Create(&rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	})
	rule := role.Rules[0]
	l.Eventually(func() (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0]},
		}}
		err := l.Env.Client.Create(l.t.Context(), review)
		return review.Status.Allowed, err
	}).Should(BeTrue())
}

// failOnForbidden reports denied requests, which informers and Event recorders would only log.
type failOnForbidden struct {
	t    *testing.T
	next http.RoundTripper
}

func (f failOnForbidden) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := f.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusForbidden {
		f.t.Errorf("the documented roles do not allow %s %s", request.Method, request.URL)
	}
	return response, err
}
