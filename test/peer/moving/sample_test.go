package moving

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	upstreamcatalog "sigs.k8s.io/cluster-api/api/runtime/catalog"
	upstreamhooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	upstreamclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	upstreamserver "sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/cluster-api/runtime-sdk-peer/upstream"
	"sigs.k8s.io/cluster-api/test/extension/handlers/inplaceupdate"
	"sigs.k8s.io/cluster-api/test/extension/handlers/lifecycle"
	"sigs.k8s.io/cluster-api/test/extension/handlers/topologymutation"
	"sigs.k8s.io/cluster-api/test/extension/handlers/upgradeplan"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

// servers has the same handlers on our server and on upstream's.
type servers struct {
	ours   *server.Server
	theirs []upstreamserver.ExtensionHandler
}

func add[Req, Resp any](s *servers, name string, ours runtimecatalog.Hook, theirs func(*Req, *Resp), handle func(context.Context, *Req, *Resp)) error {
	s.theirs = append(s.theirs, upstreamserver.ExtensionHandler{Name: name, Hook: theirs, HandlerFunc: handle})
	return server.HandleOwnTypes(s.ours, name, ours, handle, server.HandlerOptions{})
}

// serveSample serves every handler of upstream's sample extension twice, and returns upstream's client with the extensions "ours" and "theirs".
func serveSample(t *testing.T) (*servers, upstreamclient.Client) {
	g := NewWithT(t)
	srv, err := server.New(server.Options{Catalog: kit.Catalog()})
	g.Expect(err).NotTo(HaveOccurred())
	s, api := &servers{ours: srv}, fake.NewClientBuilder().WithScheme(kit.Scheme()).Build()
	topology, gates := topologymutation.NewExtensionHandlers(), lifecycle.NewExtensionHandlers(api)
	updates, plans := inplaceupdate.NewExtensionHandlers(api), upgradeplan.NewExtensionHandlers(api)
	g.Expect(errors.Join(
		add(s, "generate-patches", v1alpha1.GeneratePatches, upstreamhooks.GeneratePatches, topology.GeneratePatches),
		add(s, "validate-topology", v1alpha1.ValidateTopology, upstreamhooks.ValidateTopology, topology.ValidateTopology),
		add(s, "discover-variables", v1alpha1.DiscoverVariables, upstreamhooks.DiscoverVariables, topology.DiscoverVariables),
		add(s, "before-cluster-create", v1alpha1.BeforeClusterCreate, upstreamhooks.BeforeClusterCreate, gates.DoBeforeClusterCreate),
		add(s, "after-control-plane-initialized", v1alpha1.AfterControlPlaneInitialized, upstreamhooks.AfterControlPlaneInitialized, gates.DoAfterControlPlaneInitialized),
		add(s, "before-cluster-upgrade", v1alpha1.BeforeClusterUpgrade, upstreamhooks.BeforeClusterUpgrade, gates.DoBeforeClusterUpgrade),
		add(s, "before-control-plane-upgrade", v1alpha1.BeforeControlPlaneUpgrade, upstreamhooks.BeforeControlPlaneUpgrade, gates.DoBeforeControlPlaneUpgrade),
		add(s, "after-control-plane-upgrade", v1alpha1.AfterControlPlaneUpgrade, upstreamhooks.AfterControlPlaneUpgrade, gates.DoAfterControlPlaneUpgrade),
		add(s, "before-workers-upgrade", v1alpha1.BeforeWorkersUpgrade, upstreamhooks.BeforeWorkersUpgrade, gates.DoBeforeWorkersUpgrade),
		add(s, "after-workers-upgrade", v1alpha1.AfterWorkersUpgrade, upstreamhooks.AfterWorkersUpgrade, gates.DoAfterWorkersUpgrade),
		add(s, "after-cluster-upgrade", v1alpha1.AfterClusterUpgrade, upstreamhooks.AfterClusterUpgrade, gates.DoAfterClusterUpgrade),
		add(s, "before-cluster-delete", v1alpha1.BeforeClusterDelete, upstreamhooks.BeforeClusterDelete, gates.DoBeforeClusterDelete),
		add(s, "can-update-machine", v1alpha1.CanUpdateMachine, upstreamhooks.CanUpdateMachine, updates.DoCanUpdateMachine),
		add(s, "can-update-machineset", v1alpha1.CanUpdateMachineSet, upstreamhooks.CanUpdateMachineSet, updates.DoCanUpdateMachineSet),
		add(s, "update-machine", v1alpha1.UpdateMachine, upstreamhooks.UpdateMachine, updates.DoUpdateMachine),
		add(s, "generate-upgrade-plan", v1alpha1.GenerateUpgradePlan, upstreamhooks.GenerateUpgradePlan, plans.DoGenerateUpgradePlan),
		add(s, "no-status", v1alpha1.BeforeClusterCreate, upstreamhooks.BeforeClusterCreate,
			func(context.Context, *upstreamhooks.BeforeClusterCreateRequest, *upstreamhooks.BeforeClusterCreateResponse) {
			}),
	)).To(Succeed())

	leaf, client := kit.NewLeaf(t), upstream.NewClient(t, nil)
	for name, url := range map[string]string{"ours": kit.ServeHTTPS(t, leaf, srv).URL, "theirs": upstream.Serve(t, leaf, s.theirs...)} {
		g.Expect(upstream.Register(t, client, upstream.Config(name, url, leaf.CA))).To(HaveLen(len(s.theirs)))
	}
	return s, client
}

