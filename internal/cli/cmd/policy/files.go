package policy

import (
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile/parser"
	"github.com/capi-runtime/runtime-sdk/internal/kube/oldcluster"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

const (
	// maxPolicies bounds the time to compile and evaluate one file.
	maxPolicies = 500
	// maxValues bounds the memory of one object as a map. The API server stores none that has more.
	maxValues = 1 << 20
)

// readPolicies returns the HookPolicies of a file that may hold other objects. A policy with an error is an error.
func readPolicies(path string, stdin io.Reader) ([]*decision.Policy, error) {
	all, err := inputfile.Objects(path, stdin)
	if err != nil {
		return nil, err
	}
	objects := slices.DeleteFunc(slices.Clone(all), func(o inputfile.Object) bool {
		return o.Kind != "" && !strings.EqualFold(o.Kind, "HookPolicy") && (o.Kind == "HookRun" || o.APIVersion != policyv1.GroupVersion.String())
	})
	if len(objects) == 0 {
		return nil, inputfile.Errorf(path, "it holds no HookPolicy, only: %s", inputfile.List(all))
	}
	if len(objects) > maxPolicies {
		return nil, inputfile.Errorf(path, "it holds more than %d HookPolicies: split it", maxPolicies)
	}
	var policies []*decision.Policy
	for _, object := range objects {
		policy, err := compile(object)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(policies, func(p *decision.Policy) bool { return p.Name == policy.Name }) {
			return nil, object.Errorf("the file has it twice")
		}
		policies = append(policies, policy)
	}
	return policies, nil
}

func compile(object inputfile.Object) (*decision.Policy, error) {
	if want := policyv1.GroupVersion.String(); object.APIVersion != want || object.Kind != "HookPolicy" {
		return nil, object.Errorf("a policy needs `apiVersion: %s` and `kind: HookPolicy`", want)
	}
	source := &policyv1.HookPolicy{}
	if err := object.Decode(source); err != nil {
		return nil, err
	}
	if len(validation.IsDNS1123Subdomain(source.Name)) > 0 {
		return nil, object.Errorf("metadata.name must have lower case letters, digits, hyphens and dots")
	}
	policy := decision.Compile(source)
	if len(policy.Errors) > 0 {
		return nil, object.Errorf("%w", policy.Errors.ToAggregate())
	}
	return policy, nil
}

// readSubject returns a file's one Cluster or Machine, with its status. typed is where it is decoded to find mistakes.
func (w *world) readSubject(path string, stdin io.Reader, kind string, typed runtime.Object) (*unstructured.Unstructured, error) {
	object, err := inputfile.One(path, stdin, clusterv1.GroupVersion.WithKind(kind).GroupKind())
	if err != nil {
		return nil, err
	}
	isOld := kind == "Cluster" && object.APIVersion == oldcluster.APIVersion
	if want := clusterv1.GroupVersion.String(); object.APIVersion != want && !isOld {
		return nil, object.Errorf("its apiVersion is %q, and policies see %s, whose fields differ: export it with kubectl get %ss.v1beta2.cluster.x-k8s.io -o yaml",
			object.APIVersion, want, strings.ToLower(kind))
	}
	if err := object.Decode(typed); err != nil {
		return nil, err
	}
	if isOld {
		w.note("the Cluster was converted from v1beta1 without its status: for a check that reads the status, export it at v1beta2")
		if object.JSON, err = json.Marshal(typed); err != nil {
			return nil, object.Errorf("%w", err)
		}
	}
	subject, err := toUnstructured(object)
	if err == nil && subject.GetNamespace() == "" {
		subject.SetNamespace(metav1.NamespaceDefault)
	}
	return subject, err
}

func readObjects(paths []string, stdin io.Reader) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	budget := &inputfile.Budget{}
	for _, path := range paths {
		objects, err := budget.Objects(path, stdin)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			converted, err := toUnstructured(object)
			if err != nil {
				return nil, err
			}
			all = append(all, converted)
		}
	}
	return all, nil
}

func toUnstructured(object inputfile.Object) (*unstructured.Unstructured, error) {
	if object.APIVersion == "" || object.Kind == "" || object.Name == "" {
		return nil, object.Errorf("it needs apiVersion, kind and metadata.name")
	}
	if err := parser.CheckSize(object.JSON, maxValues); err != nil {
		return nil, object.Errorf("%w", err)
	}
	converted := &unstructured.Unstructured{}
	if err := json.Unmarshal(object.JSON, &converted.Object); err != nil {
		return nil, object.Errorf("%w", err)
	}
	// GetLabels would return no labels at all.
	if _, _, err := unstructured.NestedNullCoercingStringMap(converted.Object, "metadata", "labels"); err != nil {
		return nil, object.Errorf("the values of metadata.labels must be strings: put them in quotes")
	}
	converted.SetManagedFields(nil)
	return converted, nil
}
