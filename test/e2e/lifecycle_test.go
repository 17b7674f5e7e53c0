package e2e

import (
	"encoding/json"
	"fmt"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
)

var lifecycleOffers = []string{gate, harness.Offer("up", "AfterControlPlaneInitialized"), harness.Offer("bye", "BeforeClusterDelete")}

func (s suite) initialize(t *testing.T, cluster *clusterv1.Cluster) {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"initialization":{"controlPlaneInitialized":true}}}`))
	NewWithT(t).Expect(s.env.Client.Status().Patch(t.Context(), cluster, patch)).To(Succeed())
}

func clusterManifest(name, moreSpec string) string {
	return fmt.Sprintf("---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: %s}, spec: {clusterNetwork: {apiServerPort: 6443}%s}}", name, moreSpec)
}

func (s suite) testLifecycle(t *testing.T) {
	n := s.tenant(t)
	mock := harness.NewMock(t, lifecycleOffers...)
	config := n.Register(n.NewConfig("ext", mock))
	mock.Answer("gate", harness.Block(1, "no quota"))
	mock.Answer("up", `{"status":"Failure","message":"CNI missing"}`)
	mock.Answer("bye", harness.Block(1, "backing up"))

	n.Kubectl(clusterManifest("c", ""), "apply", "-f", "-")
	n.Eventually(n.Hooks("c")).Should(HavePrefix("paused False HookBlocked: BeforeClusterCreate is waiting: gate." + config.Name + " blocks: no quota."))
	n.Expect(n.Kubectl("", "describe", "cluster", "c")).To(MatchRegexp(`Last Transition Time: +20.*\n +Message: .*no quota.*skip-hook=BeforeClusterCreate`))
	cluster, err := n.Cluster("c")()
	n.Expect(err).NotTo(HaveOccurred())

	mock.Answer("gate", harness.Pass)
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True"))
	n.Expect(n.Cluster("c")()).To(HaveField("Spec.Paused", BeNil()))
	n.Expect(mock.Calls("up")).To(BeEmpty())

	s.initialize(t, cluster)
	n.Eventually(n.Hooks("c")).Should(And(HavePrefix("running False HookFailed: AfterControlPlaneInitialized"), ContainSubstring("CNI missing")))
	mock.Answer("up", harness.Pass)
	n.Eventually(n.Hooks("c")).Should(Equal("running True HookPassed: AfterControlPlaneInitialized passed"))
	n.Expect(string(mock.Calls("up")[0].Body)).To(And(
		ContainSubstring(`"cluster":{"kind":"Cluster","apiVersion":"cluster.x-k8s.io/v1beta2"`),
		Not(Or(ContainSubstring(`"status"`), ContainSubstring("managedFields"), ContainSubstring("last-applied"))),
	))

	n.Delete(cluster)
	n.Eventually(n.Hooks("c")).Should(ContainSubstring("BeforeClusterDelete is waiting: bye." + config.Name + " blocks: backing up"))
	n.Patch(cluster, `{"metadata":{"finalizers":null}}`)
	n.Expect(cluster.Finalizers).To(ConsistOf(runtimev1.LifecycleHooksFinalizer, runtimev1.AfterClusterDeleteFinalizer), "not even an admin's edit gets past the hook")
	mock.Answer("bye", harness.Pass)
	n.Eventually(n.Hooks("c")).Should(Equal("gone"))

	n.Eventually(n.Events(cluster)).Should(ConsistOf(
		HavePrefix("Normal HookBlocked: BeforeClusterCreate"), HavePrefix("Normal HookPassed: BeforeClusterCreate"),
		HavePrefix("Warning HookFailed: AfterControlPlaneInitialized"), HavePrefix("Normal HookPassed: AfterControlPlaneInitialized"),
		HavePrefix("Normal HookBlocked: BeforeClusterDelete"), HavePrefix("Normal HookPassed: BeforeClusterDelete"),
	))
}

func (s suite) testReasonsAndWarnings(t *testing.T) {
	n := s.tenant(t)
	v2 := "hooks.runtime.cluster.x-k8s.io/v1alpha2/BeforeClusterCreate"
	mock := harness.NewMock(t, harness.Offer("a-quota", v2), harness.Offer("b-old", "BeforeClusterCreate"), harness.Offer("c-fine", v2))
	config := n.Register(n.NewConfig("ext", mock))
	mock.Answer("a-quota", `{"status":"Success","retryAfterSeconds":1,"reason":"QuotaExceeded","message":"9 of 8","warnings":["first","second"]}`)
	mock.Answer("b-old", harness.Block(5, "me too"))

	cluster := n.CreateCluster("c")
	n.Eventually(n.Hooks("c")).Should(HavePrefix(fmt.Sprintf(
		"paused False QuotaExceeded: BeforeClusterCreate is waiting: a-quota.%[1]s blocks (QuotaExceeded): 9 of 8; b-old.%[1]s blocks: me too.", config.Name)))
	n.Eventually(n.Events(cluster)).Should(ContainElements(
		"Warning HookWarning: a-quota."+config.Name+": first", "Warning HookWarning: a-quota."+config.Name+": second"))
	series := `capi_runtime_sdk_blocked_clusters{handler="%s.%s",hook="BeforeClusterCreate"} 1`
	n.Expect(s.manager.Metrics()).To(And(
		ContainSubstring(series, "a-quota", config.Name), ContainSubstring(series, "b-old", config.Name), Not(ContainSubstring(series, "c-fine", config.Name))))

	mock.Answer("a-quota", `{"status":"Success","retryAfterSeconds":1,"reason":"not one word"}`)
	n.Eventually(n.Hooks("c")).Should(HavePrefix("paused False HookBlocked"))

	ids := map[string]bool{}
	for _, call := range mock.Calls("a-quota") {
		var request hooksv1.BeforeClusterCreateRequest
		n.Expect(json.Unmarshal(call.Body, &request)).To(Succeed())
		ids[request.OperationID] = true
	}
	n.Expect(ids).To(And(HaveLen(1), Not(HaveKey(""))), "every retry has the same operationID")

	n.Kubectl("", "annotate", "cluster", "c", runtimev1.SkipHookAnnotation+"=beforeclustercreate")
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True HookSkipped"))
	n.Eventually(n.Events(cluster)).Should(ContainElement(HavePrefix("Warning HookSkipped")))
	n.Expect(s.manager.Metrics()).NotTo(ContainSubstring(`handler="a-quota.` + config.Name))
}

