package bench

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	upstreamhooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	upstreamv1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	upstreamclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/cluster-api/runtime-sdk-peer/upstream"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

var ratiosFile = flag.String("ratios", "", "the file to write upstream's cost divided by ours to, as JSON")

func BenchmarkCalls(b *testing.B) {
	if caFile := os.Getenv(serveVariable); caFile != "" {
		serve(b, caFile)
		return
	}
	s := &stage{B: b, servers: startServers(b), namespaces: cachedNamespaces(b)}
	r := &report{ratios: map[string]float64{}}

	single := measure(b, "single", s.lifecycle("fast", 1))
	r.add("single_latency", 1.4, single)
	r.add("single_cpu", 1.6, single)
	r.add("single_allocs", 2, single)
	fanout := measure(b, "fanout", s.lifecycle("fast", 10))
	r.add("fanout_latency", 2.5, fanout)
	r.add("fanout_cpu", 3, fanout)
	r.add("fanout_5ms_latency", 8, measure(b, "fanout_5ms", s.lifecycle("slow", 10)))
	r.add("patches_cpu", 3, measure(b, "patches", s.patches(s.upstream, s.upstream)))
	r.add("patches_latency", 2.5, measure(b, "pairs", s.patches(s.ours, s.bare)))
	r.add("lookup_selectors", 50, measure(b, "lookup", s.lookup()))

	kib := func(data []byte) float64 { return float64(len(data)) / 1024 }
	fmt.Printf("\n%s\nThe Cluster is %.1f KiB. GeneratePatches is %.0f KiB in and %.0f KiB out.\n\n",
		r, kib(encode(newCluster())), kib(encode(newPatchesRequest())), kib(encode(newPatchesResponse())))
	if *ratiosFile != "" {
		NewWithT(b).Expect(os.WriteFile(*ratiosFile, append(encode(r.ratios), '\n'), 0o600)).To(Succeed())
	}
}

// cachedNamespaces reads as a manager's client does: from an informer on a real API server.
func cachedNamespaces(b *testing.B) ctrlclient.Client {
	b.Helper()
	g := NewWithT(b)
	config := kit.StartEnv(b).Config
	informers, err := cache.New(config, cache.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	go func() { _ = informers.Start(b.Context()) }() // it fails only when started twice
	g.Expect(informers.WaitForCacheSync(b.Context())).To(BeTrue())
	client, err := ctrlclient.New(config, ctrlclient.Options{Scheme: kit.Scheme(), Cache: &ctrlclient.CacheOptions{Reader: informers}})
	g.Expect(err).NotTo(HaveOccurred())
	return client
}

type stage struct {
	*testing.B
	servers
	namespaces ctrlclient.Client
}

func handler(name, hook string) runtimeregistry.Handler {
	return runtimeregistry.Handler{Name: name, Hook: runtimecatalog.GroupVersionHook{Group: hooks.Group, Version: "v1alpha1", Hook: hook}}
}

// clients registers the same extensions with both. Upstream's client always calls upstream's server.
func (s *stage) clients(ourURL string, count int, selector func(i int) *metav1.LabelSelector, handlers ...runtimeregistry.Handler) (upstreamclient.Client, *runtimeclient.Client) {
	g := NewWithT(s)
	theirs, ours := upstream.NewClient(s, s.namespaces), kit.NewClient(s, s.namespaces)
	for i := range count {
		config := upstream.Config("ext"+strconv.Itoa(i), s.upstream, s.ca)
		config.Spec.NamespaceSelector = selector(i)
		for _, h := range handlers {
			config.Status.Handlers = append(config.Status.Handlers, upstreamv1.ExtensionHandler{
				Name: h.Name + "." + config.Name, TimeoutSeconds: 10, FailurePolicy: upstreamv1.FailurePolicyFail,
				RequestHook: upstreamv1.GroupVersionHook{APIVersion: h.Hook.GroupVersion().String(), Hook: h.Hook.Hook},
			})
		}
		g.Expect(theirs.Register(config)).To(Succeed())
		g.Expect(ours.Registry().Set(runtimeregistry.Extension{
			Name: config.Name, URL: ourURL, CABundle: s.ca, NamespaceSelector: selector(i), Handlers: handlers,
		})).To(Succeed())
	}
	return theirs, ours
}

func everyNamespace(int) *metav1.LabelSelector { return &metav1.LabelSelector{} }

// post is the floor: count POSTs of ready bytes at once, on kept-alive connections.
func (s *stage) post(url string, h runtimeregistry.Handler, body []byte, count int) contender {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.ca)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: count, WriteBufferSize: 16 << 10}}
	s.Cleanup(client.CloseIdleConnections)
	url += "/" + strings.ToLower(h.Hook.String()) + "/" + h.Name
	once := func() error {
		resp, err := client.Post(url, "application/json", bytes.NewReader(body))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return errors.New(resp.Status)
		}
		_, err = io.Copy(io.Discard, resp.Body)
		return err
	}
	errs := make([]error, count)
	return func() error {
		var others sync.WaitGroup
		for i := 1; i < count; i++ {
			others.Go(func() { errs[i] = once() })
		}
		errs[0] = once()
		others.Wait()
		return errors.Join(errs...)
	}
}

