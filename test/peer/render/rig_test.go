package render

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

type (
	object = unstructured.Unstructured
	// tree is a decoded JSON object.
	tree = map[string]any
)

// watchFilter is on Clusters, ClusterClasses and ExtensionConfigs. MachineDeployments lack it, so they create no Machines.
const watchFilter = "render"

// providerKinds each have a template kind too.
var providerKinds = map[string][]string{
	"infrastructure.cluster.x-k8s.io": {"DevCluster", "DevMachine", "DevMachinePool"},
	"controlplane.cluster.x-k8s.io":   {"KubeadmControlPlane", "OtherControlPlane"},
	"bootstrap.cluster.x-k8s.io":      {"KubeadmConfig"},
}

// rig is an API server with upstream's core manager, and no provider.
type rig struct {
	*kit.Env
	binary    string
	extension *extension

	mu sync.Mutex
	// created has the objects of each namespace's topology, as they were first stored.
	created map[string][]*object
}

func startRig(t *testing.T) *rig {
	g, config := NewWithT(t), filepath.Join(upstream.module, "core", "config")
	r := &rig{binary: kit.Build(t, "."), created: map[string][]*object{}}
	r.Env = kit.StartEnv(t, kit.WithCRDs(append(coreCRDs(g, config), providerCRDs()...)...), func(env *envtest.Environment) {
		env.WebhookInstallOptions.Paths = []string{filepath.Join(config, "webhook", "manifests.yaml")}
		env.ControlPlane.GetAPIServer().Configure().Set("enable-priority-and-fairness", "false")
	})
	webhooks := &r.WebhookInstallOptions
	classCRD := &apiextensionsv1.CustomResourceDefinition{}
	g.Expect(r.Client.Get(t.Context(), client.ObjectKey{Name: "clusterclasses.cluster.x-k8s.io"}, classCRD)).To(Succeed())
	patch := client.MergeFrom(classCRD.DeepCopy())
	classCRD.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
		ConversionReviewVersions: []string{"v1"}, ClientConfig: &apiextensionsv1.WebhookClientConfig{
			URL: new(fmt.Sprintf("https://%s:%d/convert", webhooks.LocalServingHost, webhooks.LocalServingPort)), CABundle: webhooks.LocalServingCAData,
		},
	}}
	g.Expect(r.Client.Patch(t.Context(), classCRD, patch)).To(Succeed())

	kit.NewManager(t, kit.ManagerOptions{Upstream: true, Binary: upstream.manager, Kubeconfig: r.Kubeconfig, Webhooks: webhooks, Flags: []string{
		"--feature-gates=ClusterTopology=true,RuntimeSDK=true,MachinePool=true,MachineTaintPropagation=true", "--watch-filter", watchFilter,
		"--skip-crd-migration-phases=StorageVersionMigration", "--skip-crd-migration-phases=CleanupManagedFields", "--kube-api-qps=500", "--kube-api-burst=500",
	}}).Start(t)
	r.extension = startExtension(t, r)
	for _, kind := range createdKinds() {
		r.recordCreations(t, kind)
	}
	return r
}

// coreCRDs serve only their stored version, except that of ClusterClasses.
func coreCRDs(g Gomega, config string) []*apiextensionsv1.CustomResourceDefinition {
	files, err := filepath.Glob(filepath.Join(config, "crd", "bases", "*.yaml"))
	g.Expect(files, err).NotTo(BeEmpty())
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, file := range files {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		g.Expect(yaml.Unmarshal([]byte(read(g, file)), crd)).To(Succeed())
		crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return !v.Storage && crd.Spec.Names.Kind != clusterv1.ClusterClassKind
		})
		crds = append(crds, crd)
	}
	return crds
}

func providerCRDs() []*apiextensionsv1.CustomResourceDefinition {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for group, kinds := range providerKinds {
		for _, kind := range kinds {
			crds = append(crds, providerCRD(group, kind), providerCRD(group, kind+"Template"))
		}
	}
	return crds
}

func providerCRD(group, kind string) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group, Labels: map[string]string{"cluster.x-k8s.io/v1beta1": "v1beta1", "cluster.x-k8s.io/v1beta2": "v1beta2"}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
		},
	}
	// Like some real providers, this one follows the older contract at its newest version.
	if strings.HasPrefix(kind, "OtherControlPlane") {
		crd.Labels = map[string]string{"cluster.x-k8s.io/v1beta1": "v1beta2"}
	}
	for _, version := range []string{"v1beta1", "v1beta2"} {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version, Served: true, Storage: version == "v1beta2",
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
		})
	}
	return crd
}

// createdKinds are the kinds that render prints.
func createdKinds() []schema.GroupVersionKind {
	kinds := []schema.GroupVersionKind{clusterv1.GroupVersion.WithKind("MachineDeployment"), clusterv1.GroupVersion.WithKind("MachinePool")}
	for group, ofGroup := range providerKinds {
		version := schema.GroupVersion{Group: group, Version: "v1beta2"}
		for _, kind := range ofGroup {
			kinds = append(kinds, version.WithKind(kind), version.WithKind(kind+"Template"))
		}
	}
	return kinds
}

func (r *rig) recordCreations(t *testing.T, kind schema.GroupVersionKind) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	NewWithT(t).Expect(r.Client.List(t.Context(), list)).To(Succeed())
	watcher, err := r.Client.Watch(t.Context(), list, client.HasLabels{clusterv1.ClusterTopologyOwnedLabel},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	go func() {
		for event := range watcher.ResultChan() {
			if added, ok := event.Object.(*object); ok && event.Type == watch.Added {
				r.mu.Lock()
				r.created[added.GetNamespace()] = append(r.created[added.GetNamespace()], added)
				r.mu.Unlock()
			}
		}
	}()
}

func (r *rig) createdIn(namespace string) []*object {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.created[namespace])
}

func read(g Gomega, path string) string {
	data, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	return string(data)
}

func decode(g Gomega, manifests string) []*object {
	var objects []*object
	for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		o := &object{}
		err := decoder.Decode(o)
		if errors.Is(err, io.EOF) {
			return objects
		}
		g.Expect(err).NotTo(HaveOccurred())
		if o.Object != nil {
			objects = append(objects, o)
		}
	}
}