func (s suite) testChangingMessage(t *testing.T) {
	n := s.tenant(t)
	mock := harness.NewMock(t, gate)
	var calls atomic.Int64
	mock.AnswerWith("gate", func() string { return harness.Block(3600, fmt.Sprint("call ", calls.Add(1))) })
	n.Register(n.NewConfig("ext", mock))

	cluster := n.CreateCluster("c")
	n.Eventually(n.Hooks("c")).Should(ContainSubstring("call 1."))
	s.initialize(t, cluster)
	n.Register(harness.NewTenant(t, s.env).NewConfig("unrelated", harness.NewMock(t, gate)))
	n.Consistently(calls.Load).Should(BeEquivalentTo(1), "neither status nor another namespace's extension changes the question")
	since := objects.Condition(cluster).LastTransitionTime

	n.Patch(cluster, `{"metadata":{"labels":{"approved":"maybe"}}}`)
	n.Eventually(n.Hooks("c")).Should(ContainSubstring("call 2."))
	n.Expect(n.Cluster("c")()).To(WithTransform(objects.Condition, HaveField("LastTransitionTime", since)))
}

func (s suite) testUserPause(t *testing.T) {
	n := s.tenant(t)
	mock := harness.NewMock(t, gate)
	mock.Answer("gate", harness.Block(1, "not yet"))
	n.Register(n.NewConfig("ext", mock))

	type write func(name string)
	apply := func(moreSpec string, args ...string) write {
		return func(name string) {
			n.Kubectl(clusterManifest(name, moreSpec), append([]string{"apply", "-f", "-"}, args...)...)
		}
	}
	patch := func(text string) write {
		return func(name string) { n.Kubectl("", "patch", "cluster", name, "--type", "merge", "-p", text) }
	}
	replace := func(name string) { n.Kubectl(clusterManifest(name, ""), "replace", "-f", "-") }
	const paused, unpaused, serverSide = ", paused: true", ", paused: false", "--server-side"
	cases := map[string]struct {
		writes []write
		want   string
	}{
		"created-paused":      {[]write{apply(paused), patch(`{"metadata":{"labels":{"a":"b"}}}`)}, "paused"},
		"unpaused-by-patch":   {[]write{apply(paused), patch(`{"spec":{"paused":false}}`)}, "running"},
		"unpaused-by-replace": {[]write{apply(paused), replace}, "running"},
		"paused-by-patch":     {[]write{apply(""), patch(`{"spec":{"paused":true}}`)}, "paused"},
		"paused-by-apply":     {[]write{apply(""), apply(paused)}, "paused"},
		"paused-server-side":  {[]write{apply("", serverSide), apply(paused, serverSide)}, "paused"},
		"applied-again":       {[]write{apply(unpaused), apply(unpaused), patch(`{"metadata":{"annotations":null}}`)}, "running"},
		"synced-again":        {[]write{apply(unpaused, serverSide), apply(unpaused, serverSide)}, "running"},
	}
	for name, tc := range cases {
		for _, write := range tc.writes {
			write(name)
			n.Expect(n.Hooks(name)()).To(HavePrefix("paused"), name)
		}
	}
	mock.Answer("gate", harness.Pass)
	for name, tc := range cases {
		n.Eventually(n.Hooks(name)).Should(HavePrefix(tc.want+" True"), name)
	}
}

