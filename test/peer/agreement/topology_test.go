package agreement

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/component-base/featuregate"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	upstreamclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/cluster-api/exp/topology/desiredstate"
	"sigs.k8s.io/cluster-api/exp/topology/scope"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"
)

func init() {
	utilruntime.Must(feature.Gates.(featuregate.MutableFeatureGate).SetFromMap(map[string]bool{string(feature.RuntimeSDK): true}))
}

// topologyWith returns the files of a Cluster whose control plane's topology has some fields.
func topologyWith(t *testing.T, controlPlane string) string {
	data, err := os.ReadFile("testdata/topology.yaml")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return strings.Replace(string(data), "controlPlane: {}", "controlPlane: {"+controlPlane+"}", 1)
}

// desiredByUpstream returns the JSON of the objects that upstream's topology controller wants, if the ClusterClass has
// one patch, which calls handler. It has no patch if handler is empty.
func desiredByUpstream(t *testing.T, files string, client upstreamclient.Client, handler string) (string, error) {
	g, documents := NewWithT(t), strings.Split(files, "\n---\n")
	cluster, class, template, crd := &clusterv1.Cluster{}, &clusterv1.ClusterClass{}, &unstructured.Unstructured{}, &apiextensionsv1.CustomResourceDefinition{}
	for i, object := range []runtime.Object{cluster, class, template, crd} {
		g.Expect(yaml.Unmarshal([]byte(documents[i]), object)).To(Succeed())
	}
	if handler != "" {
		class.Spec.Patches = []clusterv1.ClusterClassPatch{{Name: "patch", External: &clusterv1.ExternalPatchDefinition{GeneratePatchesExtension: handler}}}
	}
	s := scope.New(cluster)
	s.Current.ControlPlane = &scope.ControlPlaneState{}
	s.Blueprint = &scope.ClusterBlueprint{
		Topology: cluster.Spec.Topology, ClusterClass: class, InfrastructureClusterTemplate: template.DeepCopy(),
		ControlPlane: &scope.ControlPlaneBlueprint{Template: template.DeepCopy(), InfrastructureMachineTemplate: template.DeepCopy()},
		MachineDeployments: map[string]*scope.MachineDeploymentBlueprint{
			"deployment": {BootstrapTemplate: template.DeepCopy(), InfrastructureMachineTemplate: template.DeepCopy()},
		},
		MachinePools: map[string]*scope.MachinePoolBlueprint{"pool": {BootstrapTemplate: template.DeepCopy(), InfrastructureMachinePoolTemplate: template.DeepCopy()}},
	}
	scheme := runtime.NewScheme()
	g.Expect(errors.Join(apiextensionsv1.AddToScheme(scheme), clusterv1.AddToScheme(scheme))).To(Succeed())
	generator, err := desiredstate.NewGenerator(fake.NewClientBuilder().WithScheme(scheme).WithObjects(crd).Build(), clustercache.NewFakeEmptyClusterCache(), client,
		cache.New[cache.HookEntry](t.Context(), time.Minute), cache.New[desiredstate.GenerateUpgradePlanCacheEntry](t.Context(), time.Minute))
	g.Expect(err).NotTo(HaveOccurred())
	desired, err := generator.Generate(t.Context(), s)
	if err != nil {
		return "", err
	}
	return asJSON(t, desired), nil
}
