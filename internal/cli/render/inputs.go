package render

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/inline"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// maxListedErrors is how many mistakes one message lists.
const maxListedErrors = 20

// Inputs are a Cluster with its ClusterClass and templates. No function modifies them.
type Inputs struct {
	Cluster *clusterv1.Cluster
	Class   *clusterv1.ClusterClass
	// Templates has every template that the Cluster uses.
	Templates map[clusterv1.ClusterClassTemplateReference]jsondiff.Value
	// Contract is the version of the provider contract that the control plane follows, or "" if it is unknown.
	Contract string
	// StandIn says that the class and the templates are samples, and not the user's.
	StandIn bool
}

// Extensions returns the names of the ExtensionConfigs that the ClusterClass's patches need, in order.
func (in *Inputs) Extensions() []string {
	var names []string
	for _, s := range stepsOf(in.Class) {
		for _, handler := range s.handlers() {
			if _, name := SplitHandler(handler); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// SplitHandler splits a handler's name as a ClusterClass writes it.
func SplitHandler(name string) (handler, extension string) {
	handler, extension, _ = strings.Cut(name, ".")
	return handler, extension
}

// references returns the templates that the Cluster uses.
func (in *Inputs) references() []clusterv1.ClusterClassTemplateReference {
	class, workers := in.Class.Spec, in.Cluster.Spec.Topology.Workers
	references := []clusterv1.ClusterClassTemplateReference{class.Infrastructure.TemplateRef, class.ControlPlane.TemplateRef}
	if in.hasControlPlaneMachines() {
		references = append(references, class.ControlPlane.MachineInfrastructure.TemplateRef)
	}
	for _, each := range workers.MachineDeployments {
		c := in.machineDeploymentClass(each.Class)
		references = append(references, c.Bootstrap.TemplateRef, c.Infrastructure.TemplateRef)
	}
	for _, each := range workers.MachinePools {
		c := in.machinePoolClass(each.Class)
		references = append(references, c.Bootstrap.TemplateRef, c.Infrastructure.TemplateRef)
	}
	return references
}

func (in *Inputs) hasControlPlaneMachines() bool {
	return in.Class.Spec.ControlPlane.MachineInfrastructure.TemplateRef.IsDefined()
}

func (in *Inputs) machineDeploymentClass(name string) *clusterv1.MachineDeploymentClass {
	return first(in.Class.Spec.Workers.MachineDeployments, func(c *clusterv1.MachineDeploymentClass) bool { return c.Class == name })
}

func (in *Inputs) machinePoolClass(name string) *clusterv1.MachinePoolClass {
	return first(in.Class.Spec.Workers.MachinePools, func(c *clusterv1.MachinePoolClass) bool { return c.Class == name })
}

func first[T any](list []T, matches func(*T) bool) *T {
	for i := range list {
		if matches(&list[i]) {
			return &list[i]
		}
	}
	return nil
}

// validate returns the mistakes that can be found without the extensions.
func (in *Inputs) validate(ctx context.Context) error {
	errs := inline.Validate(ctx, in.Class)
	for i, s := range stepsOf(in.Class) {
		path := field.NewPath("spec", "patches").Index(i).Child("external")
		if s.external != nil && s.external.GeneratePatchesExtension == "" {
			errs = append(errs, field.Required(path.Child("generatePatchesExtension"), "Cluster API cannot reconcile a Cluster without it, even if the patch only validates"))
		}
		for _, name := range s.handlers() {
			if handler, extension := SplitHandler(name); handler == "" || extension == "" {
				errs = append(errs, field.Invalid(path, name, "must be <handler>.<ExtensionConfig>"))
			}
		}
	}
	if len(errs) > 0 {
		return invalid("ClusterClass "+in.Class.Name, errs)
	}
	return invalid("Cluster "+in.Cluster.Name, in.validateTopology())
}

func (in *Inputs) validateTopology() (errs field.ErrorList) {
	topology, root := in.Cluster.Spec.Topology, field.NewPath("spec", "topology")
	if _, err := semver.Parse(strings.TrimPrefix(topology.Version, "v")); err != nil {
		errs = append(errs, field.Invalid(root.Child("version"), topology.Version, "must be a version such as v1.34.0"))
	} else if known := in.Class.Spec.KubernetesVersions; len(known) > 0 && !slices.Contains(known, withV(topology.Version)) {
		errs = append(errs, field.NotSupported(root.Child("version"), topology.Version, known))
	}
	seen := map[[2]string]bool{}
	check := func(list string, i int, name, class string, classExists bool) {
		path := root.Child("workers", list).Index(i)
		if name == "" || seen[[2]string{list, name}] {
			errs = append(errs, field.Invalid(path.Child("name"), name, "must be set and unique"))
		}
		if seen[[2]string{list, name}] = true; !classExists {
			errs = append(errs, field.Invalid(path.Child("class"), class, "is not in the ClusterClass's spec.workers."+list))
		}
	}
	for i, workers := range topology.Workers.MachineDeployments {
		check("machineDeployments", i, workers.Name, workers.Class, in.machineDeploymentClass(workers.Class) != nil)
	}
	for i, workers := range topology.Workers.MachinePools {
		class := in.machinePoolClass(workers.Class)
		check("machinePools", i, workers.Name, workers.Class, class != nil)
		if class != nil && len(override(class.Taints, workers.Taints)) > 0 {
			errs = append(errs, field.Forbidden(root.Child("workers", "machinePools").Index(i), "Cluster API does not support taints on a MachinePool or its class"))
		}
	}
	return errs
}

func withV(version string) string { return "v" + strings.TrimPrefix(version, "v") }

// invalid returns a usage error that lists the mistakes in an object, or nil if there are none.
func invalid(object string, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	lines := []string{clean(object) + " is invalid:"}
	for _, err := range errs[:min(len(errs), maxListedErrors)] {
		lines = append(lines, clean(err.Error()))
	}
	if len(errs) > maxListedErrors {
		lines = append(lines, fmt.Sprintf("and %d more", len(errs)-maxListedErrors))
	}
	return cli.Usagef("%s", strings.Join(lines, "\n  "))
}

func clean(text string) string { return safetext.Clean(text, protocol.MaxMessageBytes) }