func (s suite) testOptIn(t *testing.T) {
	n := harness.NewTenant(t, s.env)
	mock := harness.NewMock(t, lifecycleOffers...)
	mock.Answer("gate", harness.Block(3600, "no"))
	n.Register(n.NewConfig("ext", mock))
	old := n.CreateCluster("old")
	n.Expect(old.Finalizers).To(BeEmpty())

	n.OptIn()
	n.Eventually(n.Cluster("old")).Should(HaveField("Finalizers", ConsistOf(runtimev1.LifecycleHooksFinalizer, runtimev1.AfterClusterDeleteFinalizer)))
	s.initialize(t, old)
	n.Expect(n.Hooks("old")()).To(Equal("running none"))
	n.Delete(old)
	n.Eventually(n.Hooks("old")).Should(Equal("gone"))
	n.Expect(append(mock.Calls("gate"), mock.Calls("up")...)).To(BeEmpty())
	n.Expect(mock.Calls("bye")).To(HaveLen(1))

	held := n.CreateCluster("held")
	n.Eventually(n.Hooks("held")).Should(HavePrefix("paused False"))
	n.Kubectl("", "label", "namespace", n.Namespace, runtimev1.LifecycleHooksLabel+"-")
	n.Eventually(n.Hooks("held")).Should(Equal("running none"))
	n.Expect(n.Cluster("held")()).To(And(HaveField("Finalizers", BeEmpty()), HaveField("Annotations", BeEmpty())))
	n.Eventually(n.Events(held)).Should(ContainElement(HavePrefix("Warning HoldReleased")))
}

func (s suite) testAppliedTogether(t *testing.T) {
	for range 5 {
		n := s.tenant(t)
		mock := harness.NewMock(t, gate)
		mock.Answer("gate", harness.Block(3600, "no"))
		n.Create(n.NewConfig("ext", mock))
		n.CreateCluster("c")
		n.Eventually(n.Hooks("c")).Should(HavePrefix("paused False HookBlocked"))
	}
}

func (s suite) testRefusedCluster(t *testing.T) {
	n := s.tenant(t)
	mock := harness.NewMock(t, lifecycleOffers...)
	mock.Answer("gate", `{"status":"Failure","message":"never"}`)
	n.Register(n.NewConfig("ext", mock))
	cluster := n.NewCluster("c")
	cluster.Finalizers = []string{clusterv1.ClusterFinalizer, "example.com/someone-else"}
	n.Create(cluster)
	n.Eventually(n.Hooks("c")).Should(HavePrefix("paused False HookFailed"))

	mock.Answer("bye", harness.Block(1, "removing the network"))
	n.Delete(cluster)
	n.Eventually(n.Hooks("c")).Should(HavePrefix("paused False HookBlocked: BeforeClusterDelete"))
	n.Expect(n.Cluster("c")()).To(HaveField("Finalizers", HaveLen(4)))
	mock.Answer("bye", harness.Pass)
	n.Eventually(n.Cluster("c")).Should(HaveField("Finalizers", ConsistOf("example.com/someone-else")))
	n.Expect(n.Hooks("c")()).To(HavePrefix("paused"))
}
