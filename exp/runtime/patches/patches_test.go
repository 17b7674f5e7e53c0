package patches_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/randfill"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
)

type file struct {
	Path    string `json:"path,omitempty"`
	Content string `json:"content,omitempty"`
}

type spec struct {
	Image    string            `json:"image"`
	Count    int64             `json:"count,omitempty"`
	Files    []file            `json:"files,omitempty"`
	Commands []string          `json:"commands,omitempty"`
	Args     map[string]string `json:"args,omitempty"`
	Held     file              `json:"held,omitzero"`
	Optional *file             `json:"optional,omitempty"`
}

type template struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template struct {
			Spec spec `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

var testKind = schema.FromAPIVersionAndKind("example.com/v1", "Template")

func templateOf(spec string) string {
	return `{"apiVersion":"example.com/v1","kind":"Template","metadata":{"name":"t"},"spec":{"template":{"spec":` + spec + `}}}`
}

func requestOf(object string) *hooksv1.GeneratePatchesRequest {
	return &hooksv1.GeneratePatchesRequest{Items: []hooksv1.GeneratePatchesRequestItem{{UID: "1", Object: runtime.RawExtension{Raw: []byte(object)}}}}
}

func editing(edit func(*spec)) patches.Visitor {
	return patches.For(testKind, func(_ context.Context, t *template, _ patches.Item) error {
		edit(&t.Spec.Template.Spec)
		return nil
	})
}

func variable(name, value string) hooksv1.Variable {
	return hooksv1.Variable{Name: name, Value: apiextensionsv1.JSON{Raw: []byte(value)}}
}

func TestPatchesAreMinimalAndKeepUnknownFields(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		edit          func(*spec)
		operations    int
	}{
		"no change, though the type adds image": {`{"x":1}`, `{"x":1}`, func(*spec) {}, 0},
		"a field beside a large number":         {`{"x":9007199254740993}`, `{"x":9007199254740993,"count":2}`, func(s *spec) { s.Count = 2 }, 1},
		"keys that need escaping":               {`{"args":{"a":"1"}}`, `{"args":{"a/b~":"2"}}`, func(s *spec) { s.Args = map[string]string{"a/b~": "2"} }, 2},
		"a struct that looked empty":            {`{"held":{"x":1}}`, `{"held":{"x":1,"path":"p"}}`, func(s *spec) { s.Held.Path = "p" }, 1},
		"a struct that is emptied":              {`{"held":{"x":1,"path":"p"}}`, `{"held":{"x":1}}`, func(s *spec) { s.Held.Path = "" }, 1},
		"a pointer that is cleared":             {`{"optional":{"x":1,"path":"p"}}`, `{}`, func(s *spec) { s.Optional = nil }, 1},
		"an insertion at the front": {
			`{"files":[{"path":"a","x":1},{"path":"b","x":2}]}`, `{"files":[{"path":"new"},{"path":"a","x":1},{"path":"b","x":2}]}`,
			func(s *spec) { s.Files = slices.Insert(s.Files, 0, file{Path: "new"}) }, 1,
		},
		"a removal": {
			`{"files":[{"path":"a","x":1},{"path":"b","x":2}]}`, `{"files":[{"path":"b","x":2}]}`,
			func(s *spec) { s.Files = s.Files[1:] }, 1,
		},
		"an element that moves and changes": {
			`{"files":[{"path":"a","x":1}]}`, `{"files":[{"path":"new"},{"path":"a","content":"c","x":1}]}`,
			func(s *spec) { s.Files = []file{{Path: "new"}, {Path: "a", Content: "c"}} }, 3,
		},
		"elements that look alike": {
			`{"files":[{"x":1},{"x":2}]}`, `{"files":[{"x":1},{"x":2},{"content":"c"}]}`,
			func(s *spec) { s.Files = append(s.Files, file{Content: "c"}) }, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, request, response := NewWithT(t), requestOf(templateOf(c.before)), &hooksv1.GeneratePatchesResponse{}
			g.Expect(patches.Generate(t.Context(), request, response, editing(c.edit))).To(Succeed())
			g.Expect(patches.Apply(request, response)).To(ConsistOf(HaveField("Raw", MatchJSON(templateOf(c.after)))))
			var operations []json.RawMessage
			for _, item := range response.Items {
				g.Expect(json.Unmarshal(item.Patch, &operations)).To(Succeed())
			}
			g.Expect(operations).To(HaveLen(c.operations))
		})
	}
}

func TestAnyEditGivesOnePatchThatMakesIt(t *testing.T) {
	g := NewWithT(t)
	for seed := range int64(300) {
		var before, after spec
		filler := randfill.NewWithSeed(seed).NumElements(1, 4).Funcs(func(s *string, c randfill.Continue) { *s = fmt.Sprint(c.Intn(3)) })
		filler.Fill(&before)
		filler.Fill(&after)
		raw, _ := json.Marshal(before)
		request, first, second := requestOf(templateOf(string(raw))), &hooksv1.GeneratePatchesResponse{}, &hooksv1.GeneratePatchesResponse{}
		replace := editing(func(s *spec) { *s = after })
		g.Expect(patches.Generate(t.Context(), request, first, replace)).To(Succeed())
		g.Expect(patches.Generate(t.Context(), request, second, replace)).To(Succeed())
		g.Expect(second).To(Equal(first))
		want, _ := json.Marshal(after)
		g.Expect(patches.Apply(request, first)).To(ConsistOf(HaveField("Raw", MatchJSON(templateOf(string(want))))))
	}
}

func TestVisitorsOfOneKindBuildOnEachOther(t *testing.T) {
	g, request, response := NewWithT(t), requestOf(templateOf(`{}`)), &hooksv1.GeneratePatchesResponse{}
	g.Expect(patches.Generate(t.Context(), request, response,
		patches.For(testKind, func(_ context.Context, u *unstructured.Unstructured, _ patches.Item) error {
			u.SetLabels(map[string]string{"a": "b"})
			return unstructured.SetNestedField(u.Object, int64(1), "spec", "template", "spec", "count")
		}),
		editing(func(s *spec) { s.Count++ }),
	)).To(Succeed())
	g.Expect(response.Items[0].Patch).To(MatchJSON(`[{"op":"add","path":"/metadata/labels","value":{"a":"b"}},{"op":"add","path":"/spec/template/spec/count","value":2}]`))
}

var manyValues = "[" + strings.Repeat("0,", 50_000) + "0]"

func TestHugeBuiltinsAreNotDecoded(t *testing.T) {
	huge, small := []hooksv1.Variable{variable("builtin", `{"x":`+manyValues+`}`)}, []hooksv1.Variable{variable("builtin", `{}`)}
	for _, variables := range [][2][]hooksv1.Variable{{huge, nil}, {nil, huge}, {huge, small}, {small, huge}} {
		request := requestOf(templateOf(`{}`))
		request.Variables, request.Items[0].Variables = variables[0], variables[1]
		NewWithT(t).Expect(patches.Generate(t.Context(), request, &hooksv1.GeneratePatchesResponse{}, editing(func(*spec) {}))).
			To(MatchError(ContainSubstring("variable builtin: the JSON has more than 50000 values")))
	}
}

func TestNothingIsSkippedSilently(t *testing.T) {
	unchanged := editing(func(*spec) {})
	for cause, c := range map[string]struct {
		object  string
		visitor patches.Visitor
	}{
		"decoding it":                  {templateOf(`{"count":"many"}`), unchanged},
		"more than 50000 values":       {templateOf(`{"x":` + manyValues + `}`), unchanged},
		"it is at v2":                  {`{"apiVersion":"example.com/v2","kind":"Template"}`, unchanged},
		"lacks an apiVersion":          {`{}`, unchanged},
		"a visitor has no kind":        {templateOf(`{}`), patches.Visitor{}},
		"add them to the type":         {templateOf(`{"files":[{"path":"a"},{"content":"c","x":1}]}`), editing(func(s *spec) { s.Files = []file{{Content: "d"}, {Path: "a"}} })},
		"/metadata/name would be drop": {templateOf(`{}`), patches.For(testKind, func(_ context.Context, t *template, _ patches.Item) error { t.Name = "u"; return nil })},
	} {
		t.Run(cause, func(t *testing.T) {
			g, response := NewWithT(t), &hooksv1.GeneratePatchesResponse{}
			g.Expect(patches.Generate(t.Context(), requestOf(c.object), response, c.visitor)).To(MatchError(ContainSubstring(cause)))
			g.Expect(response.Items).To(BeEmpty())
		})
	}
}

func TestVariablesOfAnItem(t *testing.T) {
	g := NewWithT(t)
	request := &hooksv1.ValidateTopologyRequest{
		Variables: []hooksv1.Variable{variable("builtin", `{"cluster":{"name":"c"}}`), variable("size", `{"a":1}`), variable("unset", `null`)},
		Items: []hooksv1.ValidateTopologyRequestItem{{
			Object:    runtime.RawExtension{Raw: []byte(templateOf(`{}`))},
			Variables: []hooksv1.Variable{variable("builtin", `{"controlPlane":{"replicas":3}}`), variable("size", `{"b":2}`)},
		}},
	}
	var seen patches.Item
	refusal := errors.New("refused")
	g.Expect(patches.Validate(t.Context(), request, patches.For(testKind, func(_ context.Context, _ *template, item patches.Item) error {
		seen = item
		return refusal
	}))).To(MatchError(refusal))

	g.Expect(seen.Builtins).To(Equal(patches.Builtins{Cluster: patches.ClusterBuiltins{Name: "c"}, ControlPlane: &patches.ControlPlaneBuiltins{Replicas: new(int32(3))}}))
	size, found, err := patches.Get[map[string]int](seen.Variables, "size")
	g.Expect(size, err).To(Equal(map[string]int{"b": 2}))
	g.Expect(found).To(BeTrue())
	_, found, err = patches.Get[string](seen.Variables, "unset")
	g.Expect(found, err).To(BeFalse())
	_, _, err = patches.Get[string](seen.Variables, "size")
	g.Expect(err).To(MatchError(ContainSubstring("variable size")))
	g.Expect(patches.Validate(t.Context(), request, editing(func(s *spec) { s.Count = 1 }))).To(MatchError(ContainSubstring("cannot patch")))
}
