package templatepatch_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"
)

const template = `{"kind":"T","metadata":{"name":"t"},"spec":{"template":{"spec":{"a":1,"version":"v1"}}}}`

var (
	workers      = hooksv1.HolderReference{Kind: "MachineDeployment", Name: "md", FieldPath: "spec.template.spec.infrastructureRef"}
	pool         = hooksv1.HolderReference{Kind: "MachinePool", Name: "mp", FieldPath: "spec.template.spec.infrastructureRef"}
	controlPlane = hooksv1.HolderReference{Kind: "Cluster", Name: "c", FieldPath: "spec.controlPlaneRef"}
)

// patchFor returns a JSON Patch if text is a list, and a merge patch otherwise.
func patchFor(uid types.UID, text string) hooksv1.GeneratePatchesResponseItem {
	item := hooksv1.GeneratePatchesResponseItem{UID: uid, PatchType: hooksv1.JSONMergePatchType, Patch: []byte(text)}
	if strings.HasPrefix(text, "[") {
		item.PatchType = hooksv1.JSONPatchType
	}
	return item
}

// applyAll patches a request that has the template twice, with the UIDs 1 and 2.
func applyAll(holder hooksv1.HolderReference, patches ...hooksv1.GeneratePatchesResponseItem) ([]templatepatch.Template, error) {
	object := runtime.RawExtension{Raw: []byte(template)}
	return templatepatch.ApplyAll(&hooksv1.GeneratePatchesRequest{Items: []hooksv1.GeneratePatchesRequestItem{
		{UID: "1", HolderReference: holder, Object: object},
		{UID: "2", HolderReference: holder, Object: object},
	}}, &hooksv1.GeneratePatchesResponse{Items: patches})
}

func TestApplyAllKeepsWhatUpstreamKeeps(t *testing.T) {
	withSpec := func(spec string) string { return strings.Replace(template, `{"a":1,"version":"v1"}`, spec, 1) }
	const managedFields = `{"spec":{"template":{"spec":{"a":2,"version":"v2","replicas":3}}}}`
	for name, c := range map[string]struct {
		holder  hooksv1.HolderReference
		patches []string
		want    string
		dropped []string
	}{
		"no patch":      {workers, nil, template, nil},
		"a JSON Patch":  {workers, []string{`[{"op":"remove","path":"/spec/template/spec/version"}]`}, withSpec(`{"a":1}`), nil},
		"a merge patch": {workers, []string{`{"spec":{"template":{"spec":{"a":null,"b":2}}}}`}, withSpec(`{"b":2,"version":"v1"}`), nil},
		"each patch sees the result of the one before": {
			workers, []string{`{"spec":{"template":{"spec":{"b":[]}}}}`, `[{"op":"add","path":"/spec/template/spec/b/-","value":1}]`},
			withSpec(`{"a":1,"b":[1],"version":"v1"}`), nil,
		},
		"labels and annotations": {
			workers, []string{`{"metadata":{"labels":{"l":"1"}},"spec":{"template":{"metadata":{"annotations":{"a":"1"}}}}}`},
			`{"kind":"T","metadata":{"name":"t","labels":{"l":"1"}},"spec":{"template":{"metadata":{"annotations":{"a":"1"}},"spec":{"a":1,"version":"v1"}}}}`, nil,
		},
		"other fields are dropped": {
			workers, []string{`{"kind":"U","metadata":{"name":"u"},"spec":{"files":[1]}}`}, template, []string{"/kind", "/metadata/name", "/spec/files"},
		},
		"empty values are not reported": {
			workers, []string{`[{"op":"add","path":"/status","value":{"a":{}}},{"op":"add","path":"/metadata/creationTimestamp","value":null}]`}, template, nil,
		},
		"version and replicas of workers": {workers, []string{managedFields}, withSpec(`{"a":2,"version":"v2","replicas":3}`), nil},
		"version of a control plane, and replicas that the topology does not set": {
			controlPlane, []string{managedFields}, withSpec(`{"a":2,"version":"v1","replicas":3}`), []string{"/spec/template/spec/version"},
		},
		"own labels of a template that becomes an object": {controlPlane, []string{`{"metadata":{"labels":{"l":"1"}}}`}, template, []string{"/metadata/labels"}},
		"own labels of a MachinePool's template":          {pool, []string{`{"metadata":{"labels":{"l":"1"}}}`}, template, []string{"/metadata/labels"}},
		"removing the whole spec":                         {workers, []string{`{"spec":{"template":{"spec":null}}}`}, template, []string{"/spec"}},
		"empty patches":                                   {workers, []string{``, `{}`, `[]`}, template, nil},
		"many patches":                                    {workers, slices.Repeat([]string{`{"spec":{"template":{"spec":{"a":2}}}}`}, 100), withSpec(`{"a":2,"version":"v1"}`), nil},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var patches []hooksv1.GeneratePatchesResponseItem
			for _, text := range c.patches {
				patches = append(patches, patchFor("2", text))
			}

			templates, err := applyAll(c.holder, patches...)

			g.Expect(templates, err).To(HaveLen(2))
			g.Expect(json.Marshal(templates[0].After)).To(MatchJSON(template), "the other item is not patched")
			g.Expect(json.Marshal(templates[1].Before)).To(MatchJSON(template))
			g.Expect(json.Marshal(templates[1].After)).To(MatchJSON(c.want))
			g.Expect(templates[1].Dropped).To(Equal(c.dropped))
		})
	}
}

