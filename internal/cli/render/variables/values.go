package variables

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// list is a topology's variables, or the overrides of one group of Machines.
type list struct {
	path   *field.Path
	values []clusterv1.ClusterVariable
}

func listsOf(topology *clusterv1.Topology) []list {
	root := field.NewPath("spec", "topology")
	overrides := func(group *field.Path) *field.Path { return group.Child("variables", "overrides") }
	lists := []list{
		{root.Child("variables"), topology.Variables},
		{overrides(root.Child("controlPlane")), topology.ControlPlane.Variables.Overrides},
	}
	for _, workers := range topology.Workers.MachineDeployments {
		lists = append(lists, list{overrides(root.Child("workers", "machineDeployments").Key(workers.Name)), workers.Variables.Overrides})
	}
	for _, workers := range topology.Workers.MachinePools {
		lists = append(lists, list{overrides(root.Child("workers", "machinePools").Key(workers.Name)), workers.Variables.Overrides})
	}
	return lists
}

// Default adds each unset variable that has a default, and fills in the defaults inside every value and override.
func (d *Definitions) Default(topology *clusterv1.Topology) error {
	set := byName(topology.Variables)
	for _, name := range slices.Sorted(maps.Keys(d.byName)) {
		if _, isSet := set[name]; !isSet && d.byName[name].hasDefault {
			topology.Variables = append(topology.Variables, clusterv1.ClusterVariable{Name: name})
		}
	}
	for _, l := range listsOf(topology) {
		for i, variable := range l.values {
			known, ok := d.byName[variable.Name]
			if !ok {
				continue
			}
			var err error
			if l.values[i].Value.Raw, err = known.withDefaults(variable.Value.Raw); err != nil {
				return fmt.Errorf("%s: %w", l.path.Key(variable.Name), err)
			}
		}
	}
	return nil
}

// WithDefaults returns one variable's JSON with its defaults. raw is nil if it is unset, and so is the result if it stays unset.
// A value that has no definition, or that cannot be decoded, is returned as it is.
func (d *Definitions) WithDefaults(name string, raw []byte) []byte {
	if known := d.byName[name]; known != nil && (raw != nil || known.hasDefault) {
		if defaulted, err := known.withDefaults(raw); err == nil {
			return defaulted
		}
	}
	return raw
}

// Validate checks a topology that has its defaults. old is the topology that it replaces, which is empty for a new Cluster.
func (d *Definitions) Validate(ctx context.Context, topology, old *clusterv1.Topology) field.ErrorList {
	var errs field.ErrorList
	lists, set := listsOf(topology), byName(topology.Variables)
	for _, name := range slices.Sorted(maps.Keys(d.byName)) {
		if _, isSet := set[name]; !isSet && d.byName[name].required {
			errs = append(errs, field.Required(lists[0].path.Key(name), "the variable has no default"))
		}
	}
	oldValues := byList(old)
	for _, l := range lists {
		seen := map[string]bool{}
		for _, variable := range l.values {
			switch known, path := d.byName[variable.Name], l.path.Key(variable.Name); {
			case seen[variable.Name]:
				errs = append(errs, field.Duplicate(l.path, variable.Name))
			case known != nil:
				errs = append(errs, known.validate(ctx, path, variable.Value.Raw, oldValues[l.path.String()][variable.Name])...)
			case !d.Incomplete:
				errs = append(errs, field.Forbidden(path, "neither the ClusterClass nor its extensions define this variable"))
			}
			seen[variable.Name] = true
		}
	}
	return errs
}

// Differing returns the paths of the variables and overrides that both topologies have, with different values.
func Differing(a, b *clusterv1.Topology) []string {
	others := byList(b)
	var paths []string
	for _, l := range listsOf(a) {
		for _, variable := range l.values {
			if other, ok := others[l.path.String()][variable.Name]; ok && !slices.Equal(other, variable.Value.Raw) {
				paths = append(paths, l.path.Key(variable.Name).String())
			}
		}
	}
	return paths
}

// byList indexes values by the path of their list, and then by name.
func byList(topology *clusterv1.Topology) map[string]map[string][]byte {
	index := map[string]map[string][]byte{}
	for _, l := range listsOf(topology) {
		index[l.path.String()] = byName(l.values)
	}
	return index
}

func byName(values []clusterv1.ClusterVariable) map[string][]byte {
	index := make(map[string][]byte, len(values))
	for _, variable := range values {
		index[variable.Name] = variable.Value.Raw
	}
	return index
}
