package author_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

type rendered struct {
	Notes   []string
	Objects []struct {
		Group  struct{ Kind, Name string }
		Role   string
		Object jsondiff.Object
	}
}

// field returns the JSON at a dotted path of the object in a place such as "MachineDeployment web Bootstrap".
func (r rendered) field(place, path string) string {
	for _, o := range r.Objects {
		if strings.Join(strings.Fields(o.Group.Kind+" "+o.Group.Name+" "+o.Role), " ") == place {
			data, _ := json.Marshal(jsontree.At(o.Object, path))
			return string(data)
		}
	}
	return "no such object"
}

func TestRenderNeedsNoTargetForInlinePatches(t *testing.T) {
	g := NewWithT(t)
	r := decoded[rendered](t, run(t, "", "render -o json --cluster", shop(t), "--class", managed(t)))

	g.Expect(r.Objects).To(HaveLen(12))
	g.Expect(r.field("MachineDeployment web Infrastructure", "spec.template.spec")).To(MatchJSON(`{"disk":20,"image":"north/v1.34.1","size":"small"}`))
	g.Expect(r.field("MachineDeployment db Infrastructure", "spec.template.spec.size")).To(Equal(`"large"`))
	g.Expect(r.field("ControlPlane Infrastructure", "spec.template.spec")).To(MatchJSON(`{"disk":20}`))
	g.Expect(r.field("MachinePool pool-a Infrastructure", "kind")).To(Equal(`"CloudMachinePool"`))
	g.Expect(r.field("MachineDeployment web Owner", "metadata.name")).To(Equal(`"shop-web-xxxxx"`))

	text := run(t, fixture(t, "cluster.yaml")+"---\n"+fixture(t, "class.yaml"), "render --cluster -")
	g.Expect(text).To(exit(0, "# Note: xxxxx in a name stands for random characters"))
	documents := strings.Split(text.Out, "\n---\n")[1:]
	g.Expect(documents).To(HaveLen(len(r.Objects)))
	for i, document := range documents {
		want, _ := json.Marshal(r.Objects[i].Object)
		g.Expect(yaml.YAMLToJSON([]byte(document))).To(MatchJSON(want))
	}
}

func TestRenderKeepsText(t *testing.T) {
	g := NewWithT(t)
	r := run(t, "", "render --cluster", shop(t, "value: north", `value: "$${IP}"`), "--class", managed(t, "[date]", `["a\u0085b\u007f\u001b[2J ${HOME} `+strings.Repeat("x", 20_000)+`"]`))
	g.Expect(r).To(exit(0, "image: ${IP}/v1.34.1"))
	g.Expect(r.Out).NotTo(ContainSubstring("\x1b"))
	var plane jsondiff.Object
	g.Expect(yaml.Unmarshal([]byte(strings.Split(r.Out, "\n---\n")[2]), &plane)).To(Succeed())
	g.Expect(jsontree.At(plane, "spec.kubeadmConfigSpec.preKubeadmCommands")).To(ConsistOf("a\u0085b\u007f\x1b[2J ${HOME} " + strings.Repeat("x", 20_000)))
}

func TestRenderGivesShortenedNamesDifferentStandIns(t *testing.T) {
	r := decoded[rendered](t, run(t, "", "render -o json --cluster", shop(t, "name: shop", "name: "+strings.Repeat("a", 60)), "--class", managed(t)))
	web, db := r.field("MachineDeployment web Owner", "metadata.name"), r.field("MachineDeployment db Owner", "metadata.name")
	NewWithT(t).Expect(web).To(And(MatchRegexp(`^"a{58}x\w{4}"$`), Not(Equal(db))))
}

