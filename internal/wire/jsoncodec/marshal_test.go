package jsoncodec_test

import (
	"encoding/json"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

func expectSameAsEncodingJSON[T any](t *testing.T, v T) {
	t.Helper()
	g := NewWithT(t)
	want, wantErr := json.Marshal(v)
	got, err := jsoncodec.Append([]byte("start"), v)
	if g.Expect(err == nil).To(Equal(wantErr == nil), "%T: %v, but encoding/json says %v", v, err, wantErr); err == nil {
		g.Expect(string(got)).To(Equal("start"+string(want)), "%T", v)
	}
}

func TestEveryHookIsEncodedAsEncodingJSONDoes(t *testing.T) {
	raw := []byte(`{"a":["<",1.5e3,null]}`)
	filler := randfill.NewWithSeed(1).NilChance(0.3).NumElements(0, 2).MaxDepth(12).Funcs(
		func(v *runtime.RawExtension, _ randfill.Continue) { v.Raw = raw },
		func(v *apiextensionsv1.JSON, _ randfill.Continue) { v.Raw = raw },
		func(v *metav1.FieldsV1, _ randfill.Continue) { _ = v.UnmarshalJSON(raw) },
	)
	for _, hook := range hookcatalog.New().Definitions() {
		for i := range 20 {
			for _, message := range []runtime.Object{hook.NewRequest(), hook.NewResponse()} {
				if i > 0 {
					filler.Fill(message)
				}
				NewWithT(t).Expect(jsoncodec.Marshal(message)).NotTo(BeEmpty())
				expectSameAsEncodingJSON(t, message)
			}
		}
	}
}

type byPointer struct{ N int }

func (*byPointer) MarshalJSON() ([]byte, error) { return []byte(` "by pointer" `), nil }
func (p *byPointer) IsZero() bool               { return p.N == 1 }

type inner struct{ A, B int }

type tree struct {
	Next     *tree  `json:"next,omitempty"`
	Children []tree `json:"children,omitzero"`
}

// The types of other projects' hooks can use any rule of encoding/json.
func TestRareTypesAreEncodedAsEncodingJSONDoes(t *testing.T) {
	type octet byte
	type rare struct {
		inner
		hidden   int
		Skipped  int `json:"-"`
		Unsigned uint16
		Float    float32 `json:",omitempty"`
		Duration time.Duration
		Address  netip.Addr
		Array    [2]int `json:"array,omitempty"`
		Octets   []octet
		Counts   map[string]int     `json:",omitempty,omitzero"`
		Text     []string           `json:",omitempty,omitzero"`
		Either   intstr.IntOrString `json:",omitempty"`
		Raw      json.RawMessage
		Object   runtime.Object
		Pointer  **int
		Method   byPointer `json:",omitzero"`
		Nested   struct {
			Time *metav1.Time `json:",omitzero"`
		}
		Quoted struct {
			N int `json:",string"`
		}
		Shadowed struct {
			inner
			A string
		}
		ViaPointer struct{ *inner }
		Odd        struct {
			HTML int `json:"a<b"`
		}
	}
	full := rare{
		inner: inner{1, 2}, hidden: 1, Float: 1e-9, Duration: time.Second, Address: netip.MustParseAddr("::1"), Octets: []octet{1},
		Counts: map[string]int{"b": 1, "a": 2}, Text: []string{}, Either: intstr.FromString("5%"), Raw: []byte("[ 1 ]"),
		Object: &metav1.Status{}, Pointer: new(new(5)), Method: byPointer{1},
	}
	full.Nested.Time = &metav1.Time{}
	for _, v := range []rare{{}, full, {Float: float32(math.Inf(1))}, {Raw: []byte{}}} {
		expectSameAsEncodingJSON(t, v)
		expectSameAsEncodingJSON(t, &v)
	}
	expectSameAsEncodingJSON[runtime.Object](t, nil)

	deep := &tree{Children: []tree{{}, {}}}
	for range 300 {
		deep = &tree{Next: deep}
		expectSameAsEncodingJSON(t, deep)
	}
	cycle := &tree{}
	cycle.Next = cycle
	expectSameAsEncodingJSON(t, cycle)
}

// FuzzMarshalRawAndText uses any bytes as raw JSON and as a string.
func FuzzMarshalRawAndText(f *testing.F) {
	for _, document := range documents {
		f.Add([]byte(document))
	}
	for _, raw := range []string{
		`-0.1e+5`, `-`, `01`, `1.`, `1e`, `.5`, `tru`, `nullx`, `[1,]`, `[,]`, `[1}`, `{"a"}`, `{"a":}`, `{1:2}`, `{"a":1,}`, `[true,false,{}]`,
		`"\u12"`, `"\u12G4"`, `"\uD83d\x"`, `"\`, "\"\x00\"", "\"\n\"", "\"é\u2029\xe2\x80\x7f\"", `"<" `, `["<",]`,
		strings.Repeat("[", 300) + strings.Repeat("]", 300),
	} {
		f.Add([]byte(raw))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		expectSameAsEncodingJSON(t, new(json.RawMessage(data)))
		// For invalid UTF-8 in a string, the library writes U+FFFD itself and encoding/json its escape sequence.
		text := strings.ToValidUTF8(string(data), "?")
		expectSameAsEncodingJSON(t, map[string]string{text: text})
	})
}
