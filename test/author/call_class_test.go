package author_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

func TestCallSendsWhatUpstreamWouldForAClusterClass(t *testing.T) {
	g := NewWithT(t)
	extension := &zoneExtension{kind: "CloudMachinePoolTemplate", patch: `{"zone":ZONE}`}
	target, both := serve(t, extension.handler()), fixture(t, "cluster.yaml")+"---\n"+fixture(t, "class.yaml", morePatches, externalPatch("one"))

	r := run(t, both, "call GeneratePatches --cluster -", target)
	g.Expect(r).To(exit(0, "--- CloudMachinePoolTemplate pool (spec.template.spec.infrastructureRef of MachinePool shop-pool-a-xxxxx)", "+      zone: a\n", "changes 1 of 9"))
	g.Expect(r.Out).NotTo(ContainSubstring("Note:"))
	ofCall := extension.lastRequest()
	g.Expect(json.Marshal(ofCall)).To(ContainSubstring(`"image":"north/v1.34.1"`), "the inline patch comes first")

	g.Expect(run(t, both, "render --cluster -", target)).To(exit(0))
	g.Expect(extension.lastRequest()).To(Equal(ofCall))
	g.Expect(run(t, both, "check --strict --cluster -", target)).To(exit(0, "Passed: 3 handlers called"))
	g.Expect(extension.lastRequest()).To(Equal(ofCall))
	g.Expect(run(t, both, "call ValidateTopology --cluster -", target)).To(exit(0, "ValidateTopology: Passed"))
	g.Expect(run(t, both, "diff GeneratePatches --cluster -", target, target)).To(exit(0))
	g.Expect(extension.lastRequest()).To(Equal(ofCall))
}

func TestCallSaysWhatItLeftOutOfAClusterClass(t *testing.T) {
	g := NewWithT(t)
	target := serve(t, (&zoneExtension{kind: "CloudMachinePoolTemplate", patch: `{"zone":ZONE}`}).handler())
	call := func(cluster, class, target string) result {
		return run(t, "", "call GeneratePatches --cluster", cluster, "--class", class, target)
	}
	g.Expect(call(shop(t), managed(t), target)).To(exit(0, "does not name the handler patch", "+      zone: a\n"))

	two, withOthers := managed(t, morePatches, externalPatch("one")+externalPatch("two")), shop(t, "value: north}", "value: north}, {name: ofOne, value: 1}")
	g.Expect(call(withOthers, two, target)).To(exit(2, "say which this is, as in --url one=URL"))
	g.Expect(call(withOthers, two, named("two", target))).To(exit(0, "Note: These patches need another extension, so they and their variables are left out: one."))
	g.Expect(call(withOthers, managed(t, morePatches, externalPatch("one")), target)).To(exit(2, "variables[ofOne]: Forbidden"))
	g.Expect(call(shop(t), managed(t, "{name: pool}", "{name: spot}"), target)).To(exit(2, "no CloudMachinePoolTemplate pool"))
}

func TestCheckSaysWhenAnEarlierPatchKeepsItFromBuildingARequest(t *testing.T) {
	g := NewWithT(t)
	check := "check " + serve(t, (&zoneExtension{}).handler()) + " --class " + managed(t, morePatches, externalPatch("one"), "spec/size", "spec/a/b") + " --cluster"
	g.Expect(run(t, "", check, shop(t))).To(exit(0, `could not be made: patch "size"`, "[no-request]", "Incomplete"))
	g.Expect(run(t, "", check, shop(t, "value: large", "value: huge"))).To(exit(2, "Unsupported value"))
}

func TestCallWithoutAClusterClassHasPoolsAndDefaults(t *testing.T) {
	g := NewWithT(t)
	extension := &zoneExtension{kind: "DevMachinePoolTemplate", patch: `{"zone":ZONE}`}

	r := run(t, fixture(t, "cluster.yaml"), "call GeneratePatches --cluster -", serve(t, extension.handler()))

	g.Expect(r).To(exit(0, "of MachinePool shop-pool-a-xxxxx", "+      zone: a\n", "Note: The files have no ClusterClass, so the templates are samples"))
	g.Expect(json.Marshal(extension.lastRequest())).NotTo(Or(ContainSubstring(`"kind":"Docker`), ContainSubstring(`"name":"region"`)))
}

func TestCallAndCheckKnowWhichFieldsTheTopologySets(t *testing.T) {
	g := NewWithT(t)
	target := serve(t, (&zoneExtension{kind: "KubeadmControlPlaneTemplate", patch: `{"machineTemplate":{"spec":{"deletion":{"nodeDrainTimeoutSeconds":300}}}}`}).handler())
	withTimeout := fixture(t, "cluster.yaml", "replicas: 3", "deletion: {nodeDrainTimeoutSeconds: 60}")

	g.Expect(run(t, withTimeout, "call GeneratePatches --cluster -", target)).To(exit(0, "Cluster API drops the change", "changes 0 of 9"))
	g.Expect(run(t, withTimeout, "check --cluster -", target)).To(exit(1, "[patch-dropped]", "Note: The files have no ClusterClass"))
	g.Expect(run(t, fixture(t, "cluster.yaml"), "check --cluster -", target)).To(exit(0, "Passed"))
	r := run(t, fixture(t, "cluster.yaml"), "call GeneratePatches --cluster -", target)
	g.Expect(r).To(exit(0, "changes 1 of 9"))
	g.Expect(strings.Count(r.Out, "drops")).To(BeZero())
}

func TestCallUsesOnlyTheHandlersThatTheClassNames(t *testing.T) {
	target := serve(t, handwritten(offer("patch", "GeneratePatches")+","+offer("legacy", "GeneratePatches"),
		map[string]http.HandlerFunc{"generatepatches/patch": says(success), "generatepatches/legacy": says(`{"status":"Failure"}`)}))
	class := managed(t, morePatches, "- {name: one, external: {generatePatchesExtension: patch.one}}")
	r := run(t, "", "call GeneratePatches --cluster", shop(t), "--class", class, target)
	NewWithT(t).Expect(r).To(And(exit(0), HaveField("Out", Not(ContainSubstring("legacy")))))
}

func TestValidateTopologyGetsTheVariablesOfTheLastPatch(t *testing.T) {
	requests := make(chan hooksv1.ValidateTopologyRequest, 1)
	zones := (&zoneExtension{}).handler()
	target := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/validate") {
			var request hooksv1.ValidateTopologyRequest
			_ = json.NewDecoder(r.Body).Decode(&request)
			requests <- request
		}
		zones.ServeHTTP(w, r)
	}))
	class := managed(t, "  patches:\n  ", "  patches:\n  "+externalPatch("one"))
	g := NewWithT(t)
	g.Expect(run(t, "", "render --cluster", shop(t), "--class", class, target)).To(exit(0, `gets the variables of patch "size", and not its own`))
	g.Expect(requests).To(Receive(HaveField("Variables", ConsistOf(HaveField("Name", "region"), HaveField("Name", "size"), HaveField("Name", "builtin")))))
}
