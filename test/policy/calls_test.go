package policy

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/testing/policyrig"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

// slowPoll is for scenarios in which many Clusters ask at once.
const slowPoll = time.Second

const jobStep = `{name: backup, job: {namespace: NAMESPACE, template: {spec: {template: {spec: {containers: [{name: a, image: backup}]}}}}}}`

func toJSON[T []byte | []policyv1.Step](s *policyrig.Site, value T) string {
	encoded, err := json.Marshal(value)
	s.Expect(err).NotTo(HaveOccurred())
	return string(encoded)
}

func jobsOf(t *testing.T, s *policyrig.Site) func() ([]batchv1.Job, error) {
	return func() ([]batchv1.Job, error) {
		jobs := &batchv1.JobList{}
		err := s.Env.Client.List(t.Context(), jobs, client.InNamespace(s.Namespace))
		return jobs.Items, err
	}
}

func auditMode(t *testing.T, s *policyrig.Site) {
	s.Bind("jobs")
	policy := s.CreatePolicy(`mode: Audit, hooks: [BeforeClusterDelete], steps: [` + jobStep + `]`)
	cluster := s.CreateCluster("prod")
	answer, err := s.Rig.Call(t.Context(), beforeDelete, policyrig.NewRequest(beforeDelete, cluster))
	s.Expect(answer.String(), err).To(Equal(passed))
	s.Expect(answer.Warnings).To(ConsistOf(ContainSubstring("step backup: would run a Job")))
	s.Expect(s.Run().Status).To(And(HaveField("Phase", policyv1.RunWouldBlock), HaveField("Jobs", BeEmpty())))
	s.Consistently(jobsOf(t, s)).Should(BeEmpty())

	s.Patch(policy, `{"spec":{"mode":"Enforce"}}`)
	s.Expect(s.Ask(beforeDelete, cluster)()).To(HavePrefix("WaitingForJob"))
	s.Eventually(jobsOf(t, s)).Should(HaveLen(1))
}

// slowAudit has a workload cluster that never answers.
func slowAudit(t *testing.T, s *policyrig.Site) {
	leaf := testpki.Leaf(t)
	silent := testpki.Serve(t, leaf, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	s.Bind("kubeconfigs")
	s.Create(&corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "prod-kubeconfig"},
		Data:       map[string][]byte{"value": kubeconfigFor(s, silent.URL, leaf.CA, &clientcmdapi.AuthInfo{Token: "a"})},
	})
	s.CreatePolicy(`mode: Audit, hooks: [BeforeClusterDelete], steps: [{name: a, check: {expression: "true", objects: {in: Workload, apiVersion: v1, kind: Pod}}}]`)
	s.Eventually(s.Ask(beforeDelete, s.CreateCluster("prod"))).Should(Equal(passed))
	s.Expect(s.Run().Status.Message).To(ContainSubstring("the API server gave no usable answer"))
}

func hookThatCannotBlock(t *testing.T, s *policyrig.Site) {
	const hook = "AfterControlPlaneInitialized"
	s.CreatePolicy(`hooks: [AfterControlPlaneInitialized], steps: [{name: a, check: {expression: "isTrue(cluster, 'Available')", message: not yet}}]`)
	cluster := s.CreateCluster("prod")
	s.Expect(s.Rig.Call(t.Context(), hook, policyrig.NewRequest(hook, cluster))).To(And(HaveField("Status", hooks.StatusFailure), HaveField("Message", HaveSuffix("not yet"))))
	cluster.Status.Conditions = []metav1.Condition{{Type: "Available", Status: metav1.ConditionTrue, Reason: "Up", ObservedGeneration: 1, LastTransitionTime: metav1.Now()}}
	s.Expect(s.Env.Client.Status().Update(t.Context(), cluster)).To(Succeed())
	s.Expect(s.Ask(hook, cluster)()).To(Equal(passed))
}

