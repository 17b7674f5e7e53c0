package main

import (
	"context"
	"errors"
	"fmt"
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
	proxyVariable = "httpProxy"
	proxyFile     = "/etc/systemd/system/containerd.service.d/http-proxy.conf"
	restartProxy  = "systemctl daemon-reload && systemctl restart containerd"
)

func handleTopology(srv *server.Server) error {
	return errors.Join(
		server.Handle(srv, "discover-variables", hooksv1.DiscoverVariables, discoverVariables, server.HandlerOptions{}),
		server.Handle(srv, "generate-patches", hooksv1.GeneratePatches, generatePatches, server.HandlerOptions{}),
		server.Handle(srv, "validate-topology", hooksv1.ValidateTopology, validateTopology, server.HandlerOptions{}),
	)
}

type httpProxy struct {
	URL     string   `json:"url"`
	NoProxy []string `json:"noProxy"`
}

func discoverVariables(_ context.Context, _ *hooksv1.DiscoverVariablesRequest, resp *hooksv1.DiscoverVariablesResponse) error {
	resp.Variables = []clusterv1.ClusterClassVariable{{
		Name:     proxyVariable,
		Required: new(false),
		Schema: clusterv1.VariableSchema{OpenAPIV3Schema: clusterv1.JSONSchemaProps{
			Type:        "object",
			Description: "The proxy through which containerd pulls images.",
			Required:    []string{"url"},
			Properties: map[string]clusterv1.JSONSchemaProps{
				"url":     {Type: "string"},
				"noProxy": {Type: "array", Items: &clusterv1.JSONSchemaProps{Type: "string"}},
			},
			Example: &apiextensionsv1.JSON{Raw: []byte(`{"url":"http://proxy.example.com:3128","noProxy":["example.com"]}`)},
		}},
	}}
	return nil
}

// unitSafe text means the same inside the quotes of a systemd unit.
var unitSafe = regexp.MustCompile(`^[\w.:/@*\[\]-]+$`)

func readProxy(variables patches.Variables) (proxy httpProxy, found bool, err error) {
	if proxy, found, err = patches.Get[httpProxy](variables, proxyVariable); !found {
		return proxy, false, err
	}
	// The URL may hold a password, so it is not quoted.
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
	var visitors []patches.Visitor
	for _, version := range []string{"v1beta1", "v1beta2"} { // these fields are the same in both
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
