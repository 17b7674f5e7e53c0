package inline

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// builtinPath matches the paths below builtin that valueFrom.variable may name. Templates can read all of them.
var builtinPath = regexp.MustCompile(`^builtin\.(` +
	`cluster(\.(name|namespace|uid|metadata\.(labels|annotations)|network(\.(serviceDomain|services|pods))?|` +
	`topology(\.(version|class|classNamespace|classRef\.(name|namespace)))?))?|` +
	`controlPlane(\.(name|replicas|version|metadata\.(labels|annotations)|machineTemplate\.infrastructureRef\.name))?|` +
	`(machineDeployment|machinePool)(\.(class|name|replicas|topologyName|version|metadata\.(labels|annotations)|` +
	`bootstrap\.configRef\.name|infrastructureRef\.name))?)$`)

// Validate returns the mistakes in a ClusterClass's patches for which upstream rejects it.
func Validate(ctx context.Context, class *clusterv1.ClusterClass) field.ErrorList {
	v := validator{class: class.Spec, templates: newTemplates(ctx)}
	names := map[string]bool{}
	for i, patch := range class.Spec.Patches {
		path := field.NewPath("spec", "patches").Index(i)
		v.require(patch.Name != "" && patch.Name != clusterv1.VariableDefinitionFromInline && !names[patch.Name],
			path.Child("name"), patch.Name, `must be set, be unique, and not be "inline"`)
		names[patch.Name] = true
		v.require((len(patch.Definitions) == 0) != (patch.External == nil), path, patch.Name, "needs exactly one of definitions and external")
		v.checkTemplate(path.Child("enabledIf"), patch.EnabledIf)
		for j, definition := range patch.Definitions {
			path := path.Child("definitions").Index(j)
			v.checkSelector(path.Child("selector", "matchResources"), definition.Selector)
			for k, operation := range definition.JSONPatches {
				v.checkOperation(path.Child("jsonPatches").Index(k), operation)
			}
		}
	}
	return v.errs
}

type validator struct {
	class     clusterv1.ClusterClassSpec
	templates *templates
	errs      field.ErrorList
}

func (v *validator) require(ok bool, path *field.Path, value, detail string) {
	if !ok {
		v.errs = append(v.errs, field.Invalid(path, value, detail))
	}
}

func (v *validator) checkTemplate(path *field.Path, text string) {
	if _, err := v.templates.parse(text); err != nil {
		v.errs = append(v.errs, field.Invalid(path, field.OmitValueType{}, err.Error()))
	}
}

func (v *validator) checkSelector(path *field.Path, selector clusterv1.PatchSelector) {
	match, kind := selector.MatchResources, selector.APIVersion+" "+selector.Kind
	uses := func(references ...clusterv1.ClusterClassTemplateReference) bool {
		return slices.ContainsFunc(references, func(r clusterv1.ClusterClassTemplateReference) bool {
			return r.APIVersion == selector.APIVersion && r.Kind == selector.Kind
		})
	}
	infrastructure, controlPlane := ptr.Deref(match.InfrastructureCluster, false), ptr.Deref(match.ControlPlane, false)
	v.require(infrastructure || controlPlane || len(machineDeploymentNames(match))+len(machinePoolNames(match)) > 0, path, kind, "selects nothing")
	v.require(!infrastructure || uses(v.class.Infrastructure.TemplateRef),
		path.Child("infrastructureCluster"), kind, "the infrastructure cluster has no template of this apiVersion and kind")
	v.require(!controlPlane || uses(v.class.ControlPlane.TemplateRef, v.class.ControlPlane.MachineInfrastructure.TemplateRef),
		path.Child("controlPlane"), kind, "the control plane has no template of this apiVersion and kind")
	for i, name := range machineDeploymentNames(match) {
		v.require(slices.ContainsFunc(v.class.Workers.MachineDeployments, func(c clusterv1.MachineDeploymentClass) bool {
			return matchesName(name, c.Class) && uses(c.Bootstrap.TemplateRef, c.Infrastructure.TemplateRef)
		}), path.Child("machineDeploymentClass", "names").Index(i), name, "matches no class that has a template of "+kind)
	}
	for i, name := range machinePoolNames(match) {
		v.require(slices.ContainsFunc(v.class.Workers.MachinePools, func(c clusterv1.MachinePoolClass) bool {
			return matchesName(name, c.Class) && uses(c.Bootstrap.TemplateRef, c.Infrastructure.TemplateRef)
		}), path.Child("machinePoolClass", "names").Index(i), name, "matches no class that has a template of "+kind)
	}
}

func (v *validator) checkOperation(path *field.Path, operation clusterv1.JSONPatch) {
	v.require(slices.Contains([]string{"add", "replace", "remove"}, operation.Op), path.Child("op"), operation.Op, "must be add, replace or remove")
	v.require(strings.HasPrefix(operation.Path, "/spec"), path.Child("path"), operation.Path, "must start with /spec")
	for segment := range strings.SplitSeq(operation.Path, "/") {
		index, err := strconv.Atoi(segment)
		v.require(err != nil || operation.Op == "add" && index == 0, path.Child("path"), operation.Path, `only add may use a list's index, and only "0" or "-"`)
	}
	if operation.Op == "remove" {
		return
	}
	from := ptr.Deref(operation.ValueFrom, clusterv1.JSONPatchValue{})
	v.require(operation.Value != nil && operation.ValueFrom == nil || operation.Value == nil && (from.Variable == "") != (from.Template == ""),
		path, operation.Path, "needs exactly one of value, valueFrom.variable and valueFrom.template")
	v.checkTemplate(path.Child("valueFrom", "template"), from.Template)

	path = path.Child("valueFrom", "variable")
	name, _, _ := strings.Cut(strings.ReplaceAll(from.Variable, "[", "."), ".")
	if strings.HasPrefix(from.Variable, "builtin.") {
		v.require(builtinPath.MatchString(from.Variable), path, from.Variable, "is not a builtin variable")
	} else if from.Variable != "" {
		v.require(slices.ContainsFunc(v.class.Variables, func(defined clusterv1.ClusterClassVariable) bool { return defined.Name == name }),
			path, from.Variable, "is not in spec.variables")
	}
}
