package hookcall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// Call is one request for a hook.
type Call struct {
	policyv1.Operation
	// Request is the request as an unstructured object.
	Request map[string]any
}

func (h Hook) callFor(request hooks.Request) (*Call, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(request)
	if err != nil {
		return nil, err
	}
	return h.NewCall(fields), nil
}

// NewCall returns the call that has this unstructured request.
func (h Hook) NewCall(request map[string]any) *Call {
	request["apiVersion"], request["kind"] = h.GroupVersion.String(), h.Request.Name()
	c := &Call{Request: request}
	c.Operation = policyv1.Operation{
		Hook: h.Name, Cluster: referenceTo(c.Object("cluster")), Machine: referenceTo(c.Object("machine")),
		FromVersion: c.Text("fromKubernetesVersion"), ToVersion: cmp.Or(c.Text("toKubernetesVersion"), c.Text("kubernetesVersion")),
	}
	return c
}

// Text returns a string field of the request, or "".
func (c *Call) Text(field string) string {
	text, _ := c.Request[field].(string)
	return text
}

// Object returns an object of the request, which is empty if the request has none.
func (c *Call) Object(field string) *unstructured.Unstructured {
	object, _ := c.Request[field].(map[string]any)
	return &unstructured.Unstructured{Object: object}
}

func referenceTo(object *unstructured.Unstructured) policyv1.ObjectReference {
	return policyv1.ObjectReference{Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID()}
}

// Stored returns the part of the request that a HookRun keeps. The Cluster and the Machine are left out,
// because they are large, and because those who can read HookRuns may have no right to read them.
func (c *Call) Stored() string {
	fields := maps.Clone(c.Request)
	delete(fields, "cluster")
	delete(fields, "machine")
	encoded, _ := json.Marshal(fields) // an unstructured object can always be encoded
	return string(encoded)
}

// Restore returns a run's call, with its Cluster and Machine as they are now. machine is nil for other hooks.
func Restore(run *policyv1.HookRun, cluster, machine *unstructured.Unstructured) (*Call, error) {
	call := &Call{Operation: run.Spec.Operation}
	if err := kubejson.Unmarshal([]byte(run.Status.Request), &call.Request); err != nil || call.Request == nil {
		return nil, fmt.Errorf("status.request of HookRun %s is damaged", run.Name)
	}
	call.Request["cluster"] = ClusterForRequest(cluster)
	if machine != nil {
		call.Request["machine"] = machine.Object
	}
	return call, nil
}

// ClusterForRequest returns a copy of a Cluster without what callers leave out of a request.
func ClusterForRequest(cluster *unstructured.Unstructured) map[string]any {
	fields := cluster.DeepCopy().Object
	delete(fields, "status")
	unstructured.RemoveNestedField(fields, "metadata", "managedFields")
	unstructured.RemoveNestedField(fields, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return fields
}
