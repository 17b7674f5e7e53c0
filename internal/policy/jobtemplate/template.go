// Package jobtemplate validates the template of a job step, and makes Jobs from it.
package jobtemplate

import (
	"cmp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubejson "sigs.k8s.io/json"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
)

const (
	// defaultDeadlineSeconds ends a Job that hangs, or whose Pod never starts.
	defaultDeadlineSeconds = 60 * 60
	// DefaultTTLSeconds keeps the logs of a finished Job for a day.
	DefaultTTLSeconds = 24 * 60 * 60
)

// Template is a job step with its defaults filled in.
type Template struct {
	Namespace  string
	Kubeconfig bool
	// TTLSeconds is how long a Job stays after its result is stored.
	TTLSeconds int32

	job batchv1.JobTemplateSpec
}

// Parse returns the template of a step. The API server does the rest of the validation when a Job is created.
func Parse(step *policyv1.JobStep, path *field.Path) (*Template, field.ErrorList) {
	t := &Template{Namespace: step.Namespace, Kubeconfig: step.Kubeconfig}
	if len(step.Template.Raw) == 0 {
		return t, field.ErrorList{field.Required(path, "must be a JobTemplateSpec")}
	}
	unknown, err := kubejson.UnmarshalStrict(step.Template.Raw, &t.job, kubejson.DisallowUnknownFields)
	if err := cmp.Or(append(unknown, err)...); err != nil {
		return t, field.ErrorList{field.Invalid(path, field.OmitValueType{}, "must be a JobTemplateSpec, with the Pod below spec.template.spec: "+err.Error())}
	}

	spec, pod := &t.job.Spec, &t.job.Spec.Template.Spec
	spec.ActiveDeadlineSeconds = cmp.Or(spec.ActiveDeadlineSeconds, new(int64(defaultDeadlineSeconds)))
	if spec.BackoffLimitPerIndex == nil {
		spec.BackoffLimit = cmp.Or(spec.BackoffLimit, new(int32(0)))
	}
	t.TTLSeconds = *cmp.Or(spec.TTLSecondsAfterFinished, new(int32(DefaultTTLSeconds)))
	pod.RestartPolicy = cmp.Or(pod.RestartPolicy, corev1.RestartPolicyNever)
	return t, validate(spec, path.Child("spec"))
}

func validate(spec *batchv1.JobSpec, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if spec.Completions != nil && *spec.Completions < 1 {
		errs = append(errs, field.Invalid(path.Child("completions"), *spec.Completions, "must be at least 1, or the Job completes without running"))
	}
	pod, podPath := &spec.Template.Spec, path.Child("template", "spec")
	if len(pod.Containers) == 0 {
		errs = append(errs, field.Required(podPath.Child("containers"), ""))
	}
	if slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == volumeName }) {
		errs = append(errs, field.Forbidden(podPath.Child("volumes"), "the name "+volumeName+" is used for the request"))
	}
	return slices.Concat(errs, validateContainers(pod.InitContainers, podPath.Child("initContainers")), validateContainers(pod.Containers, podPath.Child("containers")))
}

func validateContainers(containers []corev1.Container, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, container := range containers {
		if container.Name == "" {
			errs = append(errs, field.Required(path.Index(i).Child("name"), ""))
		}
		if container.Image == "" {
			errs = append(errs, field.Required(path.Index(i).Child("image"), ""))
		}
		for j, variable := range container.Env {
			if strings.HasPrefix(variable.Name, "HOOK_") {
				errs = append(errs, field.Forbidden(path.Index(i).Child("env").Index(j), "names that start with HOOK_ are set by the policy"))
			}
		}
	}
	return errs
}
