package author_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
)

func TestDiffReplaysWhatTheServerRecorded(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	recorder, err := server.New(server.Options{Catalog: hookcatalog.New(), RecordDir: dir})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(server.Handle(recorder, "other", hooksv1.GeneratePatches, func(context.Context, *hooksv1.GeneratePatchesRequest, *hooksv1.GeneratePatchesResponse) error {
		return nil
	}, server.HandlerOptions{})).To(Succeed())
	recording := serve(t, recorder)
	g.Expect(run(t, "", "call GeneratePatches", recording)).To(exit(0))
	g.Expect(run(t, prodCluster, "call GeneratePatches --cluster -", recording)).To(exit(0))
	g.Expect(os.WriteFile(filepath.Join(dir, "README.md"), []byte("not: [yaml"), 0o600)).To(Succeed())

	build := func(answer string) string { return serve(t, single("GeneratePatches", says(answer))) }
	old := build(patching(`{"spec":{"template":{"spec":{"size":1}}}}`))
	diff := func(next string) result { return run(t, "", "diff GeneratePatches --request", dir, old, next) }

	g.Expect(diff(build(patching(`[{"op":"add","path":"/spec/template/spec/size","value":1}]`)))).
		To(exit(0, "2 replayed, 0 with a difference"), "another wording of the patch")
	changed := build(patching(`{"spec":{"template":{"spec":{"size":2}}}}`))
	g.Expect(diff(changed)).To(exit(1, ".json: h: KubeadmControlPlaneTemplate", "-      size: 1\n+      size: 2\n", "2 with a difference"))
	g.Expect(diff(build(patching(`{"spec":{"template":{"spec":{"size":1,"kubeadmConfigSpec":{"verbosity":2}}}}}`)))).
		To(exit(1, "Cluster default/prod, control plane: replaced", "Groups of Machines: 2 replaced, 1 kept."))
	g.Expect(decoded[struct{ Differing int }](t, diff(changed+" -o json")).Differing).To(Equal(2))
	g.Expect(diff(recording)).To(exit(1, "The new build lacks this handler", "Which Machines would be replaced is unknown for 2"))
	g.Expect(diff(recording + " --handler none")).To(exit(1, "neither build has a handler none"))

	failing := build(`{"status":"Failure","message":"no"}`)
	g.Expect(run(t, "", "diff GeneratePatches --request", dir, failing, failing)).To(exit(1, "2 not compared"), "two failures are no proof")
}

// The directory is a stored format: testdata/recorded stays as it was written.
func TestDiffOpensStoredRecordings(t *testing.T) {
	g := NewWithT(t)
	blocking, passing := serve(t, single(create, says(`{"status":"Success","retryAfterSeconds":5}`))), serve(t, single(create, says(success)))
	g.Expect(run(t, "", "diff", create, "--request testdata/recorded", passing, passing)).To(exit(0, "2 replayed, 0 with a difference"))
	r := run(t, "", "diff", create, "--request testdata/recorded", blocking, passing)
	g.Expect(r).To(exit(1, "-retryAfterSeconds: 5\n+retryAfterSeconds: 0\n", "The same difference as in"))
	g.Expect(strings.Count(r.Out, "+++")).To(Equal(1))
}

func TestDiffEndsWithTheMachinesThatAreReplaced(t *testing.T) {
	g := NewWithT(t)
	build := func(kind, patch, defaultZone string) string {
		return serve(t, (&zoneExtension{kind: kind, patch: patch, defaultZone: defaultZone}).handler())
	}
	diff := func(class string, builds ...string) result {
		return run(t, fixture(t, "cluster.yaml")+"---\n"+class, "diff GeneratePatches --cluster -", strings.Join(builds, " "))
	}
	class, none := fixture(t, "class.yaml", morePatches, externalPatch("one")+morePatches), build("", "", "")

	g.Expect(diff(class, none, build("CloudMachinePoolTemplate", `{"spot":true}`, ""))).To(exit(1, "+      spot: true\n",
		"\nCluster default/shop, MachinePool pool-a: may be replaced: CloudMachinePool changes at /spec/spot"))
	g.Expect(diff("", none, build("DevMachinePoolTemplate", `{"spot":true}`, ""))).To(exit(1, "MachinePool pool-a: may be replaced", "the templates are samples"))
	g.Expect(diff("", none, build("CloudMachineTemplate", `{"disk":40}`, ""))).To(exit(0, "Which Machines would be replaced is unknown"), "no sample has that kind")
	disk := build("CloudMachineTemplate", `{"disk":40}`, "")
	g.Expect(diff(class, none, disk).Out).To(HaveSuffix("Groups of Machines: 3 replaced, 1 kept.\n"))
	g.Expect(diff(class, none, build("CloudClusterTemplate", `{"network":"b"}`, ""))).To(exit(1, "No Machines would be replaced."))

	later := strings.Replace(class, morePatches, "- {name: disk, definitions: [{selector: {apiVersion: infrastructure.example.com/v1beta2, kind: CloudMachineTemplate, "+
		"matchResources: {machineDeploymentClass: {names: [general]}}}, jsonPatches: [{op: add, path: /spec/template/spec/disk, value: 30}]}]}", 1)
	g.Expect(diff(later, none, disk).Out).To(HaveSuffix("1 replaced, 3 kept.\n"), "a later patch overrides the change for the workers")
	g.Expect(diff(class, build("CloudMachineTemplate", `{"zone":ZONE}`, "a"), build("CloudMachineTemplate", `{"zone":ZONE}`, "b"))).
		To(exit(1, "+      zone: b\n", "keeps its old defaults", "No Machines would be replaced."))
	refusing := serve(t, (&zoneExtension{verdict: `{"status":"Failure","message":"no"}`}).handler())
	g.Expect(diff(class, none, refusing)).To(exit(1, "the new build", "answers Failure: no", "Which Machines would be replaced is unknown"))
}

