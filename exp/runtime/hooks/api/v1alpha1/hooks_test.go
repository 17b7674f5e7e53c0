package v1alpha1_test

import (
	"testing"

	. "github.com/onsi/gomega"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

func TestItDeclaresExactlyUpstreamsHooks(t *testing.T) {
	g := NewWithT(t)
	catalog := runtimecatalog.New()
	g.Expect(v1alpha1.AddToCatalog(catalog)).To(Succeed())

	var blocking, plain []string
	for _, hook := range catalog.Definitions() {
		g.Expect(protocol.IsUpstreamHook(hook.Group, hook.Hook)).NotTo(Equal(hook.IsDiscovery()), hook.Hook)
		g.Expect(hook.Meta.Deprecation).To(BeNil(), "upstream speaks nothing else")
		if hook.CanBlock() {
			blocking = append(blocking, hook.Hook)
		} else {
			plain = append(plain, hook.Hook)
		}
	}
	g.Expect(blocking).To(ConsistOf("BeforeClusterCreate", "BeforeClusterDelete", "BeforeClusterUpgrade", "BeforeControlPlaneUpgrade",
		"AfterControlPlaneUpgrade", "BeforeWorkersUpgrade", "AfterWorkersUpgrade", "AfterClusterUpgrade", "UpdateMachine"))
	g.Expect(plain).To(ConsistOf("Discovery", "AfterControlPlaneInitialized", "GenerateUpgradePlan", "GeneratePatches",
		"ValidateTopology", "DiscoverVariables", "CanUpdateMachine", "CanUpdateMachineSet"))
}