// request has the fields of every hook's request. Each hook reads its own.
const request = `
cluster: {metadata: {name: one, namespace: default}}
fromKubernetesVersion: v1.31.0
fromControlPlaneKubernetesVersion: v1.31.0
toKubernetesVersion: v1.33.0
kubernetesVersion: v1.33.0
variables: [{name: imageRepository, value: registry.example.com}]
items:
- uid: a
  object: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevClusterTemplate, spec: {template: {spec: {backend: {docker: {}}}}}}
current:
  machine: {spec: {version: v1.31.0}}
  machineSet: {spec: {template: {spec: {version: v1.31.0}}}}
  <<: &objects
    bootstrapConfig: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfig}
    bootstrapConfigTemplate: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate}
    infrastructureMachine: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachine}
    infrastructureMachineTemplate: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate}
desired:
  machine: {spec: {version: v1.33.0}}
  machineSet: {spec: {template: {spec: {version: v1.33.0}}}}
  <<: *objects
`

func call(t *testing.T, client upstreamclient.Client, handler upstreamserver.ExtensionHandler, extension string, settings map[string]string) (upstreamhooks.ResponseObject, error) {
	g, catalog := NewWithT(t), upstream.Catalog()
	hook, err := catalog.GroupVersionHook(handler.Hook)
	g.Expect(err).NotTo(HaveOccurred())
	req, requestErr := catalog.NewRequest(hook)
	resp, responseErr := catalog.NewResponse(hook)
	g.Expect(errors.Join(requestErr, responseErr, yaml.Unmarshal([]byte(request), req))).To(Succeed())
	req.(upstreamhooks.RequestObject).SetSettings(settings)
	cluster := &clusterv1.Cluster{}
	cluster.Namespace = "default"
	response := resp.(upstreamhooks.ResponseObject)
	return response, client.CallExtension(t.Context(), handler.Hook, cluster, handler.Name+"."+extension, req.(upstreamhooks.RequestObject), response)
}

var patchField = regexp.MustCompile(`"patch":"[^"]*"`)

// sortedJSON returns a response with the operations of each patch in order, because the sample lists them in any order.
func sortedJSON(t *testing.T, response upstreamhooks.ResponseObject) string {
	g := NewWithT(t)
	data, err := json.Marshal(response)
	g.Expect(err).NotTo(HaveOccurred())
	return patchField.ReplaceAllStringFunc(string(data), func(field string) string {
		patch, err := base64.StdEncoding.DecodeString(strings.Split(field, `"`)[3])
		var operations []json.RawMessage
		g.Expect(errors.Join(err, json.Unmarshal(patch, &operations))).To(Succeed())
		slices.SortFunc(operations, slices.Compare)
		patch, _ = json.Marshal(operations)
		return `"patch":` + string(patch)
	})
}

func TestUpstreamsSampleAnswersTheSameOnOurServer(t *testing.T) {
	s, client := serveSample(t)
	settings := map[string]string{"extensionConfigName": "sample", "defaultAllHandlersToBlocking": "true"}
	// These show that the handlers did their work, so that equal responses prove something.
	work := map[string]OmegaMatcher{
		"GeneratePatches":     HaveField("Items", ConsistOf(HaveField("Patch", ContainSubstring("registry.example.com")))),
		"DiscoverVariables":   HaveField("Variables", ContainElement(HaveField("Name", "imageRepository"))),
		"BeforeClusterCreate": HaveField("RetryAfterSeconds", BeEquivalentTo(5)),
		"CanUpdateMachine":    HaveField("MachinePatch.Patch", ContainSubstring("v1.33.0")),
		"CanUpdateMachineSet": HaveField("MachineSetPatch.Patch", ContainSubstring("v1.33.0")),
		"GenerateUpgradePlan": HaveField("ControlPlaneUpgrades", HaveLen(2)),
	}
	for _, handler := range s.theirs[:len(s.theirs)-1] {
		t.Run(handler.Name, func(t *testing.T) {
			g := NewWithT(t)
			theirs, theirErr := call(t, client, handler, "theirs", settings)
			ours, ourErr := call(t, client, handler, "ours", settings)
			g.Expect(errors.Join(theirErr, ourErr)).To(Succeed())
			if matcher, ok := work[upstreamcatalog.HookName(handler.Hook)]; ok {
				g.Expect(ours).To(matcher)
			}
			g.Expect(sortedJSON(t, ours)).To(MatchJSON(sortedJSON(t, theirs)))
		})
	}
}

func TestAFailureOrAnUnsetStatusFailsTheCallOnBothServers(t *testing.T) {
	s, client := serveSample(t)
	for _, handler := range s.theirs {
		if handler.Name != "before-cluster-create" && handler.Name != "no-status" {
			continue
		}
		for _, extension := range []string{"theirs", "ours"} {
			// The sample fails without its settings.
			_, err := call(t, client, handler, extension, nil)
			NewWithT(t).Expect(err).To(MatchError(MatchRegexp("got (failure response|unknown response status)")), handler.Name+"."+extension)
		}
	}
}
