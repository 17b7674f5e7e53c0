package rules_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/rules"
)

// hook is one path of a document, in flow YAML. Its schemas are empty objects unless given.
type hook struct{ version, name, request, response, more string }

func document(release string, hooks ...hook) string {
	text := "openapi: 3.0.0\ninfo: {version: " + release + "}\npaths:\n"
	for _, h := range hooks {
		text += fmt.Sprintf("  /g.io/%s/%s/{name}:\n    post: {requestBody: {content: {application/json: {schema: %s}}},"+
			" responses: {200: {content: {application/json: {schema: %s}}}}, %s}\n",
			h.version, cmp.Or(h.name, "ping"), cmp.Or(h.request, "{type: object}"), cmp.Or(h.response, "{type: object}"), h.more)
	}
	return text
}

func deprecated(version, release, date, replacement string) hook {
	return hook{version: version, more: fmt.Sprintf("deprecated: true, x-runtime-deprecation: {release: %s, date: '%s', replacement: %s}", release, date, replacement)}
}

func run(t *testing.T, before, after string, flags ...string) (status int, output string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "old.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(before), 0o600)).To(Succeed())
	var out bytes.Buffer
	root := cli.NewRoot(rules.New())
	root.SetIn(strings.NewReader(after))
	root.SetOut(&out)
	root.SetErr(&out)
	root.SetArgs(append([]string{"rules", path, "-"}, flags...))
	return cli.Run(t.Context(), root), out.String()
}

// expect runs the command and wants one breach that starts with want, or none if want is empty.
func expect(t *testing.T, want, before, after string, flags ...string) {
	t.Helper()
	g := NewWithT(t)
	status, output := run(t, before, after, flags...)
	if want == "" {
		g.Expect(output).To(HaveSuffix("Breaches: 0.\n"))
		g.Expect(status).To(BeZero())
		return
	}
	g.Expect(output).To(And(HavePrefix(want), HaveSuffix("Breaches: 1.\n")))
	g.Expect(status).To(Equal(cli.ExitFailed))
}

func TestRule1Fields(t *testing.T) {
	const a, requiredA = "{properties: {a: {type: string}}}", "{required: [a], properties: {a: {type: string}}}"
	for name, tc := range map[string]struct{ before, after, want string }{
		"unchanged":          {a, a, ""},
		"optional addition":  {a, "{properties: {a: {type: string, description: new}, b: {}}}", ""},
		"removed":            {a, "{}", ".a: removed"},
		"renamed":            {requiredA, "{properties: {b: {type: string}}}", ".a: removed"},
		"retyped":            {a, "{properties: {a: {type: integer}}}", ".a: changed type from string to integer"},
		"narrowed":           {"{type: integer, format: int64}", "{type: integer, format: int32}", ": changed type from integer (int64) to integer (int32)"},
		"newly required":     {a, requiredA, ".a: newly required"},
		"required addition":  {"{}", requiredA, ".a: newly required"},
		"inside a list":      {"{type: array, items: " + a + "}", "{type: array, items: {}}", "[].a: removed"},
		"inside a map":       {"{additionalProperties: {type: string}}", "{additionalProperties: {type: boolean}}", ".*: changed type"},
		"inside oneOf":       {"{oneOf: [{type: string}, " + a + "]}", "{oneOf: [{type: string}, {}]}", ".a: removed"},
		"wrapped in allOf":   {a, "{description: d, allOf: [" + a + "]}", ""},
		"enum value added":   {"{enum: [A]}", "{enum: [A, B]}", ""},
		"enum value removed": {"{enum: [A, B]}", "{enum: [A]}", ": no longer allows B"},
		"enum imposed":       {"{}", "{enum: [A]}", ": newly limited to A"},
		"escapes in a name":  {`{properties: {"\e[2J": {}}}`, "{}", `.\x1b[2J: removed`},
	} {
		t.Run(name, func(t *testing.T) {
			inRequest, inResponse := "", ""
			if tc.want != "" {
				inRequest, inResponse = "rule 1: g.io/v1alpha1/ping request"+tc.want, "rule 1: g.io/v1alpha1/ping response"+tc.want
			}
			expect(t, inRequest, document("v1.0", hook{version: "v1alpha1", request: tc.before}), document("v1.1", hook{version: "v1alpha1", request: tc.after}))
			expect(t, inResponse, document("v1.0", hook{version: "v1alpha1", response: tc.before}), document("v1.1", hook{version: "v1alpha1", response: tc.after}))
		})
	}
	t.Run("only a response may stop requiring a field", func(t *testing.T) {
		expect(t, "rule 1: g.io/v1/ping request.a: no longer required",
			document("v1.0", hook{version: "v1", request: requiredA, response: requiredA}), document("v1.1", hook{version: "v1", request: a, response: a}))
	})
	t.Run("a recursive schema under another name", func(t *testing.T) {
		recursive := func(name, more string) string {
			ref := "{$ref: '#/components/schemas/" + name + "'}"
			return document("v1.0", hook{version: "v1", request: ref}) + "components: {schemas: {" + name + ": {properties: {child: " + ref + more + "}}}}"
		}
		expect(t, "rule 1: g.io/v1/ping request.z: removed", recursive("Old", ", z: {}"), recursive("New", ""))
	})
}

