package jsoncodec_test

import (
	"encoding/json"
	"math"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

// message has one field of each kind that hooks use.
type message struct {
	metav1.TypeMeta `json:",inline"`

	Text    string                `json:"text,omitempty"`
	Number  int32                 `json:"number"`
	Flag    *bool                 `json:"flag,omitempty"`
	Bytes   []byte                `json:"bytes"`
	Labels  map[string]string     `json:"labels,omitempty"`
	Always  map[string]string     `json:"always"`
	Time    metav1.Time           `json:"time,omitzero"`
	Object  runtime.RawExtension  `json:"object,omitzero"`
	Value   *apiextensionsv1.JSON `json:"value,omitempty"`
	Nesting []message             `json:"nesting"`
}

var documents = []string{
	``, `null`, `{}`, `[]`, `{} x`, `{"a":1}{}`, `{"text":"a",}`, `{"text":"a"`, `{"number":1.5}`, `{"number":"1"}`, `{"number":01}`,
	`{"TEXT":"a","text":"b","te_xt":"c"}`, "{\"text\":\"\xff<&>\u2028\\ud800\"}", `{"bytes":"eA==","flag":false,"kind":"K"}`, `{"bytes":[1,2]}`,
	`{"labels":{"b":"1","a":null},"time":"2026-01-02T03:04:05Z"}`, `{"nesting":[{"always":{},"nesting":[]},null]}`, `{"always":{">":"\u2029&","":"<<"}}`,
	`{"object": { "a" : ["<", 1.0e2, "\u00e9"], "a":{} }, "value": null}`, `{"object":null,"value":"\/"}`,
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, document := range documents {
		f.Add([]byte(document))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		g := NewWithT(t)
		var got, want message
		err, wantErr := jsoncodec.Unmarshal(data, &got, math.MaxInt), json.Unmarshal(data, &want)
		if g.Expect(err == nil).To(Equal(wantErr == nil), "%v, but encoding/json says %v", err, wantErr); err != nil {
			return
		}
		g.Expect(got).To(Equal(want))
		if encoded, err := json.Marshal(&want); err == nil {
			g.Expect(jsoncodec.Marshal(&got)).To(BeEquivalentTo(string(encoded)))
		}
	})
}

func FuzzMembers(f *testing.F) {
	for _, document := range documents {
		f.Add([]byte(document))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want map[string]json.RawMessage
		isObject := json.Unmarshal(data, &want) == nil && want != nil
		got := map[string]json.RawMessage{}

		complete := jsoncodec.Members(data, func(name string, value []byte) { got[name] = json.RawMessage(string(value)) })

		if NewWithT(t).Expect(complete).To(Equal(isObject)); complete {
			NewWithT(t).Expect(got).To(Equal(want))
		}
	})
}

func TestValuesAreCountedExactly(t *testing.T) {
	for document, values := range map[string]int{`{}`: 1, `{"text":",[{,[{"}`: 2, `{"labels":{"a":"","b":""},"nesting":[{},{"x":[]}]}`: 8} {
		g := NewWithT(t)
		g.Expect(jsoncodec.Unmarshal([]byte(document), &message{}, values)).To(Succeed(), document)
		g.Expect(jsoncodec.Unmarshal([]byte(document), &message{}, values-1)).To(MatchError(ContainSubstring("more than")), document)
	}
}

func TestErrorsSayWhere(t *testing.T) {
	for document, want := range map[string]string{
		`{"text":"a" x}`:            "invalid JSON at byte 12",
		`[]`:                        "the document has the wrong type",
		`{"nesting":[{"text":5}]}`:  "/nesting/0/text has the wrong type: want string",
		`{"number":99999999999999}`: "/number is not a valid int32",
	} {
		NewWithT(t).Expect(jsoncodec.Unmarshal([]byte(document), &message{}, 100)).To(MatchError(HavePrefix(want)))
	}
}
