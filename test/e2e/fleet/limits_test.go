package fleet

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
)

const createHookV2 = "hooks.runtime.cluster.x-k8s.io/v1alpha2/" + createHook

// editDuringCalls makes a handler change the labels or annotations of each Cluster before it lets it pass.
func (n tenant) editDuringCalls(mock *harness.Mock, field string) {
	var calls atomic.Int64
	mock.ReplyWith(handler, func(call harness.Call) harness.Reply {
		if n.Env.Client.Patch(n.t.Context(), n.NewCluster(call.Cluster), metadataPatch(field, fmt.Sprint(calls.Add(1)))) != nil {
			return harness.Reply{Status: 500}
		}
		return harness.Reply{Body: harness.Pass}
	})
}

func (s suite) testAnnotatedDuringCalls(t *testing.T) {
	n := s.tenant(t)
	mock := n.register("ext", createHook)
	n.editDuringCalls(mock, "annotations")
	n.CreateCluster("c")
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True HookPassed"))
	n.Expect(mock.Count(handler)).To(BeNumerically("<=", 5))
}

func (s suite) testLabelledDuringCalls(t *testing.T) {
	n := s.tenant(t)
	mock := n.register("ext", createHook)
	n.editDuringCalls(mock, "labels")
	start := time.Now()
	n.CreateCluster("c")
	n.Eventually(n.Hooks("c")).Should(HavePrefix("paused False ObjectKeepsChanging"))
	n.awaitCalls(mock, 12, "c")
	n.Expect(mock.Count(handler)).To(BeNumerically("<=", 12+time.Since(start).Seconds()), "a burst of 12 calls, then one a second")

	mock.Reset(handler)
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True HookPassed"))
}

func (s suite) testChangingMessages(t *testing.T) {
	n, quiet, clusters := s.tenant(t), s.tenant(t), names("c", 5)
	mock := n.register("ext", createHookV2)
	var calls atomic.Int64
	mock.AnswerWith(handler, func() string {
		call := strconv.FormatInt(calls.Add(1), 10)
		return `{"status":"Success","retryAfterSeconds":1,"message":"call ` + call + `","warnings":["` + strings.Join(names(call+"-", 30), `","`) + `"]}`
	})
	start := time.Now()
	n.createAll(clusters)
	n.awaitCalls(mock, 10, clusters...)
	n.Eventually(quiet.Events(quiet.CreateCluster("c"))).Should(ContainElement(HavePrefix("Normal HookPassed")))

	// No further call brings this message, so the manager has to remember to write it.
	mock.Answer(handler, harness.Block(3600, "the last message"))
	for _, name := range clusters {
		n.Eventually(n.Hooks(name)).Should(ContainSubstring("the last message"))
		cluster, err := n.Cluster(name)()
		n.Expect(err).NotTo(HaveOccurred())
		writes := s.proxy.Requests("PATCH", "/namespaces/"+n.Namespace+"/clusters/"+name+"/status")
		n.Expect(len(writes)).To(BeNumerically("<=", 1+5+time.Since(start).Seconds()/15), "the first, a burst of 5, then one in 15 s")
		n.Expect(n.Events(cluster)()).To(WithTransform(func(events []string) int { return len(events) }, And(
			BeNumerically(">", 0), BeNumerically("<=", 20+time.Since(start).Minutes()))))
	}

	mock.Answer(handler, harness.Pass)
	cluster := n.NewCluster(clusters[0])
	n.Expect(s.env.Client.Patch(t.Context(), cluster, metadataPatch("labels", "approved"))).To(Succeed())
	n.Eventually(n.Events(cluster)).Should(ContainElement(HavePrefix("Normal HookPassed")), "the warnings have not used up this Event")
}

