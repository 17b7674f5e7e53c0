package patches_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
)

const cannotTell = "cannot tell whether"

func TestAnElementThatMayBeAnotherIsAnError(t *testing.T) {
	const secret = `{"path":"/old","content":"eA==","encoding":"base64","permissions":"0777"}`
	for name, c := range map[string]struct {
		files string
		edit  func(*spec)
	}{
		"one is removed and another appended": {secret, func(s *spec) { s.Files = append(s.Files[:0], file{Path: "/new", Content: "text"}) }},
		"one is renamed":                      {secret, func(s *spec) { s.Files[0].Path = "/new" }},
		"one is renamed and moved":            {secret + `,{"path":"/b"}`, func(s *spec) { s.Files = []file{{Path: "/b"}, {Path: "/new", Content: "eA=="}} }},
		"one with no name is changed":         {`{"content":"a","x":1}`, func(s *spec) { s.Files[0].Content = "b" }},
		"one of two that look alike is gone":  {`{"x":1},{"x":2}`, func(s *spec) { s.Files = s.Files[1:] }},
		"one of two that look alike changes":  {`{"content":"a","x":1},{"content":"a","x":2}`, func(s *spec) { s.Files[0].Content = "c" }},
		"one that looks the same is added":    {secret, func(s *spec) { s.Files = append(s.Files, s.Files[0]) }},
		"a path that is not unique":           {`{"path":"/a","content":"1","x":1},{"path":"/a","content":"2"}`, func(s *spec) { s.Files[0].Content = "3" }},
	} {
		t.Run(name, func(t *testing.T) {
			err := patches.Generate(t.Context(), requestOf(templateOf(`{"files":[`+c.files+`]}`)), &hooksv1.GeneratePatchesResponse{}, editing(c.edit))
			NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("files"), ContainSubstring(cannotTell))))
		})
	}
}

// Extensions that were written for the first release make these edits.
func TestEditsThatNeedNoGuess(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		edit          func(*spec)
	}{
		"one is removed, and another appended elsewhere": {
			`{"path":"/old","content":"eA==","encoding":"base64"},{"path":"/b","x":1}`, `{"path":"/b","x":1},{"path":"/new","content":"text"}`,
			func(s *spec) { s.Files = append(s.Files[1:], file{Path: "/new", Content: "text"}) },
		},
		"one that spells out an empty field is replaced": {
			`{"path":"/old","content":""}`, `{"path":"/new","content":"text"}`, func(s *spec) { s.Files[0] = file{Path: "/new", Content: "text"} },
		},
		"one of two that look alike gets a field": {`{"x":1},{"x":2}`, `{"x":1,"content":"c"},{"x":2}`, func(s *spec) { s.Files[0].Content = "c" }},
		"each gets a field": {
			`{"content":"a","x":1},{"content":"b","x":2}`, `{"content":"a","path":"/a","x":1},{"content":"b","path":"/b","x":2}`,
			func(s *spec) { s.Files[0].Path, s.Files[1].Path = "/a", "/b" },
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, request, response := NewWithT(t), requestOf(templateOf(`{"files":[`+c.before+`]}`)), &hooksv1.GeneratePatchesResponse{}
			g.Expect(patches.Generate(t.Context(), request, response, editing(c.edit))).To(Succeed())
			g.Expect(patches.Apply(request, response)).To(ConsistOf(HaveField("Raw", MatchJSON(templateOf(`{"files":[`+c.after+`]}`)))))
		})
	}
}

// Cluster API ignores a patch that removes the labels or the spec, and a Go type leaves out what is empty.
func TestAVisitorCanRemoveTheLastLabelOrField(t *testing.T) {
	type sparse struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			Template struct {
				Spec file `json:"spec,omitzero"`
			} `json:"template,omitzero"`
		} `json:"spec,omitzero"`
	}
	with := func(labels, spec string) string {
		return strings.Replace(templateOf(spec), `"name":"t"`, `"name":"t","labels":`+labels, 1)
	}
	g, request, response := NewWithT(t), requestOf(with(`{"a":"b"}`, `{"path":"/a"}`)), &hooksv1.GeneratePatchesResponse{}
	g.Expect(patches.Generate(t.Context(), request, response, patches.For(testKind, func(_ context.Context, s *sparse, _ patches.Item) error {
		s.Labels, s.Spec.Template.Spec.Path = nil, ""
		return nil
	}))).To(Succeed())
	g.Expect(patches.Apply(request, response)).To(ConsistOf(HaveField("Raw", MatchJSON(with(`{}`, `{}`)))))
}

