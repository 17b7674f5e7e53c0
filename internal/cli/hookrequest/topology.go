package hookrequest

import (
	"cmp"
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// The sample's providers are kubeadm and Dev, as in Cluster API's quick start.
const (
	infrastructureGroup = "infrastructure.cluster.x-k8s.io"
	bootstrapGroup      = "bootstrap.cluster.x-k8s.io"
	controlPlaneGroup   = "controlplane.cluster.x-k8s.io"

	machineFields   = `{"backend":{"docker":{"customImage":"registry.invalid/fake-node"}}}`
	dockerFields    = `{"backend":{"docker":{}}}`
	bootstrapFields = `{"joinConfiguration":{"nodeRegistration":{"criSocket":"unix:///var/run/containerd/containerd.sock"}}}`
)

// IsAboutTemplates reports whether a hook's request has the templates of a ClusterClass.
func IsAboutTemplates(hook string) bool {
	return hook == "GeneratePatches" || hook == "ValidateTopology"
}

// standInClass returns a ClusterClass without patches, which has a sample template for everything in the Cluster's topology.
func standInClass(cluster *clusterv1.Cluster) *render.Inputs {
	in := &render.Inputs{
		Cluster: cluster.DeepCopy(), Class: &clusterv1.ClusterClass{}, StandIn: true,
		Templates: map[clusterv1.ClusterClassTemplateReference]jsondiff.Value{},
	}
	add := func(group, kind, name, fields string) clusterv1.ClusterClassTemplateReference {
		reference := clusterv1.ClusterClassTemplateReference{APIVersion: group + "/v1beta2", Kind: kind, Name: name}
		in.Templates[reference], _ = jsondiff.Decode(template(group, kind, cluster.Namespace, name, fields).Raw) // it has just been encoded
		return reference
	}
	class, topology := &in.Class.Spec, &in.Cluster.Spec.Topology
	topology.Version = cmp.Or(topology.Version, SampleCluster().Spec.Topology.Version)
	class.Infrastructure.TemplateRef = add(infrastructureGroup, "DevClusterTemplate", "fake-infrastructure", dockerFields)
	class.ControlPlane.TemplateRef = add(controlPlaneGroup, "KubeadmControlPlaneTemplate", "fake-control-plane", `{"kubeadmConfigSpec":`+bootstrapFields+`}`)
	class.ControlPlane.MachineInfrastructure.TemplateRef = add(infrastructureGroup, "DevMachineTemplate", "fake-control-plane", machineFields)

	bootstrap := add(bootstrapGroup, "KubeadmConfigTemplate", "fake-worker", bootstrapFields)
	var deployment clusterv1.MachineDeploymentClass
	deployment.Bootstrap.TemplateRef, deployment.Infrastructure.TemplateRef = bootstrap, add(infrastructureGroup, "DevMachineTemplate", "fake-worker", machineFields)
	for _, workers := range topology.Workers.MachineDeployments {
		deployment.Class = workers.Class
		class.Workers.MachineDeployments = append(class.Workers.MachineDeployments, deployment)
	}
	var pool clusterv1.MachinePoolClass
	pool.Bootstrap.TemplateRef, pool.Infrastructure.TemplateRef = bootstrap, add(infrastructureGroup, "DevMachinePoolTemplate", "fake-worker", dockerFields)
	for _, workers := range topology.Workers.MachinePools {
		pool.Class = workers.Class
		class.Workers.MachinePools = append(class.Workers.MachinePools, pool)
	}
	return in
}

func sampleTemplates(hook runtimecatalog.Definition, cluster *clusterv1.Cluster) (hooks.Request, error) {
	preview, err := standInClass(cluster).Preview(render.Extension{})
	if err != nil {
		return nil, err
	}
	// With no patch and no extension, there is nothing to cancel.
	request, err := preview.Request(context.Background(), hook.Hook, "sample")
	if err != nil {
		return nil, err
	}
	return Convert(request.Request, hook)
}

// AddExamples gives a sample Cluster a value for each variable that has an example or a default, so that patches have work to do.
func AddExamples(cluster *clusterv1.Cluster, definitions []clusterv1.ClusterClassVariable) {
	for _, definition := range definitions {
		schema := definition.Schema.OpenAPIV3Schema
		if value := cmp.Or(schema.Example, schema.Default); value != nil {
			cluster.Spec.Topology.Variables = append(cluster.Spec.Topology.Variables, clusterv1.ClusterVariable{Name: definition.Name, Value: *value})
		}
	}
}