func TestApplyAllNamesThePatchThatFails(t *testing.T) {
	const prefix = `the patch for T t \(spec.template.spec.infrastructureRef of MachineDeployment md\) does not apply: `
	for cause, patch := range map[string]hooksv1.GeneratePatchesResponseItem{
		prefix + ".*missing path":                       patchFor("1", `[{"op":"add","path":"/x/y","value":1}]`),
		prefix + "it is not a list of JSON Patch":       patchFor("1", `[1]`),
		prefix + "the result has no kind":               patchFor("1", `{"kind":null}`),
		prefix + "(?i)invalid JSON":                     patchFor("1", `{`),
		prefix + `patchType is "Strategic"`:             {UID: "1", PatchType: "Strategic", Patch: []byte(`{}`)},
		prefix + ".*exceeding the limit":                patchFor("1", `[{"op":"add","path":"/x","value":[1]}`+strings.Repeat(`,{"op":"copy","from":"/x","path":"/x/-"}`, 60)+`]`),
		`the uid "3", which no item of the request has`: patchFor("3", `{}`),
	} {
		g := NewWithT(t)

		templates, err := applyAll(workers, patch, patchFor("2", `{"spec":{"template":{"spec":{"b":2}}}}`))

		g.Expect(err).To(MatchError(MatchRegexp(cause)))
		g.Expect(json.Marshal(templates[0].After)).To(MatchJSON(template))
		g.Expect(json.Marshal(templates[1].After)).To(ContainSubstring(`"b":2`), "the other item is still patched")
	}
}

func TestUpstreamPutsItsOwnValuesBack(t *testing.T) {
	const before = `{"kind":"T","spec":{"template":{"metadata":{"labels":{"cluster.x-k8s.io/cluster-name":"c","team":"a"}},
		"spec":{"machineTemplate":{"spec":{"deletion":{"nodeDeletionTimeoutSeconds":1}}}}}}}`
	const spec = "/spec/template/spec"
	inSpec := func(fields string) string { return `{"spec":{"template":{"spec":` + fields + `}}}` }
	timeout := func(name string) string {
		return inSpec(`{"machineTemplate":{"spec":{"deletion":{"` + name + `":300}}}}`)
	}
	machineLabels := inSpec(`{"machineTemplate":{"metadata":{"labels":{"tier":"gold"}}}}`)
	for name, c := range map[string]struct {
		patch, builtin   string
		managed, dropped []string
	}{
		"replicas that the topology sets":     {inSpec(`{"replicas":5}`), `{"replicas":3}`, nil, []string{spec + "/replicas"}},
		"labels of Machines":                  {machineLabels, `{"machineTemplate":{}}`, nil, []string{spec + "/machineTemplate/metadata"}},
		"the same on a managed control plane": {machineLabels, `{}`, nil, nil},
		"a timeout that nothing sets":         {timeout("nodeDrainTimeoutSeconds"), `{}`, nil, nil},
		"a timeout that the topology sets": {
			timeout("nodeDrainTimeoutSeconds"), `{}`, []string{"machineTemplate.spec.deletion.nodeDrainTimeoutSeconds"},
			[]string{spec + "/machineTemplate/spec/deletion/nodeDrainTimeoutSeconds"},
		},
		"a timeout that the template sets": {
			timeout("nodeDeletionTimeoutSeconds"), `{}`, nil, []string{spec + "/machineTemplate/spec/deletion/nodeDeletionTimeoutSeconds"},
		},
		"upstream's label": {
			`{"spec":{"template":{"metadata":{"labels":{"cluster.x-k8s.io/cluster-name":"d","team":null}}}}}`, `{}`, nil,
			[]string{"/spec/template/metadata/labels/cluster.x-k8s.io~1cluster-name"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			item := hooksv1.GeneratePatchesRequestItem{
				UID: "1", HolderReference: controlPlane, Object: runtime.RawExtension{Raw: []byte(before)},
				Variables: []hooksv1.Variable{{Name: "builtin", Value: apiextensionsv1.JSON{Raw: []byte(`{"controlPlane":` + c.builtin + `}`)}}},
			}
			NewWithT(t).Expect(templatepatch.ApplyAll(
				&hooksv1.GeneratePatchesRequest{Items: []hooksv1.GeneratePatchesRequestItem{item}},
				&hooksv1.GeneratePatchesResponse{Items: []hooksv1.GeneratePatchesResponseItem{patchFor("1", c.patch)}}, c.managed...,
			)).To(HaveExactElements(HaveField("Dropped", c.dropped)))
		})
	}
}