func TestRemovalAndDeprecation(t *testing.T) {
	alpha1, alpha2, beta, ga, ga2 := hook{version: "v1alpha1"}, hook{version: "v1alpha2"}, hook{version: "v1beta1"}, hook{version: "v1"}, hook{version: "v2"}
	oldAlpha, oldBeta, oldGA := deprecated("v1alpha1", "v1.4.0", "2026-03-01", "v2"), deprecated("v1beta1", "v1.4.0", "2026-03-01", "v2"), deprecated("v1", "v1.4.0", "2026-03-01", "v2")
	bare := hook{version: "v1", more: "deprecated: true"}
	for name, tc := range map[string]struct {
		before, after []hook
		release, date string
		want          string
	}{
		"hook added":                     {[]hook{ga}, []hook{ga, {version: "v1", name: "pong"}}, "v1.5", "", ""},
		"hook removed within a version":  {[]hook{ga, {version: "v1", name: "pong"}}, []hook{ga}, "v1.5", "", "rule 1: g.io/v1/pong: removed from a version"},
		"alpha replaced":                 {[]hook{alpha1}, []hook{alpha2}, "v1.5", "", ""},
		"alpha dropped":                  {[]hook{alpha1}, []hook{{version: "v1", name: "pong"}}, "v1.5", "", "rule 1: g.io/v1alpha1/ping: removed with no newer version"},
		"GA replaces GA":                 {[]hook{ga}, []hook{deprecated("v1", "v1.5.0", "2026-06-01", "v2"), ga2}, "v1.5", "", ""},
		"beta replaces GA":               {[]hook{ga}, []hook{deprecated("v1", "v1.5.0", "2026-06-01", "v2beta1"), {version: "v2beta1"}}, "v1.5", "", "rule 3: g.io/v1/ping: deprecated in favour of v2beta1, which is not"},
		"alpha replaces beta":            {[]hook{beta}, []hook{deprecated("v1beta1", "v1.5.0", "2026-06-01", "v1alpha2"), alpha2}, "v1.5", "", "rule 3"},
		"it replaces itself":             {[]hook{ga}, []hook{deprecated("v1", "v1.5.0", "2026-06-01", "v1")}, "v1.5", "", "rule 3"},
		"replacement missing":            {[]hook{ga}, []hook{deprecated("v1", "v1.5.0", "2026-06-01", "v2")}, "v1.5", "", "rule 3: g.io/v1/ping: deprecated in favour of v2, which the document does not have"},
		"no replacement named or found":  {[]hook{alpha1}, []hook{{version: "v1alpha1", more: "deprecated: true"}}, "v1.5", "", "rule 3: g.io/v1alpha1/ping: deprecated with no newer"},
		"deprecated alpha goes at once":  {[]hook{oldAlpha, ga2}, []hook{ga2}, "v1.4.1", "2026-03-02", ""},
		"beta on time":                   {[]hook{oldBeta, ga2}, []hook{ga2}, "v1.6", "2026-09-01", ""},
		"beta a day early":               {[]hook{oldBeta, ga2}, []hook{ga2}, "v1.9", "2026-08-31", "rule 4: g.io/v1beta1/ping: removed on 2026-08-31"},
		"beta a release early":           {[]hook{oldBeta, ga2}, []hook{ga2}, "v1.5.9", "2030-01-01", "rule 4: g.io/v1beta1/ping: removed in v1.5.9"},
		"GA on time":                     {[]hook{oldGA, ga2}, []hook{ga2}, "v1.7", "2027-03-01", ""},
		"GA a day early":                 {[]hook{oldGA, ga2}, []hook{ga2}, "v1.7", "2027-02-28", "rule 4: g.io/v1/ping: removed on 2027-02-28: deprecated on 2026-03-01, it must stay until 2027-03-01"},
		"GA a release early":             {[]hook{oldGA, ga2}, []hook{ga2}, "v1.6", "2030-01-01", "rule 4: g.io/v1/ping: removed in v1.6: deprecated in v1.4.0, it must stay for 3 releases"},
		"a major release counts as one":  {[]hook{oldGA, ga2}, []hook{ga2}, "v2.0", "2030-01-01", "rule 4"},
		"three releases across a major":  {[]hook{oldGA, ga2}, []hook{ga2}, "v2.2", "2030-01-01", ""},
		"release without a number":       {[]hook{oldGA, ga2}, []hook{ga2}, "unreleased", "2030-01-01", "rule 4: g.io/v1/ping: removed in a release with no number"},
		"never deprecated":               {[]hook{beta, ga}, []hook{ga}, "v9.0", "", "rule 4: g.io/v1beta1/ping: removed without having been deprecated"},
		"deprecated with no date":        {[]hook{ga}, []hook{bare, ga2}, "v1.5", "", "rule 4: g.io/v1/ping: its deprecation period is unknown"},
		"removed with no date":           {[]hook{bare, ga2}, []hook{ga2}, "v9.0", "", "rule 4: g.io/v1/ping: removed, and its deprecation period is unknown"},
		"deprecation backdated":          {[]hook{ga}, []hook{oldGA, ga2}, "v1.5", "", "rule 4: g.io/v1/ping: its deprecation is backdated"},
		"deprecation moved back in time": {[]hook{oldGA, ga2}, []hook{deprecated("v1", "v1.4.0", "2025-03-01", "v2"), ga2}, "v1.5", "", "rule 4: g.io/v1/ping: its deprecation moved back"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, tc.want, document("v1.4.0", tc.before...), document(tc.release, tc.after...), "--date", tc.date)
		})
	}
	t.Run("--release overrides info.version", func(t *testing.T) {
		expect(t, "", document("v1.4.0", oldGA, ga2), document("unreleased", ga2), "--release", "v1.7.0", "--date", "2030-01-01")
	})
}

