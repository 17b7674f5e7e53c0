package agreement

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/cluster-api/runtime-sdk-peer/upstream"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

const (
	controlPlane = "Cluster spec.controlPlaneRef"
	deployment   = "MachineDeployment spec.template.spec.bootstrap.configRef"
)

var holders = []string{
	"Cluster spec.infrastructureRef", controlPlane, "Thing spec.machineTemplate.spec.infrastructureRef",
	deployment, "MachineDeployment spec.template.spec.infrastructureRef",
	"MachinePool spec.template.spec.bootstrap.configRef", "MachinePool spec.template.spec.infrastructureRef",
}

// marker matches the values that the patches add or remove.
var marker = regexp.MustCompile(`"marker"|:424242\b`)

// patchCase is a patch for the template of one holder. A text that starts with "[" is a JSON patch.
type patchCase struct {
	holder, text string
	// asJSONPatch gives any text that type, and times says how often the patch is repeated.
	asJSONPatch bool
	times       int
	// changesNothing is true for a patch that has no change which upstream could drop.
	changesNothing bool
}

// setting returns a merge patch that sets the field at a dotted path.
func setting(path, value string) string {
	return `{"` + strings.ReplaceAll(path, ".", `":{"`) + `":` + value + strings.Repeat("}", strings.Count(path, ".")+1)
}

func patchCases() []patchCase {
	var cases []patchCase
	for _, holder := range holders {
		for _, path := range []string{
			"spec.template.spec.a", "spec.template.spec.version", "spec.template.a", "spec.a", "status.a", "metadata.name",
			"metadata.labels.a", "metadata.annotations.a", "spec.template.metadata.labels.a", "spec.template.metadata.annotations.a", "spec.template.metadata.name",
		} {
			cases = append(cases, patchCase{holder: holder, text: setting(path, `"marker"`)})
		}
		for _, text := range []string{
			setting("spec.template.spec.existing", "null"), `[{"op":"remove","path":"/spec/template/spec"}]`, `[{"op":"replace","path":"/spec/template/spec","value":{}}]`,
			setting("metadata.labels", `{"cluster.x-k8s.io/cluster-name":"marker"}`), setting("spec.template.metadata.labels", `{"cluster.x-k8s.io/cluster-name":"marker"}`),
		} {
			cases = append(cases, patchCase{holder: holder, text: text})
		}
	}
	for path, value := range map[string]string{
		"replicas": "424242", "rollout.after": `"marker"`, "rollout.strategy.type": `"marker"`,
		"machineTemplate.metadata.labels.tier": `"marker"`, "machineTemplate.spec.infrastructureRef.name": `"marker"`,
		"machineTemplate.spec.readinessGates": `[{"conditionType":"marker"}]`, "machineTemplate.spec.taints": `[{"key":"marker"}]`,
		"machineTemplate.spec.deletion.nodeDrainTimeoutSeconds": "424242", "machineTemplate.spec.deletion.nodeDeletionTimeoutSeconds": "424242",
		"machineTemplate.spec.deletion.nodeVolumeDetachTimeoutSeconds": "424242", "machineTemplate.nodeDrainTimeout": `"marker"`,
	} {
		cases = append(cases, patchCase{holder: controlPlane, text: setting("spec.template.spec."+path, value)})
	}
	return append(cases,
		patchCase{holder: deployment, text: setting("spec.template.spec.a", `"marker"`), times: 100},
		patchCase{holder: deployment, text: "", changesNothing: true},
		patchCase{holder: deployment, text: "{}", changesNothing: true},
		patchCase{holder: deployment, text: "[]", changesNothing: true},
		patchCase{holder: deployment, text: `[{"op":"test","path":"/kind","value":"ThingTemplate"}]`, changesNothing: true},
		patchCase{holder: deployment, text: `[{"op":"test","path":"/kind","value":"Other"}]`},
		patchCase{holder: deployment, text: `[{"op":"add","path":"/spec/template/spec/a/b","value":1}]`},
		patchCase{holder: deployment, text: `[{"op":"replace","path":"/spec/template/spec/a","value":"marker"}]`},
		patchCase{holder: deployment, text: `[{"op":"remove","path":"/spec/template/spec/a"}]`},
		patchCase{holder: deployment, text: `[{"op":"remove","path":"/kind"}]`},
		patchCase{holder: deployment, text: `[{"op":"invent","path":"/spec"}]`},
		patchCase{holder: deployment, text: `{"spec":`},
		patchCase{holder: deployment, text: "{}", asJSONPatch: true},
		patchCase{holder: deployment, text: "", asJSONPatch: true},
		patchCase{holder: "no item has this holder", text: "{}"},
	)
}

func (c patchCase) response(request *hooksv1.GeneratePatchesRequest) *hooksv1.GeneratePatchesResponse {
	patch := hooksv1.GeneratePatchesResponseItem{UID: "unknown", PatchType: hooksv1.JSONMergePatchType, Patch: []byte(c.text)}
	if c.asJSONPatch || strings.HasPrefix(c.text, "[") {
		patch.PatchType = hooksv1.JSONPatchType
	}
	for _, item := range request.Items {
		if item.HolderReference.Kind+" "+item.HolderReference.FieldPath == c.holder {
			patch.UID = item.UID
		}
	}
	return &hooksv1.GeneratePatchesResponse{
		CommonResponse: hooks.CommonResponse{Status: hooks.StatusSuccess}, Items: slices.Repeat([]hooksv1.GeneratePatchesResponseItem{patch}, max(1, c.times)),
	}
}

func TestCheckAndUpstreamAgreeOnPatches(t *testing.T) {
	t.Parallel()
	cases := patchCases()
	for name, controlPlaneFields := range map[string]string{
		"the topology sets little": "",
		"the topology sets much": `replicas: 3, rollout: {after: "2030-01-01T00:00:00Z"}, readinessGates: [{conditionType: A}], ` +
			`taints: [{key: a, effect: NoSchedule, propagation: Always}], ` +
			`deletion: {nodeDrainTimeoutSeconds: 1, nodeDeletionTimeoutSeconds: 1, nodeVolumeDetachTimeoutSeconds: 1}`,
	} {
		t.Run(name, func(t *testing.T) {
			g, files := NewWithT(t), topologyWith(t, controlPlaneFields)
			extension := extensionWith(t, "GeneratePatches", len(cases), func(i int, request []byte) string {
				return asJSON(t, cases[i].response(convert[hooksv1.GeneratePatchesRequest](t, apiextensionsv1.JSON{Raw: request})))
			})
			client := upstream.NewClient(t, nil)
			upstream.Register(t, client, upstream.Config("extension", extension.URL(), extension.CA()))
			unpatched, err := desiredByUpstream(t, files, client, "")
			g.Expect(err).NotTo(HaveOccurred())

			found, verdicts := check(t, extension, files, "--cluster", "-"), map[string]int{}
			for i, c := range cases {
				var verdict string
				if patched, err := desiredByUpstream(t, files, client, handlerName(i)+".extension"); err != nil {
					verdict = "patch-does-not-apply"
				} else if len(marker.FindAllString(patched, -1)) == len(marker.FindAllString(unpatched, -1)) && !c.changesNothing {
					verdict = "patch-dropped"
				}
				verdicts[verdict]++
				expectVerdict(t, found, i, verdict, fmt.Sprintf("%+v", c))
			}
			t.Log(verdicts)
			g.Expect(verdicts).To(And(HaveLen(3), HaveEach(BeNumerically(">", 5))))
		})
	}
}