func TestDiffComparesWhatAnInPlaceUpdateDoes(t *testing.T) {
	const hook = "CanUpdateMachine"
	old, next := serve(t, single(hook, says(updating("machinePatch", `{"spec":{"version":"v1.34.0"}}`)))), serve(t, single(hook, says(success)))
	NewWithT(t).Expect(run(t, prodCluster, "diff", hook, "--cluster -", old, next)).To(exit(1, "-inPlace: true\n+inPlace: false\n"))
}

// Cluster API gives every existing Cluster the default of a new variable, and a recording was made before that.
func TestDiffGivesTheNewBuildTheDefaultsThatARecordingLacks(t *testing.T) {
	g := NewWithT(t)
	recorded := func(variables string) string {
		return `{kind: GeneratePatchesRequest, variables: [` + variables + `{name: builtin, value: {}}], items: [{uid: "1",
  holderReference: {kind: MachineDeployment, name: web}, object: {kind: CloudMachineTemplate, spec: {template: {spec: {zone: a}}}}}]}`
	}
	old := serve(t, handwritten(offer("patch", "GeneratePatches"), map[string]http.HandlerFunc{"generatepatches/patch": says(success)}))
	extension := &zoneExtension{kind: "CloudMachineTemplate", patch: `{"zone":ZONE}`, defaultZone: "b"}
	next := serve(t, extension.handler())
	const diff = "diff GeneratePatches --request -"

	g.Expect(run(t, recorded(""), diff, old, next)).To(exit(1, "+      zone: b\n", "MachineDeployment web: replaced", "declare these variables differently: zone."))
	g.Expect(run(t, recorded("{name: zone, value: a},"), diff, old, next)).To(exit(0, "No Machines would be replaced."), "a stored value stays")

	g.Expect(run(t, recorded(""), diff, next, next)).To(exit(0))
	g.Expect(extension.lastRequest().Variables).To(HaveLen(1), "builds with the same variables get the recording as it is")

	failing := serve(t, handwritten(offer("patch", "GeneratePatches")+","+offer("variables", "DiscoverVariables"),
		map[string]http.HandlerFunc{"generatepatches/patch": says(success), "discovervariables/variables": says(`{"status":"Failure","message":"no"}`)}))
	g.Expect(run(t, recorded(""), diff, old, failing)).To(exit(0, "Note: A new variable's default can replace Machines, and the new build's variables are unknown"))
}

func TestDiffFailsIfOnlyAnExistingClusterChanges(t *testing.T) {
	old := &zoneExtension{kind: "CloudMachineTemplate", patch: `{"zone":"b"}`, defaultZone: "a"}
	next := &zoneExtension{kind: "CloudMachineTemplate", patch: `{"zone":ZONE}`, defaultZone: "b"}
	r := run(t, "", "diff GeneratePatches --cluster", shop(t), "--class", managed(t, morePatches, externalPatch("one")), serve(t, old.handler()), serve(t, next.handler()))
	NewWithT(t).Expect(r).To(exit(1, "0 with a difference", "3 replaced"))
}

func TestDiffSendsTheNewBuildOnlyWhatItDeclares(t *testing.T) {
	g, bodies := NewWithT(t), make(chan hooksv1.GeneratePatchesRequest, 2)
	declaring := func(variable string) string {
		return serve(t, handwritten(offer("patch", "GeneratePatches")+","+offer("variables", "DiscoverVariables"), map[string]http.HandlerFunc{
			"discovervariables/variables": says(`{"status":"Success","variables":[` + variable + `]}`),
			"generatepatches/patch": func(w http.ResponseWriter, r *http.Request) {
				var request hooksv1.GeneratePatchesRequest
				_ = json.NewDecoder(r.Body).Decode(&request)
				bodies <- request
				says(success)(w, r)
			},
		}))
	}
	const proxy = `{"name":"proxy","required":false,"schema":{"openAPIV3Schema":{"type":"object","properties":{"port":{"type":"integer"%s}}}}}`
	const recorded = `{kind: GeneratePatchesRequest, items: [{uid: "1", object: {kind: T}, variables: [{name: proxy, value: {}}]}]}`
	old := declaring(fmt.Sprintf(proxy, ""))
	sentTo := func(next string) []hooksv1.Variable {
		g.Expect(run(t, recorded, "diff GeneratePatches --request -", old, next)).To(exit(0))
		g.Expect((<-bodies).Items[0].Variables).To(ConsistOf(HaveField("Value.Raw", MatchJSON(`{}`))))
		return (<-bodies).Items[0].Variables
	}
	g.Expect(sentTo(declaring(fmt.Sprintf(proxy, `,"default":3128`)))).To(ConsistOf(HaveField("Value.Raw", MatchJSON(`{"port":3128}`))))
	g.Expect(sentTo(declaring(""))).To(BeEmpty())
}