func (s *stage) lifecycle(name string, extensions int) contenders {
	h, cluster := handler(name, "BeforeClusterCreate"), newCluster()
	theirs, ours := s.clients(s.upstream, extensions, everyNamespace, h)
	g := NewWithT(s)
	g.Expect(theirs.GetAllExtensions(s.Context(), upstreamhooks.BeforeClusterCreate, cluster)).To(HaveLen(extensions))
	g.Expect(ours.GetAllExtensions(s.Context(), v1alpha1.BeforeClusterCreate, cluster)).To(HaveLen(extensions))
	request, upstreamRequest := &v1alpha1.BeforeClusterCreateRequest{Cluster: *cluster}, &upstreamhooks.BeforeClusterCreateRequest{Cluster: *cluster}
	return contenders{
		upstream: func() error {
			return theirs.CallAllExtensions(s.Context(), upstreamhooks.BeforeClusterCreate, cluster, upstreamRequest, &upstreamhooks.BeforeClusterCreateResponse{})
		},
		ours: func() error {
			return ours.CallAllExtensions(s.Context(), v1alpha1.BeforeClusterCreate, cluster, request, &v1alpha1.BeforeClusterCreateResponse{})
		},
		floor: s.post(s.upstream, h, encode(request), extensions),
	}
}

func (s *stage) patches(ourURL, floorURL string) contenders {
	h, cluster, request := handler("patches", "GeneratePatches"), newCluster(), newPatchesRequest()
	upstreamRequest := recast[upstreamhooks.GeneratePatchesRequest](request)
	theirs, ours := s.clients(ourURL, 1, everyNamespace, h)
	return contenders{
		upstream: func() error {
			response := &upstreamhooks.GeneratePatchesResponse{}
			err := theirs.CallExtension(s.Context(), upstreamhooks.GeneratePatches, cluster, "patches.ext0", upstreamRequest, response)
			return counted(response.Items, templates, err)
		},
		ours: func() error {
			response := &v1alpha1.GeneratePatchesResponse{}
			err := ours.CallExtension(s.Context(), v1alpha1.GeneratePatches, cluster, "patches.ext0", request, response)
			return counted(response.Items, templates, err)
		},
		floor: s.post(floorURL, h, encode(request), 1),
	}
}

// lookup has 1,000 extensions with a handler for each of ten hooks, and a namespace of their own.
func (s *stage) lookup() contenders {
	var handlers []runtimeregistry.Handler
	for _, hook := range []string{
		"BeforeClusterCreate", "AfterControlPlaneInitialized", "BeforeClusterUpgrade", "BeforeControlPlaneUpgrade", "AfterControlPlaneUpgrade",
		"BeforeWorkersUpgrade", "AfterWorkersUpgrade", "AfterClusterUpgrade", "BeforeClusterDelete", "GeneratePatches",
	} {
		handlers = append(handlers, handler(strings.ToLower(hook), hook))
	}
	cluster := newCluster()
	theirs, ours := s.clients(s.upstream, 1000, func(i int) *metav1.LabelSelector {
		namespace := "tenant-" + strconv.Itoa(i)
		if i == 500 {
			namespace = cluster.Namespace
		}
		return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}}
	}, handlers...)
	return contenders{
		upstream: func() error {
			names, err := theirs.GetAllExtensions(s.Context(), upstreamhooks.BeforeClusterCreate, cluster)
			return counted(names, 1, err)
		},
		ours: func() error {
			names, err := ours.GetAllExtensions(s.Context(), v1alpha1.BeforeClusterCreate, cluster)
			return counted(names, 1, err)
		},
	}
}

func counted[T any](items []T, want int, err error) error {
	if err == nil && len(items) != want {
		return fmt.Errorf("got %d items, not %d", len(items), want)
	}
	return err
}