func TestTheNextPatchGetsChangesBelowSpec(t *testing.T) {
	g := NewWithT(t)
	templates, err := applyAll(workers, patchFor("1", `{"metadata":{"name":"u"},"spec":{"note":1.0}}`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(templates[0].Next)).To(And(ContainSubstring(`"name":"t"`), ContainSubstring(`"note":1,`)))
}

func TestTheGrowthOfTemplatesIsLimited(t *testing.T) {
	patches := []hooksv1.GeneratePatchesResponseItem{patchFor("1", `{"spec":{"a":"`+strings.Repeat("a", 21<<20)+`"}}`), patchFor("2", `{}`)}
	_, err := applyAll(workers, patches...)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("add more than 20 MiB")))
}

// Each field of a random change is either kept, or reported as dropped.
func TestKeepLosesNoChangeSilently(t *testing.T) {
	g := NewWithT(t)
	kept := []string{"spec/template/metadata/labels/a", "spec/template/spec/a", "spec/template/spec/b/c"}
	keptForWorkers := []string{"metadata/labels/a", "metadata/annotations/a", "spec/template/spec/version", "spec/template/spec/replicas"}
	fields := slices.Concat(kept, keptForWorkers, []string{"kind", "metadata/name", "spec/a", "spec/template/a", "spec/template/metadata/name", "status/a"})
	valueAt := func(document jsondiff.Value, field string) string {
		value, _, err := unstructured.NestedString(document.(jsondiff.Object), strings.Split(field, "/")...)
		g.Expect(err).NotTo(HaveOccurred())
		return value
	}
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		randomTemplate := func() jsondiff.Object {
			// The fields that are kept as a whole always exist, because removing one has no effect.
			document, err := templatepatch.Decode([]byte(`{"metadata":{"labels":{},"annotations":{}},"spec":{"template":{"metadata":{"labels":{}},"spec":{}}}}`))
			g.Expect(err).NotTo(HaveOccurred())
			for _, field := range fields {
				if value := []string{"", "", "x", "y"}[random.IntN(4)]; value != "" {
					g.Expect(unstructured.SetNestedField(document.(jsondiff.Object), value, strings.Split(field, "/")...)).To(Succeed())
				}
			}
			return document.(jsondiff.Object)
		}
		before, patched, holder := randomTemplate(), randomTemplate(), []hooksv1.HolderReference{workers, controlPlane}[seed%2]
		beforeCopy := runtime.DeepCopyJSON(before)

		after, dropped := templatepatch.Keep(before, patched, holder, "replicas")

		g.Expect(before).To(Equal(beforeCopy), "seed %d: the input is not changed", seed)
		anyLost := false
		for _, field := range fields {
			source := before
			if slices.Contains(kept, field) || holder == workers && slices.Contains(keptForWorkers, field) {
				source = patched
			}
			g.Expect(valueAt(after, field)).To(Equal(valueAt(source, field)), "seed %d: %s", seed, field)
			lost := valueAt(after, field) != valueAt(patched, field)
			reported := slices.ContainsFunc(dropped, func(path string) bool { return strings.HasPrefix("/"+field+"/", path+"/") })
			g.Expect(reported || !lost).To(BeTrue(), "seed %d: %s is lost, and dropped is %v", seed, field, dropped)
			anyLost = anyLost || lost
		}
		anyReported := len(dropped) > 0
		g.Expect(anyReported).To(Equal(anyLost), "seed %d", seed)
	}
}
