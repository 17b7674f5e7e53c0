package policy

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

var causes = []string{"Remediation", "ClusterDeletion", "Other"}

// world takes the place of the management cluster and the workload cluster in `policy test`.
type world struct {
	cluster, machine     *unstructured.Unstructured
	management, workload []*unstructured.Unstructured
	// notes says where the result rests on something that the files do not have.
	notes []string
}

func (o *testOptions) readWorld(stdin io.Reader) (w *world, err error) {
	w = &world{}
	if w.cluster, err = w.readSubject(o.cluster, stdin, "Cluster", &clusterv1.Cluster{}); err != nil {
		return nil, err
	}
	if w.management, err = readObjects(o.objects, stdin); err != nil {
		return nil, err
	}
	w.add(w.cluster)
	if o.machine != "" {
		if w.machine, err = w.readSubject(o.machine, stdin, "Machine", &clusterv1.Machine{}); err != nil {
			return nil, err
		}
		w.add(w.machine)
	}
	w.workload, err = readObjects(o.workloadObjects, stdin)
	return w, err
}

// add puts the Cluster or the Machine among the objects, in place of any other copy.
func (w *world) add(subject *unstructured.Unstructured) {
	w.management = append(slices.DeleteFunc(w.management, func(o *unstructured.Unstructured) bool {
		return o.GroupVersionKind() == subject.GroupVersionKind() && o.GetName() == subject.GetName() && isIn(o, subject.GetNamespace())
	}), subject)
}

// isIn takes an object without a namespace to be in any, because files often leave that to kubectl.
func isIn(object *unstructured.Unstructured, namespace string) bool {
	return namespace == "" || object.GetNamespace() == "" || object.GetNamespace() == namespace
}

func (w *world) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

func (w *world) read(_ context.Context, query decision.Query) ([]map[string]any, error) {
	objects, flag := w.management, "--objects"
	if query.Workload {
		objects, flag = w.workload, "--workload-objects"
	}
	var found []map[string]any
	given := false
	for _, object := range objects {
		kind := object.GroupVersionKind()
		if kind.GroupKind() != query.Kind.GroupKind() {
			continue
		}
		if kind != query.Kind {
			return nil, fmt.Errorf("%s has it as %s, and the check reads %s", flag, kind.GroupVersion(), query.Kind.GroupVersion())
		}
		given = given || object != w.cluster && object != w.machine
		if isIn(object, query.Namespace) && (query.Name == "" || query.Name == object.GetName()) && query.Selector.Matches(labels.Set(object.GetLabels())) {
			found = append(found, object.Object)
		}
	}
	if !given {
		w.note("a check reads the kind %s, and %s adds none", query.Kind.Kind, flag)
	}
	return found, nil
}

// whyNotSelected returns "" if the policy has the hook and selects the Cluster.
func (w *world) whyNotSelected(policy *decision.Policy, hook string) string {
	if !slices.Contains(policy.Hooks, hook) {
		return "its hooks are " + strings.Join(policy.Hooks, ", ")
	}
	if !policy.Clusters.Matches(labels.Set(w.cluster.GetLabels())) {
		return "clusterSelector does not match"
	}
	name := w.cluster.GetNamespace()
	i := slices.IndexFunc(w.management, func(o *unstructured.Unstructured) bool { return o.GetKind() == "Namespace" && o.GetName() == name })
	namespaceLabels := labels.Set{corev1.LabelMetadataName: name}
	if i >= 0 {
		maps.Copy(namespaceLabels, w.management[i].GetLabels())
	} else if !policy.Namespaces.Empty() {
		w.note("the namespaceSelector of %s is assumed to match, because --objects has no Namespace %s", policy.Name, name)
		return ""
	}
	if !policy.Namespaces.Matches(namespaceLabels) {
		return "namespaceSelector does not match"
	}
	return ""
}

// newCall returns the request that a manager would send for an upgrade in one step.
func (o *testOptions) newCall(hook hookcall.Hook, w *world) (*hookcall.Call, error) {
	request, versions := map[string]any{"cluster": hookcall.ClusterForRequest(w.cluster)}, []string{}
	switch {
	case hook.HasField("FromKubernetesVersion"):
		request["fromKubernetesVersion"], request["toKubernetesVersion"], versions = o.from, o.to, []string{o.from, o.to}
		if o.from == "" || o.to == "" {
			return nil, cli.Usagef("%s needs --from VERSION and --to VERSION", hook.Name)
		}
		steps := []any{map[string]any{"version": o.to}}
		if request["workersUpgrades"] = steps; hook.Name != "BeforeWorkersUpgrade" {
			request["controlPlaneUpgrades"] = steps
		}
	case hook.HasField("KubernetesVersion"):
		if request["kubernetesVersion"], versions = o.to, []string{o.to}; o.to == "" {
			return nil, cli.Usagef("%s needs --to VERSION", hook.Name)
		}
	case hook.HasField("Machine"):
		if w.machine == nil {
			return nil, cli.Usagef("%s needs --machine FILE", hook.Name)
		}
		request["machine"] = w.machine.Object
	}
	if hook.HasField("Cause") {
		if request["cause"] = o.cause; !slices.Contains(causes, o.cause) {
			return nil, cli.Usagef("--cause must be one of %s", strings.Join(causes, ", "))
		}
	}
	request["operationID"] = hooksv1.OperationID(w.cluster.GetUID(), hook.Name, versions...)
	return hook.NewCall(request), nil
}
