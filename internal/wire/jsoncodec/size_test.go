package jsoncodec_test

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

type sizedItem struct {
	Padding  [200]byte                `json:"-"`
	Object   kuberuntime.RawExtension `json:"object"`
	Labels   map[string]string        `json:"labels"`
	Children []sizedItem              `json:"children"`
}

type sizedEmbedded struct {
	Items []sizedItem `json:"items"`
}

type sizedDocument struct {
	sizedEmbedded `json:",inline"`
	Pointers      []*sizedItem               `json:"pointers"`
	Names         []string                   `json:"names"`
	Raws          []kuberuntime.RawExtension `json:"raws"`
	Untyped       unstructured.Unstructured  `json:"untyped"`
}

func TestSizerCoversWhatDecodingKeeps(t *testing.T) {
	const count = 20_000
	many := func(value string) string { return "[" + strings.Repeat(value+",", count) + value + "]" }
	var labels []string
	for i := range count {
		labels = append(labels, fmt.Sprintf(`"%d":""`, i))
	}
	liveHeap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second collection empties the pools.
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	sizer := jsoncodec.NewSizer(reflect.TypeFor[*sizedDocument]())

	for name, document := range map[string]string{
		"empty structs":           `{"items":` + many(`{}`) + `}`,
		"nulls":                   `{"items":` + many(`null`) + `}`,
		"a name in another case":  `{"ITEM\u017f":` + many(`{}`) + `}`,
		"a type that nests":       `{"items":[{"children":[{"children":` + many(`{}`) + `}]}]}`,
		"pointers":                `{"pointers":` + many(`{}`) + `}`,
		"empty strings":           `{"names":` + many(`""`) + `}`,
		"short raw values":        `{"raws":` + many(`0`) + `}`,
		"many small maps":         `{"items":` + many(`{"labels":{"":""}}`) + `}`,
		"one large map":           `{"items":[{"labels":{` + strings.Join(labels, ",") + `}}]}`,
		"an unstructured object":  `{"untyped":{"kind":"K","list":` + many(`{"":0}`) + `}}`,
		"invalid UTF-8":           `{"names":["` + strings.Repeat("\xff", 20*count) + `"]}`,
		"a document that is cut":  `{"items":` + strings.TrimSuffix(many(`{}`), "]"),
		"a value of a wrong type": `{"items":` + strings.TrimSuffix(many(`{}`), "]") + `,0]}`,
	} {
		t.Run(name, func(t *testing.T) {
			g, data, decoded := NewWithT(t), []byte(document), &sizedDocument{}
			before := liveHeap()
			_ = jsoncodec.Unmarshal(data, decoded, 1_000_000) // What it keeps after an error counts too.
			kept := liveHeap() - before
			runtime.KeepAlive(decoded)

			g.Expect(sizer.Estimate(data)).To(And(BeNumerically(">=", kept), BeNumerically("<", 5*kept)))
		})
	}

	t.Run("raw and unknown values cost only their text", func(t *testing.T) {
		data := []byte(`{"unknown":` + many(`{}`) + `,"items":[{"object":` + many(`{}`) + `}]}`)
		NewWithT(t).Expect(sizer.Estimate(data)).To(BeNumerically("~", len(data), 2000))
	})
}