func TestRenderCallsEachExtensionInOrder(t *testing.T) {
	g := NewWithT(t)
	first := &zoneExtension{kind: "CloudMachinePoolTemplate", patch: `{"zone":ZONE,"by":"first"}`}
	second := &zoneExtension{kind: "CloudMachinePoolTemplate", patch: `{"by":"second"}`}
	one, two := serve(t, first.handler()), serve(t, second.handler())
	line := "render --cluster " + shop(t) + " --class " + managed(t, morePatches, externalPatch("one")+externalPatch("two"))

	r := decoded[rendered](t, run(t, "", line, "-o json", named("two", two), named("one", one)))
	g.Expect(r.field("MachinePool pool-a Infrastructure", "spec")).To(MatchJSON(`{"spot":false,"zone":"a","by":"second"}`))
	g.Expect(json.Marshal(second.lastRequest())).To(And(ContainSubstring(`"by":"first"`), ContainSubstring(`"settings":{"from":"two"}`)))
	g.Expect(second.lastRequest().Variables).To(HaveExactElements(HaveField("Name", "zone"), HaveField("Name", "builtin")))

	g.Expect(run(t, "", line, named("two", two), one)).To(exit(0), "the only unnamed address is the only missing extension")
	address := strings.Fields(two)
	config := fmt.Sprintf("apiVersion: runtime.cluster.x-k8s.io/v1beta2\nkind: ExtensionConfig\nmetadata: {name: two}\nspec: {clientConfig: {url: %q}}\n", address[1])
	g.Expect(run(t, config+"---\n"+strings.Replace(config, "two", "unused", 1), line, "-f - --ca-file", address[3], named("one", one))).To(exit(0))
	g.Expect(run(t, "", line, named("one", one))).To(exit(2, `need the extensions ["two"]`))
	g.Expect(run(t, "", line, one, two)).To(exit(2, `need the extensions ["one" "two"]`, "--url NAME=URL"))
	g.Expect(run(t, "", line, named("one", one), named("two", two), named("tow", two))).To(exit(2, `do not need the extension "tow"`))
}

func TestRenderFailsWhereUpstreamWould(t *testing.T) {
	line := "render --cluster " + shop(t) + " --class " + managed(t, morePatches, externalPatch("one"))
	for cause, extension := range map[string]http.Handler{
		`patch "one": validate.one of ValidateTopology answers Failure: no spot`: (&zoneExtension{verdict: `{"status":"Failure","message":"no spot"}`}).handler(),
		"has no handler variables of DiscoverVariables":                          single("GeneratePatches", says(success)),
		"does not apply": (&zoneExtension{kind: "CloudClusterTemplate", patch: "{"}).handler(),
		"failurePolicy is Ignore, so Cluster API would go on without it": handwritten(offer("variables", "DiscoverVariables", `"failurePolicy":"Ignore"`),
			map[string]http.HandlerFunc{"discovervariables/variables": saysWith(500, "")}),
	} {
		r := run(t, "", line, serve(t, extension))
		NewWithT(t).Expect(r).To(And(exit(1, cause), HaveField("Out", "")))
	}
}

func TestRenderNamesBadInput(t *testing.T) {
	type edit = []string
	for cause, c := range map[string]struct{ cluster, class edit }{
		"has no spec.topology.classRef":                        {cluster: edit{"classRef: {name: managed}", ""}},
		"no ClusterClass other in namespace default, only Clu": {cluster: edit{"name: managed", "name: other"}},
		`has the apiVersion "v1beta2" and the kind`:            {class: edit{"cluster.x-k8s.io/v1beta2", "v1beta2"}},
		"only in namespace team":                               {class: edit{"{name: managed}", "{name: managed, namespace: team}"}},
		"no CloudMachinePoolTemplate pool":                     {class: edit{"{name: pool}", "{name: spot}"}},
		"it is given twice":                                    {class: edit{"kind: CloudMachinePoolTemplate\nmetadata: {name: pool}", "kind: CloudMachineTemplate\nmetadata: {name: server}"}},
		"only its provider can convert it":                     {class: edit{"v1beta2\nkind: CloudClusterTemplate", "v1beta1\nkind: CloudClusterTemplate"}},
		"labels must have only strings":                        {class: edit{"{name: cloud}\n", "{name: cloud, labels: {a: 1}}\n"}},
		"write $${NET} if it is meant literally":               {class: edit{"network: default", `network: "${NET}"`}},
		`machineDeployments[0].class: Invalid value: "big"`:    {cluster: edit{"class: general", "class: big"}},
		`machineDeployments[1].name: Invalid value: "web"`:     {cluster: edit{"name: db", "name: web"}},
		"must be a version such as":                            {cluster: edit{"v1.34.1", "v1.34"}},
		"variables[region]: Required value":                    {cluster: edit{"{name: region, value: north}", ""}},
		"variables[colour]: Forbidden":                         {cluster: edit{"value: north}", "value: north}, {name: colour, value: red}"}},
		`[db].variables.overrides[size].value: Unsupported`:    {cluster: edit{"value: large", "value: huge"}},
		"must be of type string":                               {cluster: edit{"value: north", "value: 1"}},
		"openAPIV3Schema.default: Unsupported":                 {class: edit{"default: small", "default: tiny"}},
		"matches no class that has a template of":              {class: edit{"gen*", "big*"}},
		`"sise": is not in spec.variables`:                     {class: edit{"variable: size", "variable: sise"}},
		`function "env" not defined`:                           {class: edit{".region", `env \"HOME\"`}},
		"naming template for MachineDeployment web":            {class: edit{"- class: general\n", "- class: general\n      naming: {template: '{{ .typo }}'}\n"}},
		"even if the patch only validates":                     {class: edit{morePatches, "- {name: v, external: {validateTopologyExtension: v.one}}"}},
	} {
		t.Run(cause, func(t *testing.T) {
			NewWithT(t).Expect(run(t, "", "render --cluster", shop(t, c.cluster...), "--class", managed(t, c.class...))).To(exit(2, cause))
		})
	}
}

