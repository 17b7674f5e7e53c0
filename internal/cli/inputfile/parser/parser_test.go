package parser

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// numbered repeats a format that takes one number.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// small is a hundredth of the real limits, so that the tests are quick. Package inputfile tests those at full size.
var small = limits{documents: defaultLimits.documents / 100, values: defaultLimits.values / 100, yamlAllocation: defaultLimits.yamlAllocation / 100}

func TestRealisticFilesOfTheLargestSizeAreRead(t *testing.T) {
	const object = `- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  metadata:
    name: prod # a comment
    labels: {team: a, tier: b}
  spec:
    paused: true
    topology:
      classRef: {name: quick}
      version: v1.33.0
`
	fill := func(item string) string { return strings.Repeat(item, MaxBytes/100/len(item)) }
	for name, text := range map[string]string{"objects": fill(object), "text that looks like a list": "a: '[" + fill("1,") + "]'"} {
		t.Run(name, func(t *testing.T) {
			want, err := yaml.YAMLToJSON([]byte(text))
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			NewWithT(t).Expect(small.parse([]byte(text))).To(Equal([][]byte{want}))
			NewWithT(t).Expect(small.parse(want)).To(Equal([][]byte{want}))
		})
	}
}

func TestEveryShapeIsRefusedInBoundedMemory(t *testing.T) {
	fill := func(item string) string { return strings.Repeat(item, 1<<20/len(item)) }
	const tooMuchMemory, aliases = "needs more than 6 MiB of memory", "aliases expand to more"
	for name, tc := range map[string]struct{ text, cause string }{
		"flow list":           {"a: [" + fill("1,") + "]", tooMuchMemory},
		"flow map":            {"a: {" + numbered("%x,", 200_000) + "}", tooMuchMemory},
		"block list":          {fill("-\n"), tooMuchMemory},
		"block map":           {numbered("%x:\n", 200_000), tooMuchMemory},
		"nearly JSON":         {"[1,# comment\n" + fill("1,") + "]", tooMuchMemory},
		"comments":            {fill("- #\n"), tooMuchMemory},
		"anchors":             {numbered("--- &a%d ["+strings.Repeat("a,", 50)+"]\n", 10_000), "values"},
		"YAML documents":      {fill("---\n"), "more than 2000 documents"},
		"deep YAML":           {strings.Repeat("- ", 1000), "more than 500 deep"},
		"long tag prefix":     {"%TAG ! " + fill("x") + "\n---\n" + strings.Repeat("- !a b\n", 2000), "%TAG"},
		"many tag directives": {numbered("%%TAG !a%d! x\r", 10_000) + "---\na: b", "%TAG"},
		"aliased lists":       {"a: &a [" + strings.Repeat("1,", 1000) + "]\nb: [" + strings.Repeat("*a,", 1000) + "]", aliases},
		"repeated merges":     {"a: &a {" + numbered("k%d,", 1000) + "}\nb: {<<: [" + strings.Repeat("*a,", 1000) + "]}", aliases},
		"empty merges":        {"a: &a {" + strings.Repeat("<<: [],", 1000) + "}\nb: [" + strings.Repeat("*a,", 1000) + "]", aliases},
		"merge of itself":     {"a: &a {<<: *a}", "an alias contains itself"},
		"JSON list":           {"[" + fill("1,") + "1]", "more than 20000 values"},
		"JSON map":            {"{" + numbered(`"%x":0,`, 100_000) + `"":0}`, "more than 20000 values"},
		"JSON stream":         {fill("{}"), "more than 2000 documents"},
		"deep JSON":           {strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000), "more than 500 deep"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := small.parse([]byte(tc.text))
			runtime.ReadMemStats(&after)
			g.Expect(err).To(MatchError(ContainSubstring(tc.cause)))
			g.Expect(errors.As(err, new(LimitError))).To(BeTrue())
			g.Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 3*small.yamlAllocation))
		})
	}
}

func TestCheckSizeCountsValuesExactly(t *testing.T) {
	for document, values := range map[string]int{`[ 1 ]`: 2, `{"a":",[{\",\\"}`: 2, `{"a":{"b":"","c":null},"d":[{ },{"e":[]}]}`: 8} {
		NewWithT(t).Expect(CheckSize([]byte(document), values)).To(Succeed(), document)
		NewWithT(t).Expect(CheckSize([]byte(document), values-1)).To(MatchError(ContainSubstring("more than")), document)
	}
}

func TestOnlyNamesOfOneObjectAreDuplicates(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Parse([]byte(`{"a":"a","b":{"a":["a","a","a"]},"c":"a"} {"a":1}`))).To(HaveLen(2))
	g.Expect(Parse([]byte("[{\"a\":{},\n\"\\u0061\":[]}]"))).Error().To(MatchError(`line 2: duplicate field "a": keep one`))
}

func TestYAMLIsReadAsKubectlReadsIt(t *testing.T) {
	for _, text := range []string{
		"b: [1, 1.5, 0x10, ~, on, 'on', \"<\\n>\", [], {}]\na: |\n  text\n",
		"a: &a {k: 1, l: 1}\nb: &b {k: 2, m: 2}\nc: {<<: [*a, *b], l: 3}\nd: {<<: {<<: *a}}",
		"a: &a name\n*a : [*a]",
		"%TAG !e! tag:example.com,2000:\n---\na: !e!t b",
	} {
		want, err := yaml.YAMLToJSON([]byte(text))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(Parse([]byte(text))).To(ConsistOf(BeEquivalentTo(string(want))), text)
	}
}
