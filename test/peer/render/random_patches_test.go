package render

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

type variable struct {
	Definition tree  `json:"definition"`
	Values     []any `json:"values"`
}

type operation struct {
	Variable  string `json:"variable"`
	Operation tree   `json:"operation"`
}

// extraPatches try what upstream keeps of a patch, and what it drops.
var extraPatches = []string{
	``,
	`{"metadata":{"name":"other","labels":{"own":"label","cluster.x-k8s.io/cluster-name":"other"},"annotations":null},"status":{"a":1}}`,
	`{"spec":{"template":{"metadata":{"labels":{"inner":"label","topology.cluster.x-k8s.io/owned":null,"example.com/team":null},"annotations":{"a":"b"}}}}}`,
	`{"spec":{"template":{"metadata":null,"spec":{"replicas":7,"rollout":{"after":"2002-01-01T00:00:00Z","other":1.0}}}}}`,
	`{"spec":{"template":{"spec":{"machineTemplate":{"metadata":{"labels":{"tier":"gold"}},"nodeDrainTimeout":"9s","nodeDeletionTimeout":"9s",` +
		`"spec":{"taints":[],"deletion":{"nodeDrainTimeoutSeconds":9,"nodeDeletionTimeoutSeconds":9}}}}}}}`,
	`{"spec":{"template":{"spec":{"machineTemplate":null}}}}`,
}

func load[T any](g Gomega, path string) (list []T) {
	g.Expect(yaml.UnmarshalStrict([]byte(read(g, path)), &list)).To(Succeed())
	return list
}

// declare returns some definitions. Several patches can declare the same variable.
func (r *randomTopology) declare() []tree {
	definitions := []tree{}
	for _, v := range load[variable](r.g, "testdata/variables.yaml") {
		if r.IntN(3) == 0 {
			continue
		}
		definitions = append(definitions, v.Definition)
		if !slices.ContainsFunc(r.defined, func(other variable) bool { return other.Definition["name"] == v.Definition["name"] }) {
			r.defined = append(r.defined, v)
		}
	}
	return definitions
}

func (r *randomTopology) addPatches() {
	spec, inline := child(r.class, "spec"), r.declare()
	if len(inline) > 0 {
		spec["variables"] = inline
	}
	operations := slices.DeleteFunc(load[operation](r.g, "testdata/operations.yaml"), func(o operation) bool {
		return o.Variable != "" && !slices.ContainsFunc(inline, func(definition tree) bool { return definition["name"] == o.Variable })
	})
	for i := range r.IntN(8) {
		patch := tree{"name": fmt.Sprint("patch-", i)}
		r.some(tree{"enabledIf": pick(r, "{{ .enabled }}", "{{ if .builtin.machineDeployment }}true{{ end }}", " yes ", `"true"`, "{{ ne .size `large` }}")}, patch)
		if r.IntN(3) == 0 {
			patch["external"] = r.external(patch["name"].(string))
		}
		for range 1 + r.IntN(4) {
			if patch["external"] == nil {
				definition := tree{"selector": pick(r, r.selectors...)}
				for range 1 + r.IntN(4) {
					add(definition, "jsonPatches", pick(r, operations...).Operation)
				}
				add(patch, "definitions", definition)
			}
		}
		add(spec, "patches", patch)
	}
}

func (r *randomTopology) external(name string) tree {
	config, settings := pick(r, ".one", ".two"), tree{"patch": name, "extra": pick(r, extraPatches...)}
	external := r.some(tree{"validateTopologyExtension": "validate-topology" + config}, tree{"generatePatchesExtension": "generate-patches" + config, "settings": settings})
	if r.IntN(4) > 0 {
		external["discoverVariablesExtension"], settings["variables"] = "discover-variables"+config, encode(r.declare())
	}
	return external
}

// groups returns the control plane and the workers of the topology.
func (r *randomTopology) groups() []tree {
	topology := child(r.cluster, "spec", "topology")
	workers := child(topology, "workers")
	return slices.Concat([]tree{child(topology, "controlPlane")}, elements(workers, "machineDeployments"), elements(workers, "machinePools"))
}

func (r *randomTopology) setVariables() {
	topology := child(r.cluster, "spec", "topology")
	for _, i := range r.Perm(len(r.defined)) {
		if v := r.defined[i]; r.IntN(2) == 0 {
			add(topology, "variables", tree{"name": v.Definition["name"], "value": pick(r, v.Values...)})
		}
	}
	for _, group := range r.groups() {
		r.override(group)
	}
}

func (r *randomTopology) override(group tree) {
	overrides := tree{}
	for _, v := range r.defined {
		if r.IntN(4) == 0 {
			add(overrides, "overrides", tree{"name": v.Definition["name"], "value": pick(r, v.Values...)})
		}
	}
	if delete(group, "variables"); len(overrides) > 0 {
		group["variables"] = overrides
	}
}

// change edits either the Cluster or its ClusterClass, so that upstream sees the whole change at once. It adds changedLabel.
func (r *randomTopology) change() {
	groups, spec := r.groups(), child(r.class, "spec")
	if r.IntN(3) > 0 {
		r.override(pick(r, groups...))
		r.override(pick(r, groups...))
		r.some(tree{"failureDomain": "fd3", "replicas": 4}, groups[1])
	} else {
		groups = append(elements(child(spec, "workers"), "machineDeployments"), child(spec, "controlPlane"))
		patches := elements(spec, "patches")
		add(spec, "patches", tree{"name": "added", "definitions": []tree{{
			"selector": pick(r, r.selectors...), "jsonPatches": []tree{{"op": "add", "path": "/spec/template/spec/added", "value": 1}},
		}}})
		// A new default does not reach the existing Cluster. It would conflict with an extension's definition.
		if !slices.ContainsFunc(patches, func(p tree) bool { return p["external"] != nil }) {
			for _, definition := range elements(spec, "variables") {
				if definition["name"] == "size" {
					child(definition, "schema", "openAPIV3Schema")["default"] = "large"
				}
			}
		}
	}
	for _, group := range groups {
		child(group, "metadata", "labels")[changedLabel] = ""
	}
}
