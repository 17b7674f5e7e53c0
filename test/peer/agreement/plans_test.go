package agreement

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/upgradeplan"
)

type plan struct{ controlPlane, workers []string }

func (p plan) response() *hooksv1.GenerateUpgradePlanResponse {
	response := &hooksv1.GenerateUpgradePlanResponse{CommonResponse: hooks.CommonResponse{Status: hooks.StatusSuccess}}
	for _, version := range p.controlPlane {
		response.ControlPlaneUpgrades = append(response.ControlPlaneUpgrades, hooksv1.UpgradeStep{Version: version})
	}
	for _, version := range p.workers {
		response.WorkersUpgrades = append(response.WorkersUpgrades, hooksv1.UpgradeStep{Version: version})
	}
	return response
}

func (p plan) upstreamError(r *hooksv1.GenerateUpgradePlanRequest) error {
	_, err := desiredstate.DefaultAndValidateUpgradePlans(r.ToKubernetesVersion, r.FromControlPlaneKubernetesVersion, r.FromWorkersKubernetesVersion, p.controlPlane, p.workers)
	return err
}

func TestCheckAndUpstreamAgreeOnPlans(t *testing.T) {
	t.Parallel()
	request := &hooksv1.GenerateUpgradePlanRequest{FromControlPlaneKubernetesVersion: "v1.30.0", FromWorkersKubernetesVersion: "v1.29.0", ToKubernetesVersion: "v1.34.1"}
	request.Kind = "GenerateUpgradePlanRequest"
	const steps = "v1.31.0 v1.32.0 v1.33.0 v1.34.1"
	cases := []struct {
		good                  bool
		controlPlane, workers string
	}{
		{true, steps, ""},
		{true, steps, steps},
		{true, steps, "v1.32.0 v1.34.1"},
		{true, steps, "v1.30.0 v1.33.0 v1.34.1"},
		{true, "v1.30.5 1.31 v1.32.0-rc.1 v1.32.0 v1.33.0+b v1.33.0+a v1.34.1", ""},
		{false, "", ""},
		{false, "banana", ""},
		{false, "v1.34.1", ""},
		{false, "v1.31.0 v1.33.0 v1.34.1", ""},
		{false, "v1.31.0 v1.32.0 v1.33.0", ""},
		{false, "v1.30.0 " + steps, ""},
		{false, "v1.31.1 " + steps, ""},
		{false, steps + " v1.34.2", ""},
		{false, steps, "banana"},
		{false, steps, "v1.34.1"},
		{false, steps, "v1.32.0"},
		{false, steps, "v1.32.1 v1.34.1"},
		{false, steps, "v1.32.0 v1.31.0 v1.34.1"},
	}
	planOf := func(i int) plan { return plan{strings.Fields(cases[i].controlPlane), strings.Fields(cases[i].workers)} }
	extension := extensionWith(t, "GenerateUpgradePlan", len(cases), func(i int, _ []byte) string { return asJSON(t, planOf(i).response()) })

	found := check(t, extension, asJSON(t, request), "--request", "-")
	for i, c := range cases {
		err := planOf(i).upstreamError(request)
		NewWithT(t).Expect(err == nil).To(Equal(c.good), "upstream on %v: %v", c, err)
		expectVerdict(t, found, i, map[bool]string{false: "invalid-plan"}[c.good], fmt.Sprint(c))
	}
}

func TestValidateAndUpstreamAgreeOnRandomPlans(t *testing.T) {
	t.Parallel()
	g, accepted := NewWithT(t), 0
	ladder := strings.Fields("v1.29.0 v1.30.0-rc.0 v1.30.0 v1.30.0+1 v1.30.0+2 v1.30.0+a v1.30.0+b v1.31.2 v1.32.0 v1.33.0 v1.33.0+x.1 v1.33.0+x.2 v1.33.0+y v1.34.1")
	const seeds = 20_000
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		some := func(versions []string) []string {
			versions = slices.DeleteFunc(slices.Clone(versions), func(string) bool { return random.IntN(6) == 0 })
			if i := random.IntN(12); i+1 < len(versions) {
				versions[i], versions[i+1] = versions[i+1], versions[i]
			}
			return versions
		}
		from := random.IntN(len(ladder))
		to, workers := from+random.IntN(len(ladder)-from), max(0, from-random.IntN(3))
		request := &hooksv1.GenerateUpgradePlanRequest{FromControlPlaneKubernetesVersion: ladder[from], ToKubernetesVersion: ladder[to]}
		p := plan{controlPlane: some(ladder[from+1 : to+1])}
		if random.IntN(5) > 0 {
			request.FromWorkersKubernetesVersion = ladder[workers]
		}
		if random.IntN(3) > 0 {
			p.workers = some(ladder[min(to, workers+random.IntN(9)) : to+1])
		}
		ours, theirs := upgradeplan.Validate(request, p.response()), p.upstreamError(request)
		if (ours == nil) != (theirs == nil) {
			t.Fatalf("%v for control plane %s, workers %q and target %s: we say %v, and upstream says %v", p, ladder[from], request.FromWorkersKubernetesVersion, ladder[to], ours, theirs)
		}
		if ours == nil {
			accepted++
		}
	}
	g.Expect(accepted).To(BeNumerically("~", seeds/2, seeds/3))
}
