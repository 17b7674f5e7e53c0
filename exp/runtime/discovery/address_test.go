package discovery_test

import (
	"encoding/base64"
	"fmt"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
)

// moveToStoppedMock points config at a server that is down, and that has the handler "new" once it is started.
func (f fixture) moveToStoppedMock(config *runtimev1.ExtensionConfig) *harness.Mock {
	mock := f.mock("new")
	mock.Stop()
	f.Patch(config, fmt.Sprintf(`{"spec":{"clientConfig":{"url":%q,"caBundle":%q}}}`, mock.URL(), base64.StdEncoding.EncodeToString(mock.CA())))
	return mock
}

// storeUpstreamStatus writes a status as upstream Cluster API does, without an endpoint.
func (f fixture) storeUpstreamStatus(config *runtimev1.ExtensionConfig, handlers ...string) {
	config.Status = runtimev1.ExtensionConfigStatus{Conditions: []metav1.Condition{{
		Type: runtimev1.DiscoveredCondition, Status: metav1.ConditionTrue, Reason: runtimev1.DiscoveredReason,
		ObservedGeneration: config.Generation, LastTransitionTime: metav1.Now(),
	}}}
	for _, name := range handlers {
		config.Status.Handlers = append(config.Status.Handlers, runtimev1.ExtensionHandler{
			Name: name + "." + config.Name, RequestHook: hooks.HookReference{APIVersion: hooksv1.GroupVersion.String(), Hook: "BeforeClusterCreate"},
		})
	}
	f.Expect(f.Env.Client.Status().Update(f.t.Context(), config)).To(Succeed())
}

func testNewAddressOwn(f fixture) {
	leader := f.start(discovery.Own)
	config := f.Register(f.config("ext", f.mock()))
	standby := f.start(discovery.Own)
	f.Expect(standby.handlers()).To(BeEmpty())

	mock := f.moveToStoppedMock(config)
	for _, r := range []replica{leader, standby} {
		r.awaitVersion(config)
		f.Expect(r.callError()).To(MatchError(runtimeclient.ErrNotReady))
	}
	f.Eventually(f.ConfigCondition(config, runtimev1.HooksSupportedCondition)).Should(HavePrefix("Unknown AddressChanged"))
	f.Expect(config.Status.Endpoint).To(Equal(mock.URL()))
	restarted := f.start(discovery.Own)
	f.Expect(restarted.callError()).To(MatchError(runtimeclient.ErrNotReady))

	mock.Start()
	for _, r := range []replica{leader, standby, restarted} {
		f.Eventually(r.handlers).Should(ConsistOf("new." + config.Name))
	}
	f.Expect(f.ConfigCondition(config, runtimev1.HooksSupportedCondition)()).To(HavePrefix("True"))
}

func testNewAddressFollow(f fixture) {
	config := f.config("ext", f.mock("old", "ours"))
	f.Create(config)
	f.storeUpstreamStatus(config, "old")
	follower := f.start(discovery.Follow)
	f.Eventually(follower.handlers).Should(HaveLen(2))

	mock := f.moveToStoppedMock(config)
	follower.awaitVersion(config)
	f.Expect(follower.callError()).To(MatchError(runtimeclient.ErrNotReady))
	mock.Start()
	f.Eventually(follower.handlers).Should(ConsistOf("new." + config.Name))
}

func testNewAddressBeforeStart(f fixture) {
	config := f.config("ext", f.mock("old"))
	f.Create(config)
	f.storeUpstreamStatus(config, "old")
	f.moveToStoppedMock(config)
	follower := f.start(discovery.Follow)
	f.Expect(follower.callError()).To(MatchError(runtimeclient.ErrNotReady))

	f.storeUpstreamStatus(config, "new")
	f.Eventually(follower.handlers).Should(ConsistOf("new." + config.Name))
}

func testNewQuery(f fixture) {
	leader, mock := f.start(discovery.Own), f.mock("old")
	config := f.Register(f.config("ext", mock))
	mock.Stop()
	f.Patch(config, fmt.Sprintf(`{"spec":{"clientConfig":{"url":"%s?tenant=b"}}}`, mock.URL()))
	leader.awaitVersion(config)
	f.Expect(leader.callError()).To(MatchError(runtimeclient.ErrNotReady))
	mock.Start()
	f.Eventually(leader.handlers).Should(HaveLen(1))
}

func testNewAddressOptional(f fixture) {
	leader := f.start(discovery.Own)
	config := f.config("ext", f.mock("old"))
	config.Annotations = map[string]string{runtimev1.OptionalAnnotation: "true"}
	f.moveToStoppedMock(f.Register(config))
	f.Eventually(f.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(HavePrefix("False Unreachable"))
	leader.awaitVersion(config)
	f.Expect(leader.handlers()).To(ConsistOf("old."+config.Name), "its known handlers still apply, with their failure policy")
}

func testOtherEdits(f fixture) {
	leader, mock := f.start(discovery.Own), f.mock("old")
	config := f.Register(f.config("ext", mock))
	mock.Stop()
	f.Patch(config, `{"spec":{"settings":{"a":"b"},"namespaceSelector":null}}`)
	f.Eventually(f.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(HavePrefix("False Unreachable"))
	leader.awaitVersion(config)
	f.Expect(leader.handlers()).To(ConsistOf("old." + config.Name))
}

func testRecreated(f fixture) {
	mock := f.mock("old")
	replicas := []replica{f.start(discovery.Own), f.start(discovery.Follow)}
	config := f.Register(f.config("ext", mock))
	for _, r := range replicas {
		f.Eventually(r.handlers).Should(HaveLen(1))
	}
	mock.Stop()
	f.Delete(config)
	config = f.config("ext", mock)
	f.Create(config)
	for _, r := range replicas {
		r.awaitVersion(config)
		f.Expect(r.callError()).To(MatchError(runtimeclient.ErrNotReady))
	}
}

func testOwnerFindsHandler(f fixture) {
	mock := f.mock("old")
	config := f.config("ext", mock)
	f.Create(config)
	follower := f.start(discovery.Follow)
	f.Eventually(follower.handlers).Should(HaveLen(1))

	mock.Reply("discovery", harness.Reply{Hang: true})
	f.storeUpstreamStatus(config, "old", "new")
	follower.awaitVersion(config)
	f.Expect(follower.handlers()).To(ConsistOf("old."+config.Name, "new."+config.Name))
}
