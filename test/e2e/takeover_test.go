package e2e

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
)

// clusterctl merges upstream's CRD into ours, so the CRD ends up with the labels of both.
func (s suite) testUpstreamTakesOver(t *testing.T) {
	manager, n, mock := s.start(t), s.tenant(t), harness.NewMock(t, gate)
	mock.Answer("gate", harness.Block(1, "not yet"))
	n.Register(n.NewConfig("unlabelled", mock))
	n.CreateCluster("held")
	n.Eventually(n.Hooks("held")).Should(HavePrefix("paused False HookBlocked"))

	labelCRD := func(labels ...string) {
		n.Kubectl("", append([]string{"label", "--overwrite", "crd", extensionconfig.CRDName}, labels...)...)
	}
	restart := func() {
		n.Eventually(manager.Done()).Should(BeClosed())
		n.Expect(manager.ExitCode()).To(Equal(1))
		manager.Start(t)
	}
	defer labelCRD("cluster.x-k8s.io/provider-", "sdk.runtime.cluster.x-k8s.io/owned=true")

	labelCRD("cluster.x-k8s.io/provider=cluster-api")
	restart()
	n.Expect(manager.Output()).To(And(ContainSubstring("the manager must restart"), ContainSubstring(`mode="Follow"`)))
	n.CreateCluster("new")
	n.Eventually(n.Hooks("new")).Should(HavePrefix("paused False HookBlocked"), "an extension that was called before must still be called")
	n.Expect(n.Hooks("held")()).To(HavePrefix("paused False"))

	// The operator ends the transition. From then on only labelled extensions are called.
	labelCRD("sdk.runtime.cluster.x-k8s.io/owned-")
	restart()
	n.Eventually(n.Hooks("held")).Should(HavePrefix("running"))
	n.Expect(manager.Stop()).To(BeZero())
}
