package render

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// mistake replaces one text in testdata/valid.yaml. Upstream's refusal contains theirs, and ours contains ours.
type mistake struct{ name, old, new, theirs, ours string }

const (
	operationLine = "{op: add, path: /spec/template/spec/port, valueFrom: {variable: proxy.port}}"
	morePatches   = "# More patches."
)

var mistakes = []mistake{
	{"required variable", "{name: proxy, value: {port: 1}}", "{name: size, value: small}", "must be set", "Required value"},
	{"undefined variable", "{port: 1}}", "{port: 1}}, {name: colour, value: red}", "is not defined", "define this variable"},
	{"wrong type", "{port: 1}", "{port: many}", "must be of type integer", "must be of type integer"},
	{"unknown field", "{port: 1}", "{port: 1, host: a}", "not specified in the variable schema", "has no such field"},
	{"CEL rule", "{port: 1}", "{port: 22}", "not for SSH", "not for SSH"},
	{"bad override", "{name: size, value: large}", "{name: size, value: huge}", "Unsupported value", "Unsupported value"},
	{"unknown worker class", "class: general, name", "class: other, name", "does not exist in ClusterClass", "is not in the ClusterClass"},
	{"invalid default", "default: small", "default: tiny", "default", "default"},
	{"rule that fails on the default", "type: object\n", "type: object\n        default: {}\n        x-kubernetes-validations: [{rule: self.port > 0}]\n", "no such key", "no such key"},
	{"selector without a match", "names: [general]", "names: [other]", "matches neither", "matches no class"},
	{"path outside spec", "/spec/template/spec/port", "/metadata/labels", "must start with", "must start with"},
	{"index in a path", "/spec/template/spec/port", "/spec/template/spec/list/1", "arrays can only be accessed", "index"},
	{"unknown variable in a patch", "variable: proxy.port", "variable: prxy.port", "cannot be found", "is not in spec.variables"},
	{"unknown builtin", "variable: proxy.port", "variable: builtin.cluster.metadata", "not a defined builtin", "not a builtin"},
	{"function that reads the environment", "variable: proxy.port", "template: '{{ env `HOME` }}'", "not defined", "not defined"},
	{"unset variable", "variable: proxy.port", "variable: proxy.url", "does not exist", "is not set"},
	{"output that is not YAML", "variable: proxy.port", "template: 'a: b: c'", "failed to unmarshal rendered", "not YAML"},
	{"missing path", operationLine, "{op: remove, path: /spec/template/spec/nothing}", "error applying json patch", "does not apply"},
	{
		"patch that only validates", morePatches, "- {name: v, external: {validateTopologyExtension: validate-topology.one}}",
		"failed to create patch generator", "even if the patch only validates",
	},
	{
		"refusal by ValidateTopology", morePatches,
		"- {name: v, external: {generatePatchesExtension: generate-patches.one, validateTopologyExtension: validate-topology.two, settings: {verdict: Failure}}}",
		"validation of patch", "answers Failure",
	},
	{
		"patch that removes the kind", morePatches, `- {name: k, external: {generatePatchesExtension: generate-patches.one, settings: {extra: '{"kind":null}'}}}`,
		"'Kind' is missing", "has no kind",
	},
	{
		"conflicting definitions", morePatches, `- {name: c, external: {generatePatchesExtension: generate-patches.one, discoverVariablesExtension: discover-variables.one,` +
			` settings: {variables: '[{"name":"size","required":false,"schema":{"openAPIV3Schema":{"type":"string"}}}]'}}}`,
		"conflicting schemas", "conflicting definitions",
	},
	{
		"rule whose reason only the CRD defaults", morePatches, `- {name: c, external: {generatePatchesExtension: generate-patches.one, ` +
			`discoverVariablesExtension: discover-variables.one, settings: {variables: '[{"name":"ruled","required":false,"schema":{"openAPIV3Schema":` +
			`{"type":"string","x-kubernetes-validations":[{"rule":"true"}]}}}]'}}}`,
		"conflicting schemas", "x-kubernetes-validations/0/reason",
	},
	{
		"taints on a MachinePool", "      machineDeployments: [", "      machinePools: [{class: general, name: p, taints: [{key: a, effect: NoSchedule, propagation: Always}]}]\n" +
			"      machineDeployments: [", "not yet implemented", "does not support taints",
	},
}

func (s *scenario) expectBothRefuse(m mistake) {
	valid := read(s, filepath.Join("testdata", "valid.yaml"))
	s.Expect(valid).To(ContainSubstring(m.old))
	inputs := decode(s, strings.Replace(valid, m.old, m.new, 1))

	_, problem := s.render(inputs)
	s.Expect(problem).To(ContainSubstring(m.ours))
	if err := s.create(inputs); err != nil {
		s.Expect(err).To(MatchError(ContainSubstring(m.theirs)))
		return
	}
	s.Eventually(s.topologyProblem).Should(And(HavePrefix(clusterv1.ClusterTopologyReconciledFailedReason), ContainSubstring(m.theirs)))
}