func TestOurOwnDocumentWithARenamedField(t *testing.T) {
	g := NewWithT(t)
	published, err := os.ReadFile("../../../../docs/openapi.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	expect(t, "", string(published), string(published))

	_, output := run(t, string(published), strings.ReplaceAll(string(published), " classRef:", " renamed:"))
	g.Expect(output).To(ContainSubstring("rule 1: hooks.runtime.cluster.x-k8s.io/v1alpha2/BeforeClusterDelete request.cluster.spec.topology.classRef: removed\n"))
}

func TestJSONReport(t *testing.T) {
	_, output := run(t, document("v1.0", hook{version: "v1", request: "{properties: {a: {}}}"}), document("v1.1", hook{version: "v1", request: "{}"}), "-o", "json")
	NewWithT(t).Expect(output).To(MatchJSON(`{"checked":1,"breaches":[{"rule":1,"hook":"g.io/v1/ping","field":"request.a","message":"removed"}]}`))
}

func TestDocumentsThatCannotBeComparedAreAnError(t *testing.T) {
	good := document("v1.0", hook{version: "v1"})
	referring := document("v1.0", hook{version: "v1", request: "{$ref: '#/components/schemas/A'}"})
	for want, tc := range map[string]struct {
		text  string
		flags []string
	}{
		"it is empty":                  {text: ""},
		"not an OpenAPI 3 document":    {text: "kind: ConfigMap"},
		"cannot read it as OpenAPI":    {text: "[1]"},
		"has no paths":                 {text: "openapi: 3.0.0"},
		"a hook's path is":             {text: "{openapi: 3.0.0, paths: {/pets: {}}}"},
		"no POST operation":            {text: "{openapi: 3.0.0, paths: {/g/v1/h: null}}"},
		"application/json schema":      {text: "{openapi: 3.0.0, paths: {'/g.io/v1/ping/{name}': {post: {}}}}"},
		"has two paths":                {text: document("v1.0", hook{version: "v1"}, hook{version: "v1", name: "Ping"})},
		"must have the strings":        {text: document("v1.0", hook{version: "v1", more: "x-runtime-deprecation: soon"})},
		"does not match any schema":    {text: referring},
		"form a cycle":                 {text: referring + "components: {schemas: {A: {$ref: '#/components/schemas/A'}}}"},
		"more than 200000 values":      {text: `{"a":[` + strings.Repeat("null,", 200_000) + "{}]}"},
		`--date "tomorrow" is not`:     {good, []string{"--date", "tomorrow"}},
		`--release "next" is not a ve`: {good, []string{"--release", "next"}},
	} {
		t.Run(want, func(t *testing.T) {
			status, output := run(t, good, tc.text, tc.flags...)
			NewWithT(t).Expect(output).To(ContainSubstring(want))
			NewWithT(t).Expect(status).To(Equal(cli.ExitUsage))
		})
	}
}