func TestOneVisitorRemovesAnElementAndTheNextAddsAnother(t *testing.T) {
	g, response := NewWithT(t), &hooksv1.GeneratePatchesResponse{}
	request := requestOf(templateOf(`{"files":[{"path":"/old","encoding":"base64"}]}`))
	g.Expect(patches.Generate(t.Context(), request, response,
		editing(func(s *spec) { s.Files = s.Files[1:] }), editing(func(s *spec) { s.Files = append(s.Files, file{Path: "/new"}) }),
	)).To(Succeed())
	g.Expect(patches.Apply(request, response)).To(ConsistOf(HaveField("Raw", MatchJSON(templateOf(`{"files":[{"path":"/new"}]}`)))))
}

// wholeFile has a field that file lacks.
type wholeFile struct {
	file
	Mode int `json:"mode,omitempty"`
}

// listEdits makes random edits to a list whose elements carry their unknown field with them. That is the right result.
type listEdits struct {
	*rand.Rand
	files []wholeFile
	words int
	// uncertain is true if an edit could be mistaken for another.
	uncertain, removed, added bool
}

func (e *listEdits) word() string {
	e.words++
	return fmt.Sprint("w", e.words)
}

func (e *listEdits) newFile() (f file) {
	if e.IntN(3) > 0 {
		f.Path = e.word()
	}
	if f.Content = "same"; e.IntN(4) > 0 {
		f.Content = e.word()
	}
	return f
}

func (e *listEdits) edit() {
	if len(e.files) == 0 {
		return
	}
	switch i := e.IntN(len(e.files)); e.IntN(5) {
	case 0:
		e.removed, e.uncertain = true, e.uncertain || e.files[i].file == file{Content: "same"}
		e.files = slices.Delete(e.files, i, i+1)
	case 1:
		e.added = true
		e.files = slices.Insert(e.files, e.IntN(len(e.files)+1), wholeFile{file: file{Path: e.newFile().Path, Content: e.word()}})
	case 2:
		e.uncertain = e.uncertain || e.files[i].Path == ""
		e.files[i].Content = e.word()
	case 3:
		e.uncertain = true
		e.files[i].Path = e.word()
	case 4:
		// A visitor has no way to put elements in another order that look the same to it.
		if moved := e.files[i]; moved.file != (file{Content: "same"}) {
			e.files = slices.Insert(slices.Delete(e.files, i, i+1), e.IntN(len(e.files)), moved)
		}
	}
}

func TestUnknownFieldsStayWithTheirElementOrItIsAnError(t *testing.T) {
	g, refused := NewWithT(t), 0
	templateWith := func(files []wholeFile) string {
		raw, _ := json.Marshal(struct {
			Files []wholeFile `json:"files,omitempty"`
		}{files})
		return templateOf(string(raw))
	}
	const seeds = 2000
	for seed := range uint64(seeds) {
		e := &listEdits{Rand: rand.New(rand.NewPCG(seed, 0))}
		for i := range 1 + e.IntN(5) {
			e.files = append(e.files, wholeFile{file: e.newFile(), Mode: (i + 1) * min(e.IntN(3), 1)})
		}
		before, originals := templateWith(e.files), slices.Clone(e.files)
		for range 1 + e.IntN(3) {
			e.edit()
		}
		// A file that has neither its path nor its content any more is another file.
		for i, f := range e.files {
			if f.Mode > 0 {
				if old := originals[f.Mode-1]; old.Path != "" && old.Path != f.Path && old.Content != f.Content {
					e.files[i].Mode = 0
				}
			}
		}
		request, response := requestOf(before), &hooksv1.GeneratePatchesResponse{}
		err := patches.Generate(t.Context(), request, response, editing(func(s *spec) {
			s.Files = nil
			for _, f := range e.files {
				s.Files = append(s.Files, f.file)
			}
		}))
		if err != nil && (e.uncertain || e.removed && e.added) {
			g.Expect(err).To(MatchError(ContainSubstring(cannotTell)))
			refused++
			continue
		}
		g.Expect(err).NotTo(HaveOccurred(), "seed %d: %s", seed, before)
		g.Expect(patches.Apply(request, response)).To(ConsistOf(HaveField("Raw", MatchJSON(templateWith(e.files)))), "seed %d: %s", seed, before)
	}
	g.Expect(refused).To(And(BeNumerically(">", 0), BeNumerically("<", seeds/2)))
}
