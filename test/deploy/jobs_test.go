package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/policyrig"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	beforeUpgrade, beforeDelete = "BeforeClusterUpgrade", "BeforeClusterDelete"
	passed                      = policyrig.Passed
)

// TestPolicyJobs runs the Jobs of HookPolicies as real Pods.
func TestPolicyJobs(t *testing.T) { isolated(t, testPolicyJobs) }

func testPolicyJobs(t *testing.T) {
	// The garbage collector looks for new kinds only twice a minute, so the node starts after the CRDs are there.
	c := startAPIServer(t, testenv.WithCRDs(manifests.ClusterCRD()))
	rig := policyrig.Start(t, c.Env, releasedBinary(t), 2)
	c.startNode()
	t.Run("together", func(t *testing.T) {
		for name, run := range map[string]func(site){
			"a Job passes, and gets its context as text": jobPasses,
			"a Job fails and is retried":                 jobFailsAndIsRetried,
			"a Job cannot pull its image":                jobCannotPull,
			"a Job is deleted while it runs":             jobIsDeleted,
			"the Jobs of the examples are valid":         exampleJobsAreValid,
			"a second API server as workload cluster":    workloadCluster,
			"an admin lets checks read another kind":     aggregatedRole,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				run(newSite(t, rig))
			})
		}
	})
	t.Run("a replica is killed after each write", func(t *testing.T) { killedAfterEachWrite(newSite(t, rig)) })
}

// site is a namespace with both Clusters and Jobs.
type site struct {
	*policyrig.Site
	t *testing.T
}

func newSite(t *testing.T, rig *policyrig.Rig) site {
	s := site{rig.NewSite(t), t}
	s.Bind("jobs")
	return s
}

// jobStep returns a step that runs a script. step and job are extra fields of the step and of the Job's spec, each with a comma at its end.
func jobStep(image, script, step, job string) string {
	return fmt.Sprintf(`{name: work, job: {namespace: NAMESPACE, %s template: {spec: {%s template: {spec: {
		terminationGracePeriodSeconds: 1, securityContext: {runAsUser: 65532},
		containers: [{name: main, image: %q, command: [sh, -ec, %q]}]}}}}}}`, step, job, image, script)
}

func (s site) gateDeletion(step string) (ask func() (string, error)) {
	s.CreatePolicy(`hooks: [BeforeClusterDelete], steps: [` + step + `]`)
	return s.Ask(beforeDelete, s.CreateCluster("prod"))
}

func (s site) pods() []corev1.Pod {
	pods := &corev1.PodList{}
	s.Expect(s.Env.Client.List(s.t.Context(), pods, client.InNamespace(s.Namespace))).To(Succeed())
	return pods.Items
}

func (s site) jobs() []batchv1.Job {
	jobs := &batchv1.JobList{}
	s.Expect(s.Env.Client.List(s.t.Context(), jobs, client.InNamespace(s.Namespace))).To(Succeed())
	return jobs.Items
}

// report returns what the only Pod wrote to its termination log.
func (s site) report() string {
	pods := s.pods()
	s.Expect(pods).To(HaveLen(1))
	return pods[0].Status.ContainerStatuses[0].State.Terminated.Message
}

