package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

const (
	proxyVariable  = "httpProxy"
	labelsVariable = "workerLabels"
	proxyFile      = "/etc/systemd/system/containerd.service.d/http-proxy.conf"
	restartProxy   = "systemctl daemon-reload && systemctl restart containerd"
)

func handleTopology(srv *server.Server) error {
	return errors.Join(
		server.Handle(srv, "discover-variables", hooksv1.DiscoverVariables, discoverVariables, server.HandlerOptions{}),
		server.Handle(srv, "generate-patches", hooksv1.GeneratePatches, generatePatches, server.HandlerOptions{}),
		server.Handle(srv, "validate-topology", hooksv1.ValidateTopology, validateTopology, server.HandlerOptions{}),
	)
}

type httpProxy struct {
	URL     string   `json:"url" schema:"description: The HTTP or HTTPS URL of the proxy."`
	NoProxy []string `json:"noProxy,omitempty" schema:"description: More hosts and networks that are reached directly."`
}

func discoverVariables(_ context.Context, _ *hooksv1.DiscoverVariablesRequest, resp *hooksv1.DiscoverVariablesResponse) error {
	proxy, err := patches.SchemaFor[httpProxy]()
	if err != nil {
		return err
	}
	proxy.OpenAPIV3Schema.Description = "The proxy through which containerd pulls images."
	proxy.OpenAPIV3Schema.Example = &apiextensionsv1.JSON{Raw: []byte(`{"url":"http://proxy.example.com:3128","noProxy":["example.com"]}`)}
	labels, err := patches.SchemaFor[map[string]string]()
	if err != nil {
		return err
	}
	labels.OpenAPIV3Schema.Description = "Labels for the providers' objects of every worker."
	resp.Variables = []clusterv1.ClusterClassVariable{
		{Name: proxyVariable, Required: new(false), Schema: proxy},
		{Name: labelsVariable, Required: new(false), Schema: labels},
	}
	return nil
}

// unitSafe matches text that needs no escaping inside the quotes of a systemd unit.
var unitSafe = regexp.MustCompile(`^[\w.:/@*\[\]-]+$`)

func readProxy(variables patches.Variables) (proxy httpProxy, found bool, err error) {
	if proxy, found, err = patches.Get[httpProxy](variables, proxyVariable); !found {
		return proxy, false, err
	}
	// The URL may hold a password, so the error does not include it.
	if u, err := url.Parse(proxy.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || !unitSafe.MatchString(proxy.URL) {
		return proxy, false, fmt.Errorf("%s.url must be a URL such as http://proxy.example.com:3128", proxyVariable)
	}
	for _, host := range proxy.NoProxy {
		if !unitSafe.MatchString(host) {
			return proxy, false, fmt.Errorf("%s.noProxy has %q, which is not a host or a network", proxyVariable, host)
		}
	}
	return proxy, true, nil
}

func validateTopology(_ context.Context, req *hooksv1.ValidateTopologyRequest, _ *hooksv1.ValidateTopologyResponse) error {
	for _, item := range req.Items {
		variables, err := patches.MergeVariables(req.Variables, item.Variables)
		if err == nil {
			_, _, err = readProxy(variables)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// kubeadmConfig has only the fields that the patch needs. The others are kept.
type kubeadmConfig struct {
	Files              []file   `json:"files,omitempty"`
	PreKubeadmCommands []string `json:"preKubeadmCommands,omitempty"`
}

type file struct {
	Path    string `json:"path"`
	Content string `json:"content,omitempty"`
}

type controlPlane struct {
	KubeadmConfigSpec kubeadmConfig `json:"kubeadmConfigSpec"`
}

type template[Spec kubeadmConfig | controlPlane] struct {
	Spec struct {
		Template struct {
			Spec Spec `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

func generatePatches(ctx context.Context, req *hooksv1.GeneratePatchesRequest, resp *hooksv1.GeneratePatchesResponse) error {
	everyClass := []string{"*"}
	visitors := []patches.Visitor{
		patches.ForAnyKind(addWorkerLabels).Select(patches.Selector{MachineDeploymentClasses: everyClass, MachinePoolClasses: everyClass}),
	}
	for _, version := range []string{"v1beta1", "v1beta2"} { // The patched fields are the same in both versions.
		visitors = append(visitors,
			patches.For(schema.FromAPIVersionAndKind("bootstrap.cluster.x-k8s.io/"+version, "KubeadmConfigTemplate"),
				func(_ context.Context, t *template[kubeadmConfig], item patches.Item) error {
					return t.Spec.Template.Spec.useProxy(item)
				}),
			patches.For(schema.FromAPIVersionAndKind("controlplane.cluster.x-k8s.io/"+version, "KubeadmControlPlaneTemplate"),
				func(_ context.Context, t *template[controlPlane], item patches.Item) error {
					return t.Spec.Template.Spec.KubeadmConfigSpec.useProxy(item)
				}),
		)
	}
	return patches.Generate(ctx, req, resp, visitors...)
}

// anyTemplate has the fields that the templates of all providers share.
type anyTemplate struct {
	Spec struct {
		Template struct {
			Metadata clusterv1.ObjectMeta `json:"metadata,omitzero"`
		} `json:"template"`
	} `json:"spec"`
}

// addWorkerLabels leaves a label as it is if the template has it already.
func addWorkerLabels(_ context.Context, t *anyTemplate, item patches.Item) error {
	labels, found, err := patches.Get[map[string]string](item.Variables, labelsVariable)
	if found {
		maps.Copy(labels, t.Spec.Template.Metadata.Labels)
		t.Spec.Template.Metadata.Labels = labels
	}
	return err
}

func (c *kubeadmConfig) useProxy(item patches.Item) error {
	proxy, found, err := readProxy(item.Variables)
	if !found {
		return err
	}
	if slices.ContainsFunc(c.Files, func(f file) bool { return f.Path == proxyFile }) {
		return fmt.Errorf("it already writes %s: remove that file, or the variable %s", proxyFile, proxyVariable)
	}
	network := item.Builtins.Cluster.Network
	direct := slices.Concat([]string{"localhost", "127.0.0.1", ".svc"}, network.Pods, network.Services, proxy.NoProxy)
	c.Files = append(c.Files, file{Path: proxyFile, Content: fmt.Sprintf(
		"[Service]\nEnvironment=\"HTTP_PROXY=%s\"\nEnvironment=\"HTTPS_PROXY=%[1]s\"\nEnvironment=\"NO_PROXY=%s\"\n", proxy.URL, strings.Join(direct, ","))})
	c.PreKubeadmCommands = slices.Insert(c.PreKubeadmCommands, 0, restartProxy)
	return nil
}
