package jsondiff_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

func decode(g Gomega, text string) jsondiff.Value {
	value, err := jsondiff.Decode([]byte(text))
	g.Expect(err).NotTo(HaveOccurred())
	return value
}

func encode[T any](g Gomega, value T) []byte {
	data, err := json.Marshal(value)
	g.Expect(err).NotTo(HaveOccurred())
	return data
}

func TestPatch(t *testing.T) {
	for name, c := range map[string]struct{ from, to, want string }{
		"equal documents":                {`{"a":[1,{"b":null}]}`, `{"a":[1,{"b":null}]}`, `null`},
		"members are in order of name":   {`{"c":1,"b":1}`, `{"a":1,"c":2}`, `[{"op":"add","path":"/a","value":1},{"op":"remove","path":"/b"},{"op":"replace","path":"/c","value":2}]`},
		"null is a value":                {`{"a":1}`, `{"a":null,"b":null}`, `[{"op":"replace","path":"/a","value":null},{"op":"add","path":"/b","value":null}]`},
		"names are escaped":              {`{}`, `{"a/b~1":1}`, `[{"op":"add","path":"/a~1b~01","value":1}]`},
		"a value changes its type":       {`{"a":{},"b":[],"c":"1"}`, `{"a":[],"b":{},"c":1}`, `[{"op":"replace","path":"/a","value":[]},{"op":"replace","path":"/b","value":{}},{"op":"replace","path":"/c","value":1}]`},
		"the whole document changes":     {`1`, `{}`, `[{"op":"replace","path":"","value":{}}]`},
		"an insertion is one operation":  {`[1,2,3]`, `[1,9,2,3]`, `[{"op":"add","path":"/1","value":9}]`},
		"a removal is one operation":     {`[1,2,3]`, `[2,3]`, `[{"op":"remove","path":"/0"}]`},
		"removals start from the end":    {`[1,2,3]`, `[1]`, `[{"op":"remove","path":"/2"},{"op":"remove","path":"/1"}]`},
		"an element is changed in place": {`[{"a":1,"b":1}]`, `[{"a":1,"b":2}]`, `[{"op":"replace","path":"/0/b","value":2}]`},
		"large numbers are not rounded":  {`[9007199254740992]`, `[9007199254740993]`, `[{"op":"replace","path":"/0","value":9007199254740993}]`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(string(encode(g, jsondiff.Patch(decode(g, c.from), decode(g, c.to))))).To(Equal(c.want))
		})
	}
}

func TestPaths(t *testing.T) {
	g := NewWithT(t)
	g.Expect(jsondiff.Paths(decode(g, `{"a":{"b":1},"c":[1],"d":1}`), decode(g, `{"a":{"b":2},"c":[],"d":1}`))).To(Equal([]string{"/a/b", "/c/0"}))
}

func TestOfAndDecode(t *testing.T) {
	g := NewWithT(t)
	g.Expect(jsondiff.Of(map[string]int64{"a": 1<<53 + 1})).To(Equal(jsondiff.Object{"a": json.Number("9007199254740993")}))
	g.Expect(jsondiff.Of(make(chan int))).Error().To(MatchError(ContainSubstring("unsupported type")))
	g.Expect(jsondiff.Decode([]byte(`{"a":`))).Error().To(MatchError(ContainSubstring("EOF")))
}

// randomValue draws from few names and values, so that two documents have much in common.
func randomValue(random *rand.Rand, depth int) jsondiff.Value {
	scalars := []jsondiff.Value{nil, true, "", "a", json.Number("1"), json.Number("9007199254740993")}
	switch kind := random.IntN(5); {
	case depth == 0 || kind == 0:
		return scalars[random.IntN(len(scalars))]
	case kind < 3:
		array := jsondiff.Array{}
		for range random.IntN(5) {
			array = append(array, randomValue(random, depth-1))
		}
		return array
	}
	object := jsondiff.Object{}
	for _, name := range []string{"a", "0", "-", "a/b", "~1"} {
		if random.IntN(2) == 0 {
			object[name] = randomValue(random, depth-1)
		}
	}
	return object
}

// The oracle is the JSON Patch library that upstream Cluster API applies patches with.
func TestAPatchTurnsAnyDocumentIntoAnyOther(t *testing.T) {
	g := NewWithT(t)
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		depth := 1 + random.IntN(3)
		from, to := jsondiff.Object{"root": randomValue(random, depth)}, jsondiff.Object{"root": randomValue(random, depth)}
		fromJSON, toJSON := encode(g, from), encode(g, to)

		operations := jsondiff.Patch(from, to)

		isEmpty := len(operations) == 0
		g.Expect(isEmpty).To(Equal(reflect.DeepEqual(from, to)), "seed %d", seed)
		g.Expect(encode(g, jsondiff.Patch(from, to))).To(Equal(encode(g, operations)), "seed %d: the patch is the same each time", seed)
		g.Expect(encode(g, from)).To(Equal(fromJSON), "seed %d: the input is not changed", seed)
		patch, err := jsonpatch.DecodePatch(encode(g, operations))
		g.Expect(err).NotTo(HaveOccurred(), "seed %d", seed)
		patched, err := patch.Apply(fromJSON)
		g.Expect(err).NotTo(HaveOccurred(), "seed %d", seed)
		g.Expect(string(encode(g, decode(g, string(patched))))).To(Equal(string(toJSON)), "seed %d", seed)
	}
}
