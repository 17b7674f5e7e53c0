package lookup

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

// maxWorkloadBytes bounds all that one check reads from a workload cluster, which its owner controls.
const maxWorkloadBytes = 16 << 20

var errTooLarge = fmt.Errorf("they are larger than %d MiB: narrow the check with a selector", maxWorkloadBytes>>20)

func (o *Objects) listInWorkload(ctx context.Context, cluster policyv1.ObjectReference, query decision.Query) ([]map[string]any, error) {
	kubeconfig, err := o.Kubeconfig(ctx, cluster)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, &clientcmd.ConfigOverrides{}).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig is invalid: %w", err)
	}
	// The transport is not client-go's own, because that would keep one for every certificate that it has seen.
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig is invalid: %w", err)
	}
	transport := &http.Transport{TLSClientConfig: tlsConfig, Proxy: http.ProxyFromEnvironment}
	defer transport.CloseIdleConnections()
	authenticated, err := rest.HTTPWrappersForConfig(config, &boundedTransport{next: transport, left: maxWorkloadBytes})
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig is invalid: %w", err)
	}
	config.WarningHandler = rest.NoWarnings{}
	objects, err := listWith(ctx, config, &http.Client{
		Transport: authenticated, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, query)
	return objects, stable(ctx, err)
}

func listWith(ctx context.Context, config *rest.Config, httpClient *http.Client, query decision.Query) ([]map[string]any, error) {
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	// The discovery client's own methods take no context.
	groupVersion, served := query.Kind.GroupVersion(), &metav1.APIResourceList{}
	prefix := "/apis"
	if groupVersion.Group == "" {
		prefix = "/api"
	}
	if err := discoverer.RESTClient().Get().AbsPath(prefix, groupVersion.String()).Do(ctx).Into(served); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == query.Kind.Kind && !strings.Contains(r.Name, "/") })
	if i < 0 {
		return nil, errNotServed
	}
	lister, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return list(ctx, lister.Resource(groupVersion.WithResource(served.APIResources[i].Name)), served.APIResources[i].Namespaced, query)
}

// boundedTransport fails once its responses add up to more than a number of bytes. It serves one request at a time.
type boundedTransport struct {
	next http.RoundTripper
	left int
}

func (t *boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = boundedBody{response.Body, t}
	}
	return response, err
}

type boundedBody struct {
	io.ReadCloser
	transport *boundedTransport
}

func (b boundedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if b.transport.left -= n; b.transport.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}