func jobPasses(s site) {
	const hostile = "$(HOME) $(HOOK_NAME) $$ `exit 1`; \"'; exit 1 #"
	s.CreatePolicy(`hooks: [BeforeClusterUpgrade], steps: [` + jobStep(busyboxImage,
		`{ echo "$HOOK_NAME $HOOK_CLUSTER_NAME $HOOK_OPERATION_ID"; echo "$HOOK_TO_VERSION"; cat "$HOOK_REQUEST_FILE"; } >/dev/termination-log`, "", "") + `]`)
	cluster := s.NewCluster("prod")
	cluster.Labels = map[string]string{"note": hostile}
	s.Expect(s.Env.Client.Create(s.t.Context(), cluster)).To(MatchError(ContainSubstring("metadata.labels: Invalid value")), "only an annotation or a version can hold it")
	cluster.Labels, cluster.Annotations = map[string]string{"env": "production"}, map[string]string{"note": hostile}
	s.Create(cluster)
	s.Eventually(s.Ask(beforeUpgrade, cluster, "v1.33.4", hostile)).Should(Equal(passed))

	lines, sent := strings.SplitN(s.report(), "\n", 3), policyrig.NewRequest(beforeUpgrade, cluster, "v1.33.4", hostile)
	s.Expect(lines[:2]).To(Equal([]string{"BeforeClusterUpgrade prod " + sent.OperationID, hostile}))
	var request policyrig.Request
	s.Expect(json.Unmarshal([]byte(lines[2]), &request)).To(Succeed())
	s.Expect(request).To(And(HaveField("To", hostile), HaveField("Cluster.Annotations", cluster.Annotations), HaveField("Cluster.Labels", cluster.Labels)))
	s.Eventually(s.jobs).Should(ConsistOf(HaveField("Spec", And(
		HaveField("ActiveDeadlineSeconds", HaveValue(BeEquivalentTo(3600))), HaveField("TTLSecondsAfterFinished", HaveValue(BeEquivalentTo(86400)))))))
}

func jobFailsAndIsRetried(s site) {
	ask := s.gateDeletion(jobStep(busyboxImage, `[ "$HOOK_ATTEMPT" = 2 ] || { echo "the bucket is full" >/dev/termination-log; exit 7; }`, "", ""))
	failed := And(HavePrefix("JobFailed"), ContainSubstring("failed: container main exited with status 7: the bucket is full. To try again"))
	s.Eventually(ask).Should(failed)
	s.Consistently(ask).Should(failed)
	s.Expect(s.jobs()).To(HaveLen(1))
	s.Expect(s.Command("retry", "prod")).To(HavePrefix("Allowed another attempt of step work"))
	s.Eventually(ask).Should(Equal(passed))
	s.Expect(s.Run().Status.Jobs).To(HaveExactElements(HaveField("State", policyv1.JobComplete), HaveField("State", policyv1.JobFailed)))
	s.Expect(s.Run().Spec.Retries).To(ConsistOf(HaveField("User", "admin")))
}

func jobCannotPull(s site) {
	registry := httptest.NewServer(http.NotFoundHandler())
	s.t.Cleanup(registry.Close)
	missing := registry.Listener.Addr().String() + "/missing:1"
	ask := s.gateDeletion(jobStep(missing, "true", "", ""))
	s.Eventually(ask).Should(HaveSuffix("cannot start: the image " + missing + " cannot be pulled"))

	// The deadline is shortened now, so that it cannot come before the kubelet has tried.
	s.Patch(&s.jobs()[0], `{"spec":{"activeDeadlineSeconds":1}}`)
	s.Eventually(ask).Should(And(HavePrefix("JobFailed"), ContainSubstring("longer than specified deadline: the image "+missing+" cannot be pulled")))
	s.Kubectl("", "annotate", "hookrun", s.Run().Name, policyv1.RetryAnnotation+"=work")
	s.Eventually(ask).Should(HaveSuffix("cannot be pulled"))

	// Correcting the policy replaces a Job that cannot start.
	s.Kubectl("", "patch", "hookpolicy", s.Namespace, "--type=json", "-p",
		`[{"op":"replace","path":"/spec/steps/0/job/template/spec/template/spec/containers/0/image","value":"`+busyboxImage+`"}]`)
	s.Eventually(ask).Should(Equal(passed))
	s.Expect(s.Run().Status.Jobs).To(HaveExactElements(
		HaveField("State", policyv1.JobComplete), HaveField("State", policyv1.JobCanceled), HaveField("State", policyv1.JobFailed)))
}