func TestRenderSaysWhatItGuessedAndWhatUpstreamDrops(t *testing.T) {
	g := NewWithT(t)
	dropping := "- {name: drain, definitions: [{selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, " +
		"matchResources: {controlPlane: true}}, jsonPatches: [{op: add, path: /spec/template/spec/replicas, value: 5}]}]}"
	g.Expect(run(t, "", "render --cluster", shop(t), "--class", managed(t, morePatches, dropping))).To(exit(0,
		`# Note: Cluster API drops what patch "drain" changes in KubeadmControlPlaneTemplate at /spec/template/spec/replicas.`, "replicas: 3"))

	line := "render --cluster " + shop(t) + " --class " + file(t, "class.yaml", strings.ReplaceAll(fixture(t, "class.yaml"), "KubeadmControl", "OtherControl"))
	g.Expect(run(t, "", line)).To(exit(0, "OtherControlPlane is assumed to follow Cluster API's contract v1beta2"))
	r := decoded[rendered](t, run(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {names: {kind: OtherControlPlane}},
  metadata: {name: othercontrolplanes.controlplane.cluster.x-k8s.io, labels: {cluster.x-k8s.io/v1beta1: v1beta1_v1beta2}}}`, line, "--class - -o json"))
	g.Expect(r.Notes).NotTo(ContainElement(ContainSubstring("assumed")))
	g.Expect(r.field("ControlPlane Owner", "spec.machineTemplate.infrastructureRef.namespace")).To(Equal(`"default"`))
}

func TestRenderCompareEndsWithTheMachinesThatAreReplaced(t *testing.T) {
	g := NewWithT(t)
	compare := func(older string) result {
		return run(t, "", "render --cluster", shop(t), "--class", managed(t), "--compare", older)
	}
	const none = "\nNo Machines would be replaced.\n"
	ending := func(text string) OmegaMatcher { return HaveField("Out", HaveSuffix(text)) }

	g.Expect(compare(shop(t))).To(And(exit(0, "No object differs."), ending(none)))
	g.Expect(compare(shop(t, "replicas: 2", "replicas: 1"))).To(And(exit(1, "-  replicas: 1\n+  replicas: 2\n"), ending(none)))
	g.Expect(compare(shop(t, "value: large", "value: medium"))).To(And(exit(1, "-      size: medium\n+      size: large\n"), ending(
		"\nMachineDeployment db: replaced: CloudMachineTemplate changes at /spec/template/spec/size\nGroups of Machines: 1 replaced, 3 kept.\n")))
	g.Expect(compare(shop(t, "name: db", "name: cache"))).To(exit(1, "MachineDeployment db: created\n", "MachineDeployment cache: deleted\n"))
	g.Expect(compare(managed(t, "spot: false", "spot: true"))).To(exit(1, "MachinePool pool-a: may be replaced", "0 replaced, 1 may be replaced, 3 kept"))
	g.Expect(compare(managed(t, "[date]", "[uptime]"))).To(exit(1, "control plane: replaced: KubeadmControlPlane changes at /spec/kubeadmConfigSpec/preKubeadmCommands/0"))

	g.Expect(compare(managed(t, "default: small", "default: medium"))).To(exit(0, "keeps its old defaults in spec.topology.variables[size]"))
	g.Expect(compare(managed(t, "- class: general\n", "- class: general\n      naming: {template: 'old-{{ .random }}'}\n"))).To(exit(0), "nothing is renamed")
	g.Expect(compare(shop(t, "{name: shop}", "{name: shop, uid: u1}", "spec:\n", "spec:\n  controlPlaneRef: {name: shop-b4k2x}\n"))).To(exit(0), "it has been exported")
	g.Expect(compare(shop(t, "v1.34.1", "v1.35.0"))).To(exit(1, "Note: Cluster API rejects this update: the version cannot go down"))
	g.Expect(compare(shop(t, "v1.34.1", "v1.32.0"))).To(exit(1, "the ClusterClass needs kubernetesVersions"))
	g.Expect(compare(file(t, "class.yaml", strings.ReplaceAll(fixture(t, "class.yaml"), "CloudCluster", "OldCluster")))).To(exit(1, "OldCluster cannot become CloudCluster."))
	g.Expect(compare(shop(t, "north", "south"))).To(exit(2, "cannot change"))
	g.Expect(compare(shop(t, "name: shop", "name: other"))).To(exit(2, "with the files of --compare: the files have no Cluster shop"))
	g.Expect(compare(managed(t, "name: managed", "name: older"))).To(exit(2, "pass the older Cluster too"))
	g.Expect(compare(file(t, "secret.yaml", "{apiVersion: v1, kind: Secret}"))).To(exit(2, "neither this Cluster"))

	report := decoded[struct{ Machines []struct{ Effect string } }](t, compare(shop(t, "v1.34.1", "v1.33.0")+" -o json"))
	g.Expect(report.Machines).To(HaveExactElements(HaveField("Effect", "Replaced"), HaveField("Effect", "Replaced"), HaveField("Effect", "Replaced"), HaveField("Effect", "MayBeReplaced")))
}

func TestRenderCompareSeesAnUpgradeThatIsNoLongerPutOff(t *testing.T) {
	g := NewWithT(t)
	compare := func(annotation string) result {
		older := shop(t, "name: web,", "name: web, metadata: {annotations: {topology.cluster.x-k8s.io/"+annotation+": ''}},")
		g.Expect(run(t, "", "render --cluster", older, "--class", managed(t), "--compare", older)).To(exit(0, "No Machines would be replaced."))
		return run(t, "", "render --cluster", shop(t), "--class", managed(t), "--compare", older)
	}
	g.Expect(compare("defer-upgrade")).To(exit(1, "MachineDeployment web: may be replaced: its upgrade is no longer deferred", "1 may be replaced, 3 kept"))
	g.Expect(compare("hold-upgrade-sequence")).To(exit(1, "MachineDeployment db: may be replaced", "2 may be replaced, 2 kept"))
}

func TestRenderCompareIgnoresNoOlderObjectSilently(t *testing.T) {
	g := NewWithT(t)
	compare := func(older ...string) result {
		return run(t, fixture(t, "cluster.yaml")+"---\n"+strings.Join(older, "\n---\n"), "render --cluster", shop(t), "--class", managed(t), "--compare -")
	}
	server := func(metadata string) string {
		return "{apiVersion: infrastructure.example.com/v1beta2, kind: CloudMachineTemplate, metadata: {" + metadata + "}, spec: {template: {spec: {disk: 10}}}}"
	}
	g.Expect(compare(server("name: server"))).To(exit(1, "3 replaced"))
	g.Expect(compare(server("name: server-v1"))).To(exit(2, "CloudMachineTemplate server-v1", "pass the older ClusterClass too"))
	g.Expect(compare(server("name: server, namespace: prod"))).To(exit(2, "CloudMachineTemplate server", "namespace default"))
	g.Expect(compare(fixture(t, "class.yaml"), server("name: spare"))).To(exit(0), "the older files have every template in use")

	config := "{apiVersion: runtime.cluster.x-k8s.io/v1beta2, kind: ExtensionConfig, metadata: {name: one}, spec: {settings: {a: b}}}"
	g.Expect(compare(config)).To(exit(0, "Note: These objects of --compare are not compared: ExtensionConfig one"))
	g.Expect(compare(fixture(t, "class.yaml")).Out).NotTo(ContainSubstring("not compared"))
}