func statusWarns(t *testing.T, s *policyrig.Site) {
	cluster := s.CreateCluster("prod")
	policy := s.CreatePolicy(signOff)
	conditions := func() ([]metav1.Condition, error) {
		err := s.Env.Client.Get(t.Context(), client.ObjectKeyFromObject(policy), policy)
		return policy.Status.Conditions, err
	}
	s.Eventually(conditions).Should(ContainElement(HaveField("Message", ContainSubstring(
		"not asked about %s/prod: ExtensionConfig runtime-sdk-policy selects only namespaces with sdk.runtime.cluster.x-k8s.io/lifecycle-hooks=enabled", s.Namespace))))
	s.Expect(s.Kubectl("", "get", "hookpolicy", policy.Name)).To(MatchRegexp(`BeforeClusterUpgrade.* +Enforce +True +1 +False`))
	s.Patch(namespaceOf(s), `{"metadata":{"labels":{"sdk.runtime.cluster.x-k8s.io/lifecycle-hooks":"enabled"}}}`)
	s.Eventually(conditions).Should(ContainElement(HaveField("Message", ContainSubstring("needs the runtime-sdk manager"))))

	// Each new label of the namespace saves waiting for the next update of the status.
	s.Patch(cluster, `{"spec":{"topology":{"classRef":{"name":"class"},"version":"`+oldVersion+`"}}}`)
	expectAfterUpdate := func(want OmegaMatcher) {
		s.Eventually(func() ([]metav1.Condition, error) {
			s.Patch(namespaceOf(s), `{"metadata":{"labels":{"update":"`+rand.Text()+`"}}}`)
			return conditions()
		}).WithPolling(slowPoll).Should(want)
	}
	expectAfterUpdate(ContainElement(HaveField("Message", ContainSubstring("ExtensionConfig runtime-sdk-policy has not been discovered"))))
	config := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: "runtime-sdk-policy"}}
	s.Expect(s.Env.Client.Status().Patch(t.Context(), config, mergePatch(
		`{"status":{"handlers":[{"name":"a.%s","requestHook":{"apiVersion":"hooks.runtime.cluster.x-k8s.io/v1alpha1","hook":%q}}]}}`, config.Name, beforeUpgrade))).To(Succeed())
	expectAfterUpdate(HaveEach(HaveField("Status", metav1.ConditionTrue)))
}

func namespaceOf(s *policyrig.Site) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
}

// delayedWatches shows that whatever was stored before a call counts, although no replica has been told.
func delayedWatches(_ *testing.T, s *policyrig.Site) {
	for _, proxy := range s.Rig.Proxies {
		for _, resource := range []string{"hookpolicies", "hookruns", "namespaces"} {
			defer proxy.DelayWatches(resource)()
		}
	}
	ask := s.Ask(beforeCreate, s.CreateCluster("prod"))
	expectBothReplicas := func(want OmegaMatcher) {
		s.Expect(ask()).To(want)
		s.Expect(ask()).To(want)
	}
	expectBothReplicas(Equal(passed))
	policy := s.CreatePolicy(`hooks: [BeforeClusterCreate], steps: [{name: a, approval: {}}]`)
	expectBothReplicas(HavePrefix("WaitingForApproval"))
	s.Patch(policy, `{"spec":{"namespaceSelector":{"matchLabels":{"gated":"yes"}}}}`)
	expectBothReplicas(Equal(passed))
	s.Patch(namespaceOf(s), `{"metadata":{"labels":{"gated":"yes"}}}`)
	expectBothReplicas(HavePrefix("WaitingForApproval"))
}

// policyThatNoLongerApplies has a run whose Job cannot start yet. It must not start after the hook has passed.
func policyThatNoLongerApplies(t *testing.T, s *policyrig.Site) {
	s.CreatePolicy(`hooks: [BeforeClusterCreate], clusterSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]},
		when: "!has(cluster.metadata.annotations)", steps: [` + jobStep + `]`)
	for name, metadata := range map[string]string{"selector": `{"labels":{"exempt":"a"}}`, "when": `{"annotations":{"a":"b"}}`} {
		cluster := s.CreateCluster(name)
		s.Eventually(s.Ask(beforeCreate, cluster)).Should(ContainSubstring("cannot start"))
		s.Patch(cluster, `{"metadata":`+metadata+`}`)
		age(t, s, cluster)
	}
	s.Eventually(s.Runs).Should(HaveEach(HaveField("Status", And(
		HaveField("Phase", policyv1.RunAbandoned), HaveField("Jobs", ConsistOf(HaveField("State", policyv1.JobCanceled)))))))
}

func unchangedBlock(t *testing.T, s *policyrig.Site) {
	s.CreatePolicy(`hooks: [BeforeClusterCreate], steps: [{name: a, check: {expression: "true", for: 1h}}, {name: b, approval: {}}]`)
	request := policyrig.NewRequest(beforeCreate, s.CreateCluster("prod"))
	first, err := s.Rig.Call(t.Context(), beforeCreate, request)
	s.Expect(first, err).To(And(HaveField("RetryAfterSeconds", int32(10)), HaveField("Reason", "CheckNotMet")))
	writes := func() []string {
		name := s.Run().Name
		return slices.Concat(s.Rig.Proxies[0].Requests("PUT", name), s.Rig.Proxies[1].Requests("PUT", name))
	}
	s.Consistently(func() (policyrig.Answer, error) { return s.Rig.Call(t.Context(), beforeCreate, request) }).Should(Equal(first))
	s.Expect(writes()).To(HaveLen(1))
}