func jobIsDeleted(s site) {
	ask := s.gateDeletion(jobStep(busyboxImage, "sleep 600", "", ""))
	s.Eventually(ask).Should(HavePrefix("WaitingForJob"))
	s.Eventually(s.pods).Should(ConsistOf(HaveField("Status.Phase", corev1.PodRunning)))
	s.Kubectl("", "delete", "jobs", "--all")
	s.Eventually(ask).Should(And(HavePrefix("JobFailed"), ContainSubstring("it was deleted before it finished")))
	s.Consistently(s.jobs).Should(BeEmpty())
}

// exampleJobsAreValid has the API server accept each Job. They stay suspended, because there is no kubeconfig for them.
func exampleJobsAreValid(s site) {
	for file, hook := range map[string]string{
		"addon-before-upgrade.yaml": beforeUpgrade, "conformance-after-upgrade.yaml": "AfterClusterUpgrade", "backup-before-delete.yaml": beforeDelete,
	} {
		own := newSite(s.t, s.Rig)
		policy, cluster := own.CreateExample(file), own.NewCluster("prod")
		own.Kubectl("", "patch", "hookpolicy", policy.Name, "--type=json", "-p", `[{"op":"replace","path":"/spec/steps/0/job/namespace","value":"`+own.Namespace+`"}]`)
		cluster.Spec.ControlPlaneEndpoint.Host = "prod.example.com"
		own.Create(cluster)
		own.Eventually(own.Ask(hook, cluster)).Should(ContainSubstring("bind the ClusterRole runtime-sdk-policy-kubeconfigs"), file)
		own.Expect(own.jobs()).To(ConsistOf(HaveField("Spec.Suspend", HaveValue(BeTrue()))))
	}
}

func workloadCluster(s site) {
	workload := testenv.Start(s.t)
	s.Bind("kubeconfigs")
	s.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "prod-kubeconfig"}, Data: map[string][]byte{"value": workload.KubeConfig}})
	s.Expect(workload.Kubectl(s.t.Context(), "", "create", "service", "loadbalancer", "web", "--tcp=80")).To(HaveSuffix("created"))
	policy, cluster := s.CreateExample("load-balancers-before-delete.yaml"), s.NewCluster("prod")
	s.Kubectl("", "patch", "hookpolicy", policy.Name, "--type=json", "-p", `[{op: add, path: /spec/steps/-, value: `+
		strings.NewReplacer("NAMESPACE", s.Namespace, "\t", " ").Replace(jobStep(busyboxImage, `grep server: "$KUBECONFIG" >/dev/termination-log`, "kubeconfig: true,", ""))+`}]`)
	cluster.Spec.ControlPlaneEndpoint.Host = "prod.example.com"
	s.Create(cluster)

	ask := s.Ask(beforeDelete, cluster)
	s.Eventually(ask).Should(HaveSuffix("delete these Services first: default/web"))
	s.Expect(workload.Kubectl(s.t.Context(), "", "delete", "service", "web")).To(ContainSubstring("deleted"))
	s.Eventually(ask).Should(Equal(passed))
	s.Expect(s.report()).To(ContainSubstring(strings.TrimSuffix(workload.Config.Host, "/")))
	s.Expect(s.Kubectl("", "get", "secrets", "-o", "name")).To(Equal("secret/prod-kubeconfig"), "the copy is gone")

	s.Expect(workload.ControlPlane.APIServer.Stop()).To(Succeed())
	s.Expect(ask()).To(And(HavePrefix("PolicyError"), ContainSubstring("in the workload cluster: the API server gave no usable answer")))
}

func aggregatedRole(s site) {
	ask := s.gateDeletion(`{name: a, check: {expression: "objects.size() == 1", objects: {apiVersion: v1, kind: Node}}}`)
	s.Eventually(ask).Should(ContainSubstring("has no permission to list nodes"))
	s.Kubectl("", "create", "clusterrole", "nodes", "--verb=list", "--resource=nodes")
	s.Kubectl("", "label", "clusterrole", "nodes", "sdk.runtime.cluster.x-k8s.io/aggregate-to-policy-checks=true")
	s.Eventually(ask).Should(Equal(passed))
}
