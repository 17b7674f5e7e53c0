package upgradeplan_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/upgradeplan"
)

// requestOf reads the control plane's version, the target and, if there is a third word, the workers' version.
func requestOf(versions string) *hooksv1.GenerateUpgradePlanRequest {
	words := append(strings.Fields(versions), "")
	return &hooksv1.GenerateUpgradePlanRequest{FromControlPlaneKubernetesVersion: words[0], ToKubernetesVersion: words[1], FromWorkersKubernetesVersion: words[2]}
}

func stepsOf(versions string) (steps []hooksv1.UpgradeStep) {
	for version := range strings.FieldsSeq(versions) {
		steps = append(steps, hooksv1.UpgradeStep{Version: version})
	}
	return steps
}

func TestGenerate(t *testing.T) {
	available := strings.Fields("v1.32.10 v1.32.9 v1.33.0+blue v1.33.0+green v2.33.7 v1.34.0+2 v1.34.0+1")
	for name, c := range map[string]struct{ request, steps, problem string }{
		"a patch release":             {request: "v1.31.0 v1.31.4", steps: "v1.31.4"},
		"another build":               {request: "v1.31.0+a v1.31.0+b", steps: "v1.31.0+b"},
		"the highest of each minor":   {request: "v1.31.0 v1.35.1 v1.30.0", steps: "v1.32.10 v1.33.0+green v1.34.0+2 v1.35.1"},
		"only the workers are behind": {request: "v1.33.0 v1.33.0 v1.32.0"},
		"a minor has no version":      {request: "v1.33.0 v1.99999999999.0", problem: "needs a version of v1.35"},
		"a downgrade":                 {request: "v1.33.1 v1.33.0", problem: "there is no upgrade"},
		"another major":               {request: "v1.33.0 v2.0.0", problem: "there is no upgrade"},
		"no version":                  {request: "v1.33.0 banana", problem: `toKubernetesVersion: "banana" is not a version`},
	} {
		t.Run(name, func(t *testing.T) {
			g, request := NewWithT(t), requestOf(c.request)
			response := &hooksv1.GenerateUpgradePlanResponse{ControlPlaneUpgrades: stepsOf("stale"), WorkersUpgrades: stepsOf("stale")}
			if err := upgradeplan.Generate(request, response, available); c.problem != "" {
				g.Expect(err).To(MatchError(ContainSubstring(c.problem)))
			} else {
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(upgradeplan.Validate(request, response)).To(Succeed())
			}
			g.Expect(response).To(Equal(&hooksv1.GenerateUpgradePlanResponse{ControlPlaneUpgrades: stepsOf(c.steps)}))
		})
	}
	NewWithT(t).Expect(upgradeplan.Generate(requestOf("v1.31.0 v1.31.4"), &hooksv1.GenerateUpgradePlanResponse{}, []string{"latest"})).
		To(MatchError(ContainSubstring(`the available versions: "latest"`)))
}

// The package test/peer/agreement compares the verdicts with upstream's. This test is about the messages.
func TestValidateNamesTheMistake(t *testing.T) {
	const fourMinors = "v1.31.0 v1.32.0 v1.33.0 v1.34.0"
	for problem, c := range map[string]struct{ request, controlPlane, workers string }{
		`controlPlaneUpgrades: "banana" is not a version`:         {"v1.33.0 v1.34.0", "banana", ""},
		"it stops at v1.33.0, and must end at v1.34.0":            {"v1.33.0 v1.34.0", "", ""},
		"v1.34.0 is not higher than v1.34.1":                      {"v1.33.0 v1.34.0", "v1.34.1 v1.34.0", ""},
		"controlPlaneUpgrades: it must be empty":                  {"v1.34.0 v1.34.0 v1.33.0", "v1.34.0", ""},
		"workersUpgrades: it must be empty":                       {"v1.33.0 v1.34.0", "v1.34.0", "v1.34.0"},
		"v1.33.5 is neither the control plane's version":          {"v1.33.0 v1.34.0 v1.33.0", "v1.34.0", "v1.33.5 v1.34.0"},
		"more than 3 minor releases behind":                       {"v1.30.0 v1.34.0 v1.30.0", fourMinors, "v1.34.0"},
		"v1.34.0+a cannot follow v1.34.0+b":                       {"v1.33.0 v1.34.0+c v1.33.0", "v1.34.0+a v1.34.0+b v1.34.0+c", "v1.34.0+b v1.34.0+a v1.34.0+c"},
		`fromWorkersKubernetesVersion: "banana" is not a version`: {"v1.33.0 v1.34.0 banana", "v1.34.0", ""},
	} {
		response := &hooksv1.GenerateUpgradePlanResponse{ControlPlaneUpgrades: stepsOf(c.controlPlane), WorkersUpgrades: stepsOf(c.workers)}
		NewWithT(t).Expect(upgradeplan.Validate(requestOf(c.request), response)).To(MatchError(ContainSubstring(problem)))
	}
}
