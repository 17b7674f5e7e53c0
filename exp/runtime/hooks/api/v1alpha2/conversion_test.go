package v1alpha2_test

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/catalog/catalogtest"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
)

func TestEveryHookRoundTrips(t *testing.T) {
	for seed := range int64(3) {
		NewWithT(t).Expect(catalogtest.RoundTrip(hookcatalog.New(), catalogtest.Options{Seed: seed, Rounds: 20})).To(Succeed())
	}
}

func TestAddToCatalogBringsV1alpha1(t *testing.T) {
	g := NewWithT(t)
	alone, both := runtimecatalog.New(), runtimecatalog.New()
	g.Expect(v1alpha2.AddToCatalog(alone)).To(Succeed())
	g.Expect(v1alpha1.AddToCatalog(both)).To(Succeed())
	g.Expect(v1alpha2.AddToCatalog(both)).To(Succeed())
	g.Expect(alone.Definitions()).To(And(HaveLen(1+16+9), Equal(both.Definitions())))
}

func TestConvertingUpDerivesTheOperationID(t *testing.T) {
	const request = `{"cluster":{"metadata":{"uid":"u"}},"fromKubernetesVersion":"from","toKubernetesVersion":"to","kubernetesVersion":"at"}`
	catalog := hookcatalog.New()
	for hook, versions := range map[string]string{
		"BeforeClusterCreate": "", "AfterControlPlaneInitialized": "", "BeforeClusterDelete": "",
		"BeforeClusterUpgrade": "from to", "BeforeControlPlaneUpgrade": "from to", "BeforeWorkersUpgrade": "from to",
		"AfterClusterUpgrade": "at", "AfterControlPlaneUpgrade": "at", "AfterWorkersUpgrade": "at",
	} {
		t.Run(hook, func(t *testing.T) {
			g := NewWithT(t)
			both := catalog.Versions(hooks.Group, hook)
			g.Expect(both).To(HaveExactElements(HaveField("Version", "v1alpha2"), HaveField("Version", "v1alpha1")))
			newer, older := both[0].NewRequest(), both[1].NewRequest()
			g.Expect(json.Unmarshal([]byte(request), older)).To(Succeed())
			g.Expect(catalog.Convert(older, newer)).To(Succeed())
			g.Expect(newer).To(HaveField("OperationID", v1alpha2.OperationID("u", hook, strings.Fields(versions)...)))

			g.Expect(both[0].CanBlock()).To(Equal(both[1].CanBlock()))
			_, detailed := both[0].NewResponse().(hooks.DetailedResponse)
			g.Expect(detailed).To(BeTrue())
		})
	}
}
