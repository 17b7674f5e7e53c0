package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

const templates = 20

func encode[T any](value T) []byte {
	encoded, err := json.Marshal(value)
	utilruntime.Must(err)
	return encoded
}

// recast gives upstream's types the content of ours.
func recast[To, From any](from From) *To {
	to := new(To)
	utilruntime.Must(json.Unmarshal(encode(from), to))
	return to
}

func labels(prefix string, count int) map[string]string {
	all := map[string]string{}
	for i := range count {
		all[fmt.Sprintf("%s.example.com/key-%d", prefix, i)] = fmt.Sprintf("value-%d", i)
	}
	return all
}

func variable(i int) apiextensionsv1.JSON {
	return apiextensionsv1.JSON{Raw: fmt.Appendf(nil, `{"enabled":true,"region":"eu-north-%d","sizes":[2,4,8],"image":"registry.example.com/base:v1.%[1]d"}`, i)}
}

// newCluster is about 5 KiB: a ClusterClass topology with six MachineDeployments and twelve variables.
func newCluster() *clusterv1.Cluster {
	cluster := &clusterv1.Cluster{
		TypeMeta: metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: "Cluster"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceDefault, Name: "payments-prod", UID: "8215bf09-4aa8-4002-bb53-2e5aa0b92018", ResourceVersion: "796", Generation: 4,
			CreationTimestamp: metav1.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC), Finalizers: []string{clusterv1.ClusterFinalizer},
			Labels: labels("team", 8), Annotations: labels("billing", 6),
		},
		Spec: clusterv1.ClusterSpec{
			ClusterNetwork: clusterv1.ClusterNetwork{
				Pods: clusterv1.NetworkRanges{CIDRBlocks: []string{"192.168.0.0/16"}}, Services: clusterv1.NetworkRanges{CIDRBlocks: []string{"10.128.0.0/12"}},
			},
			ControlPlaneEndpoint: clusterv1.APIEndpoint{Host: "payments-prod.example.com", Port: 6443},
			ControlPlaneRef:      clusterv1.ContractVersionedObjectReference{APIGroup: "controlplane.cluster.x-k8s.io", Kind: "KubeadmControlPlane", Name: "payments-prod-n4s6r"},
			InfrastructureRef:    clusterv1.ContractVersionedObjectReference{APIGroup: "infrastructure.cluster.x-k8s.io", Kind: "DockerCluster", Name: "payments-prod-8r869"},
			Topology: clusterv1.Topology{
				ClassRef: clusterv1.ClusterClassRef{Name: "standard"}, Version: "v1.34.0",
				ControlPlane: clusterv1.ControlPlaneTopology{Replicas: ptr.To[int32](3)},
			},
		},
	}
	topology := &cluster.Spec.Topology
	for i := range 12 {
		topology.Variables = append(topology.Variables, clusterv1.ClusterVariable{Name: fmt.Sprintf("variable%d", i), Value: variable(i)})
	}
	for i := range 6 {
		topology.Workers.MachineDeployments = append(topology.Workers.MachineDeployments, clusterv1.MachineDeploymentTopology{
			Class: "default-worker", Name: fmt.Sprintf("md-%d", i), FailureDomain: "eu-north-1a", Replicas: ptr.To[int32](5),
			Metadata:  clusterv1.ObjectMeta{Labels: labels("pool", 3)},
			Variables: clusterv1.MachineDeploymentVariables{Overrides: topology.Variables[i : i+1]},
		})
	}
	return cluster
}

// newPatchesRequest is about 185 KiB: bootstrap templates with their files and commands.
func newPatchesRequest() *v1alpha1.GeneratePatchesRequest {
	type file struct {
		Path        string `json:"path"`
		Owner       string `json:"owner"`
		Permissions string `json:"permissions"`
		Content     string `json:"content"`
	}
	var files []file
	for i := range 22 {
		files = append(files, file{fmt.Sprintf("/etc/kubernetes/conf.d/%d.yaml", i), "root:root", "0640", strings.Repeat("feature: \"enabled\"\nlimit: 1024\n", 8)})
	}
	template := fmt.Appendf(nil, `{"apiVersion":"bootstrap.cluster.x-k8s.io/v1beta2","kind":"KubeadmConfigTemplate",`+
		`"metadata":{"name":"worker","namespace":"default","labels":%s},"spec":{"template":{"spec":{"files":%s,`+
		`"preKubeadmCommands":["swapoff -a && echo done >> /var/log/boot.log"]}}}}`, encode(labels("class", 8)), encode(files))

	request := &v1alpha1.GeneratePatchesRequest{}
	for i := range 12 {
		request.Variables = append(request.Variables, v1alpha1.Variable{Name: fmt.Sprintf("variable%d", i), Value: variable(i)})
	}
	for i := range templates {
		request.Items = append(request.Items, v1alpha1.GeneratePatchesRequestItem{
			UID: types.UID(fmt.Sprint(i)), Object: runtime.RawExtension{Raw: template}, Variables: request.Variables[:2],
			HolderReference: v1alpha1.HolderReference{
				APIVersion: clusterv1.GroupVersion.String(), Kind: "MachineDeployment", Namespace: metav1.NamespaceDefault,
				Name: fmt.Sprintf("md-%d", i), FieldPath: "spec.template.spec.bootstrap.configRef",
			},
		})
	}
	return request
}

// newPatchesResponse is about 20 KiB.
func newPatchesResponse() *v1alpha1.GeneratePatchesResponse {
	const operation = `{"op":"add","path":"/spec/template/spec/preKubeadmCommands/-","value":"swapoff"}`
	response := &v1alpha1.GeneratePatchesResponse{}
	response.Status = "Success"
	for i := range templates {
		response.Items = append(response.Items, v1alpha1.GeneratePatchesResponseItem{
			UID: types.UID(fmt.Sprint(i)), PatchType: v1alpha1.JSONPatchType, Patch: []byte("[" + strings.Repeat(operation+",", 8) + operation + "]"),
		})
	}
	return response
}