func (s suite) testFailedWrite(t *testing.T) {
	n := s.tenant(t)
	cluster := n.NewCluster("c")
	cluster.Finalizers = []string{"example.com/keep"}
	n.Create(cluster)
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True"))
	cluster, err := n.Cluster("c")()
	n.Expect(err).NotTo(HaveOccurred())
	// To record that the delete hook has passed, the manager has to make its annotation longer.
	room := validation.TotalAnnotationSizeLimitB - len("example.com/key")
	for key, value := range cluster.Annotations {
		room -= len(key) + len(value)
	}
	n.Expect(s.env.Client.Patch(t.Context(), cluster, metadataPatch("annotations", strings.Repeat("x", room)))).To(Succeed())

	n.Delete(cluster)
	n.Eventually(n.Hooks("c")).Should(And(HavePrefix("running False WriteFailed"), ContainSubstring("metadata.annotations: Too long")))
	n.Eventually(n.Events(cluster)).Should(ContainElement(HavePrefix("Warning WriteFailed")))
	n.Expect(s.env.Client.Patch(t.Context(), cluster, metadataPatch("annotations", "short"))).To(Succeed())
	n.Eventually(n.Hooks("c")).Should(HavePrefix("running True"))
	n.Expect(n.Cluster("c")()).To(HaveField("Finalizers", ConsistOf("example.com/keep")))
}

func (s suite) testHangingHandler(t *testing.T) {
	// The manager has 50 workers by default.
	slow, healthy, clusters := s.tenant(t), s.tenant(t), names("c", 60)
	hanging, release := slow.register("ext", createHook, `"timeoutSeconds":30`), make(chan struct{})
	hanging.Reply(handler, harness.Reply{Until: release, Body: harness.Pass})
	healthy.register("ext", createHook)
	slow.createAll(clusters)
	slow.Eventually(func() int { return hanging.Count(handler) }).Should(BeNumerically(">=", 34))

	healthy.CreateCluster("c")
	healthy.Eventually(healthy.Hooks("c")).Should(HavePrefix("running True"))
	slow.Expect(hanging.Count(handler)).To(Equal(34), "a namespace gets a third of the slots, and none of these calls has timed out yet")
	close(release)
	slow.expectAll(clusters, "running True")
}

func (s suite) testBlockedCostsNothing(t *testing.T) {
	n := s.tenant(t)
	var mocks []*harness.Mock
	for i, hook := range []string{createHook, "BeforeClusterUpgrade", "AfterClusterUpgrade", deleteHook} {
		mocks = append(mocks, n.register("ext"+strconv.Itoa(i), hook))
	}
	for _, name := range []string{"before", "after", "deleted"} {
		cluster := n.NewCluster(name)
		plane := mockplane.For(cluster, "v1.33.0")
		n.Create(plane)
		n.Create(cluster)
		n.Expect(s.env.Client.Status().Patch(t.Context(), plane, mockplane.Runs("v1.33.0"))).To(Succeed())
		n.Expect(s.env.Client.Status().Patch(t.Context(), cluster, mockplane.ClusterInitialized)).To(Succeed())
		n.Eventually(n.Hooks(name)).Should(HavePrefix("running True"))
	}
	clusters := []string{"created", "before", "after", "deleted"}
	for i, name := range clusters {
		mocks[i].ReplyFor(handler, name, harness.Reply{Body: harness.Block(1, "not yet")})
	}
	n.CreateCluster("created")
	n.Delete(n.NewCluster("deleted"))
	for _, name := range []string{"before", "after"} {
		n.Expect(s.env.Client.Patch(t.Context(), mockplane.For(n.NewCluster(name), ""), mockplane.Want("v1.34.0"))).To(Succeed())
	}
	n.Eventually(n.Hooks("after")).Should(ContainSubstring("WaitingForUpgrade"))
	n.Expect(s.env.Client.Status().Patch(t.Context(), mockplane.For(n.NewCluster("after"), ""), mockplane.Runs("v1.34.0"))).To(Succeed())

	for i, name := range clusters {
		n.Eventually(n.Hooks(name)).Should(ContainSubstring("False HookBlocked"))
		cluster, err := n.Cluster(name)()
		n.Expect(err).NotTo(HaveOccurred())
		n.Eventually(n.Events(cluster)).Should(ContainElement(HavePrefix("Normal HookBlocked")))
		if i == len(clusters)-1 {
			n.awaitCalls(mocks[i], 2, name)
		}
	}
	requests := func() []string {
		return append(s.proxy.Requests("/namespaces/"+n.Namespace), s.proxy.Requests("/extensionconfigs")...)
	}
	before := requests()
	for i, name := range clusters {
		n.awaitCalls(mocks[i], 2, name)
	}
	n.Expect(requests()).To(Equal(before))
}
