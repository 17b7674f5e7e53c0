package deploy

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	managerUser      = "system:serviceaccount:" + managerNamespace + ":runtime-sdk-manager"
	extensionConfigs = "extensionconfigs.runtime.cluster.x-k8s.io"
)

// expectRestricted shows that the namespace's Pods were checked: a violating Deployment is accepted, but gets no Pod.
func (c *cluster) expectRestricted(t *testing.T, namespace string) {
	t.Helper()
	g := NewWithT(t)
	g.Expect(c.kubectl(t, "", "create", "deployment", "violating", "--namespace", namespace, "--image=none")).To(ContainSubstring("would violate PodSecurity"))
	g.Eventually(c.field(namespace, "deployment/violating", ".status.conditions[*].message")).Should(ContainSubstring(`violates PodSecurity "restricted`))
	c.kubectl(t, "", "delete", "deployment", "violating", "--namespace", namespace)

	for _, p := range c.readyPods(t, namespace) {
		p.expectUnprivileged(t)
		g.Expect(readFile(t, fmt.Sprintf("/proc/%d/status", p.pid(t)))).To(And(MatchRegexp(`Seccomp:\s+2\n`), MatchRegexp(`NoNewPrivs:\s+1\n`)))
		g.Expect(p.Spec.TopologySpreadConstraints).To(ConsistOf(HaveField("LabelSelector", selects(p.Labels))))
		g.Expect(p.Spec.Containers).To(HaveEach(And(
			HaveField("SecurityContext.ReadOnlyRootFilesystem", HaveValue(BeTrue())),
			HaveField("Resources.Requests", HaveLen(2)),
		)))
		budgets := &policyv1.PodDisruptionBudgetList{}
		g.Expect(c.Client.List(t.Context(), budgets, client.InNamespace(namespace))).To(Succeed())
		g.Expect(budgets.Items).To(ConsistOf(HaveField("Spec.Selector", selects(p.Labels))))
	}
}

// expectReachableFromManager inspects the NetworkPolicy, because this cluster has a network plugin that does not enforce it.
func (c *cluster) expectReachableFromManager(t *testing.T, namespace string) {
	t.Helper()
	g := NewWithT(t)
	policies, p := &networkingv1.NetworkPolicyList{}, c.readyPods(t, namespace)[0]
	g.Expect(c.Client.List(t.Context(), policies, client.InNamespace(namespace))).To(Succeed())
	g.Expect(policies.Items).To(HaveLen(1))
	policy := policies.Items[0].Spec
	g.Expect(&policy.PodSelector).To(selects(p.Labels))
	g.Expect(policy.Ingress).To(ConsistOf(And(
		HaveField("Ports", ConsistOf(HaveField("Port.StrVal", p.Spec.Containers[0].Ports[0].Name))),
		HaveField("From", ConsistOf(HaveField("NamespaceSelector", And(
			selects(map[string]string{corev1.LabelMetadataName: managerNamespace}),
			Not(selects(map[string]string{corev1.LabelMetadataName: workloads})),
		)))),
	)))
}

func selects(set labels.Set) OmegaMatcher {
	return Satisfy(func(selector *metav1.LabelSelector) bool {
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		return err == nil && !parsed.Empty() && parsed.Matches(set)
	})
}

func (c *cluster) expectLimitedAccounts(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	const extensionUser = "system:serviceaccount:" + extensionNamespace + ":test-extension"
	for _, role := range []string{"admin", "cluster-admin"} {
		c.kubectl(t, "", "create", "clusterrolebinding", "test-"+role, "--clusterrole", role, "--user", role)
		g.Eventually(c.allows).WithArguments(t, role, "create", "deployments.apps", workloads).Should(BeTrue())
	}
	for _, verb := range []string{"create", "update", "patch", "delete"} {
		g.Expect(c.allows(t, "cluster-admin", verb, extensionConfigs, "")).To(BeTrue())
		g.Expect(c.allows(t, "admin", verb, extensionConfigs, "")).To(BeFalse())
		g.Expect(c.allows(t, extensionUser, verb, extensionConfigs, "")).To(BeFalse())
		g.Expect(c.allows(t, managerUser, verb, extensionConfigs, "")).To(Equal(verb == "patch"))
	}
	g.Expect(c.allows(t, extensionUser, "get", "secrets", extensionNamespace)).To(BeFalse())
	g.Expect(c.allows(t, extensionUser, "list", "configmaps", extensionNamespace)).To(BeFalse())
}

func expectNothingForbidden(t *testing.T, pods []*pod) {
	t.Helper()
	for _, p := range pods {
		NewWithT(t).Expect(p.logs()).To(And(Not(BeEmpty()), Not(ContainSubstring("forbidden"))))
	}
}
