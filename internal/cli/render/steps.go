package render

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// step is one patch of a ClusterClass.
type step struct {
	name string
	// Exactly one of inline and external is set.
	inline   *clusterv1.ClusterClassPatch
	external *clusterv1.ExternalPatchDefinition
	// discoverers are the handlers of DiscoverVariables. Only a patch that we add for an unnamed handler has more than one.
	discoverers []string
	// getsAllVariables is set if nothing tells which variables the patch declares.
	getsAllVariables bool
}

func stepsOf(class *clusterv1.ClusterClass) []step {
	steps := make([]step, len(class.Spec.Patches))
	for i, patch := range class.Spec.Patches {
		steps[i] = step{name: patch.Name, external: patch.External}
		if patch.External == nil {
			steps[i].inline = &patch
		} else if name := patch.External.DiscoverVariablesExtension; name != "" {
			steps[i].discoverers = []string{name}
		}
	}
	return steps
}

// declarer is the name under which the step's variables are defined.
func (s step) declarer() string {
	if s.inline != nil {
		return clusterv1.VariableDefinitionFromInline
	}
	return s.name
}

// handler returns the step's handler of GeneratePatches or ValidateTopology, or "" if it has none.
func (s step) handler(hook string) string {
	switch {
	case s.external == nil:
		return ""
	case hook == generatePatches:
		return s.external.GeneratePatchesExtension
	}
	return s.external.ValidateTopologyExtension
}

func (s step) handlers() []string {
	return slices.DeleteFunc(append([]string{s.handler(generatePatches), s.handler(validateTopology)}, s.discoverers...), func(name string) bool { return name == "" })
}
