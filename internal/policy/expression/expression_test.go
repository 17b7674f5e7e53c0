package expression_test

import (
	"context"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/yaml"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/policy/expression"
)

var scope = expression.Scope{Request: reflect.TypeFor[hooksv1.BeforeClusterUpgradeRequest](), Objects: true}

func object(g Gomega, text string) map[string]any {
	var fields map[string]any
	g.Expect(yaml.Unmarshal([]byte(text), &fields)).To(Succeed())
	return fields
}

func evaluate(ctx context.Context, g Gomega, source string, variables expression.Variables) (bool, error) {
	program, err := expression.Compile[bool](scope, source)
	g.Expect(err).NotTo(HaveOccurred(), source)
	return program.Evaluate(ctx, variables)
}

func TestMistakesAreRefusedWithTheirPosition(t *testing.T) {
	replaced := "'" + strings.Repeat("a", 100) + "'"
	for source, want := range map[string]string{
		"cluster.spec.paused &&":                                               "line 1, column 23: Syntax error",
		"true &&\n  request.toKubernetesVerison == ''":                         "line 2, column 10: undefined field 'toKubernetesVerison'",
		"request.cluster.spec.topology.verison == ''":                          "undefined field 'verison'",
		"cluster.metadata.name > 1":                                            "no matching overload",
		"cluster.metadata.name":                                                "its result has the type string, and must be a bool",
		"machine.spec.version == ''":                                           "undeclared reference to 'machine'",
		"authorizer.path('/').check('get').allowed()":                          "undeclared reference to 'authorizer'",
		"'a'.matches('(')":                                                     "invalid matches argument",
		"lists.range(cluster.metadata.generation).size() > 0":                  "cost limit",
		"lists.range(2000000000).size() > 0":                                   "cost limit",
		strings.Repeat("(", 1000) + "true":                                     "recursion",
		strings.Repeat("objects.all(a, ", 8) + "true" + strings.Repeat(")", 8): "cost limit",
		replaced + strings.Repeat(".replace('a', "+replaced+")", 6) + " == ''": "cost limit",
	} {
		_, err := expression.Compile[bool](scope, source)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), "%.100s", source)
	}
	_, err := expression.Compile[bool](expression.Scope{Request: scope.Request}, "objects.size() > 0")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("undeclared reference to 'objects'")))
}

func TestTypedVariablesHaveTheirValues(t *testing.T) {
	g := NewWithT(t)
	variables := expression.Variables{
		Request: object(g, `{fromKubernetesVersion: v1.33.4, toKubernetesVersion: v1.34.1+rke2r1, workersUpgrades: [{version: v1.34.1}]}`),
		Cluster: object(g, `{metadata: {namespace: a, creationTimestamp: "2027-01-01T00:00:00Z"}, spec: {topology: {variables: [{name: v, value: {size: 3}}]}}}`),
	}
	for _, source := range []string{
		"semver(request.toKubernetesVersion, true).minor() > semver(request.fromKubernetesVersion, true).minor()",
		"request.workersUpgrades.exists(step, step.version == 'v1.34.1')",
		"cluster.metadata.namespace == 'a' && timestamp(cluster.metadata.creationTimestamp).getFullYear() == 2027",
		"cluster.metadata.?labels.env.orValue('none') == 'none' && !has(cluster.status)",
		"cluster.spec.topology.variables[0].value.size == 3",
		"objects.size() == 0",
	} {
		g.Expect(evaluate(t.Context(), g, source, variables)).To(BeTrue(), source)
	}
}

func TestRunawayExpressionsAreCutOff(t *testing.T) {
	g := NewWithT(t)
	variables := expression.Variables{Objects: make([]map[string]any, 2000)}
	for _, source := range []string{
		"objects.all(a, objects.all(b, objects.all(c, true)))",
		"objects.all(a, objects.all(b, objects.all(c, true))) || true",
	} {
		passed, err := evaluate(t.Context(), g, source, variables)
		g.Expect(err).To(MatchError(MatchRegexp("exceeded the cost limit|took too long")), source)
		g.Expect(passed).To(BeFalse())
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := evaluate(ended, g, "objects.all(a, true) || true", variables)
	g.Expect(err).To(MatchError("it took too long"))
	_, err = evaluate(t.Context(), g, "objects[0]", variables)
	g.Expect(err).To(MatchError(ContainSubstring("must be a bool")))
}

func TestIsTrue(t *testing.T) {
	g := NewWithT(t)
	for status, want := range map[string]bool{
		`{conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`:                        true,
		`{conditions: [{type: Ready, status: "True"}]}`:                                               true,
		`{conditions: [{type: Ready, status: "True"}], observedGeneration: 2}`:                        true,
		`{conditions: [{type: Ready, status: "True"}], observedGeneration: 1}`:                        false,
		`{conditions: [{type: Ready, status: "True", observedGeneration: 1}], observedGeneration: 2}`: false,
		`{conditions: [{type: Ready, status: Unknown}]}`:                                              false,
		`{conditions: [{type: Other, status: "True"}, 7, {type: {}}]}`:                                false,
		`{conditions: none}`: false,
		`null`:               false,
	} {
		subject := object(g, `{metadata: {generation: 2}, status: `+status+`}`)
		for _, source := range []string{"isTrue(cluster, 'Ready')", "objects.all(o, isTrue(o, 'Ready'))"} {
			g.Expect(evaluate(t.Context(), g, source, expression.Variables{Cluster: subject, Objects: []map[string]any{subject}})).To(Equal(want), status)
		}
	}
}
