package deploy

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testhooks"
	testhooksv1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

// triggerEveryMetric causes each state that an alert or a panel shows, and scrapes the manager.
func (c *cluster) triggerEveryMetric(t *testing.T) {
	t.Helper()
	g := NewWithT(t)
	faulty, err := server.New(server.Options{Catalog: testhooks.Catalog()})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(server.Handle(faulty, "down", hooksv1.BeforeClusterCreate, pass, server.HandlerOptions{FailurePolicy: hooks.FailurePolicyIgnore})).To(Succeed())
	g.Expect(server.Handle(faulty, "required", hooksv1.BeforeClusterCreate, pass, server.HandlerOptions{FailurePolicy: hooks.FailurePolicyFail})).To(Succeed())
	g.Expect(server.Handle(faulty, "old", testhooksv1.BeforeBackup, pass, server.HandlerOptions{})).To(Succeed())
	const host = "faulty.example.com"
	c.resolveToNode(host)
	leaf := testpki.Leaf(t, host)
	endpoint := testpki.Serve(t, leaf, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/down") || strings.HasSuffix(r.URL.Path, "/required") {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		faulty.ServeHTTP(w, r)
	}))
	onNode, err := forward(nodeIP+":0", func() []string { return []string{endpoint.Listener.Addr().String()} })
	g.Expect(err).NotTo(HaveOccurred())
	defer onNode.Close()
	c.holdAtCreate(t, "measured")
	c.apply(t, fmt.Sprintf(`apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata: {name: faulty, labels: {test: faulty}}
spec: {clientConfig: {url: %q, caBundle: %s}}`, "https://"+strings.Replace(onNode.Addr().String(), nodeIP, host, 1), base64.StdEncoding.EncodeToString(leaf.CA)))

	scrape, deprecations := c.scraper(t), c.followWithDeprecatedHook(t)
	expectQueriedSeries(t, func() (string, error) {
		// An edit causes a call to each handler. Backoff refuses only the required one, as Ignore lets a changed request through.
		for range 3 {
			c.kubectl(t, "", "annotate", "--namespace", workloads, "cluster/measured", "--overwrite", "example.com/edit="+rand.Text())
		}
		exposition, err := scrape()
		return exposition + deprecations(), err
	})
	c.kubectl(t, "", "delete", "extensionconfig", "faulty")
}

func pass[Request, Response any](context.Context, Request, Response) error { return nil }

// followWithDeprecatedHook returns the metric for deprecated handlers from a second discovery controller.
// The manager cannot export that series, because its catalog has no deprecated hook.
func (c *cluster) followWithDeprecatedHook(t *testing.T) func() string {
	t.Helper()
	g := NewWithT(t)
	metrics, file := prometheus.NewRegistry(), filepath.Join(t.TempDir(), "metrics")
	follower, err := manager.New(c.Config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(discovery.SetupWithManager(t.Context(), follower, discovery.Options{
		Client: runtimeclient.New(runtimeclient.Options{Catalog: testhooks.Catalog(), Registerer: metrics}),
		Mode:   discovery.Follow, Selector: labels.SelectorFromSet(labels.Set{"test": "faulty"}), Registerer: metrics,
	})).To(Succeed())
	stopped := make(chan error)
	go func() { stopped <- follower.Start(t.Context()) }()
	t.Cleanup(func() { g.Expect(<-stopped).To(Succeed()) })
	return func() string {
		g.Expect(prometheus.WriteToTextfile(file, metrics)).To(Succeed())
		return regexp.MustCompile(`(?m)^capi_runtime_sdk_deprecated_handlers.*`).FindString(readFile(t, file))
	}
}

var (
	metricName = regexp.MustCompile(`capi_runtime_sdk_\w+`)
	grouping   = regexp.MustCompile(`by \(([^)]*)\)`)
)

// expectQueriedSeries checks that a scrape has each metric of the alerts and the dashboard, with the labels they group by.
func expectQueriedSeries(t *testing.T, scrape func() (string, error)) {
	t.Helper()
	queries := dashboardQueries(t)
	for _, rule := range alerts(t).Groups[0].Rules {
		if query := rule.Expr.StrVal; !strings.Contains(query, "up{") { // Prometheus itself writes up
			queries = append(queries, query)
		}
	}
	g := NewWithT(t)
	g.Eventually(func(g Gomega) {
		exposition, err := scrape()
		g.Expect(err).NotTo(HaveOccurred())
		for _, query := range queries {
			g.Expect(query).To(MatchRegexp(metricName.String()))
			for _, name := range metricName.FindAllString(query, -1) {
				series := regexp.MustCompile(`(?m)^` + name + `[{ ].*`).FindString(exposition)
				g.Expect(series).NotTo(BeEmpty(), "%s is not exported", name)
				for _, by := range grouping.FindAllStringSubmatch(query, -1) {
					for label := range strings.SplitSeq(by[1], ", ") {
						g.Expect(series).To(MatchRegexp(`[{,]%s="`, label))
					}
				}
			}
		}
	}).Should(Succeed())
}

// scraper applies config/monitoring, and returns a function that does what its ServiceMonitor tells Prometheus to.
func (c *cluster) scraper(t *testing.T) func() (string, error) {
	t.Helper()
	g := NewWithT(t)
	manifest := readFile(t, released(t, "runtime-sdk-monitoring.yaml"))
	for _, object := range decodeAll(t, manifest) {
		if object.GroupVersionKind().Group != monitoringv1.SchemeGroupVersion.Group {
			g.Expect(c.Client.Create(t.Context(), object)).To(Succeed())
		}
	}
	monitor := find[monitoringv1.ServiceMonitor](t, manifest, "ServiceMonitor")
	selector, err := metav1.LabelSelectorAsSelector(&monitor.Spec.Selector)
	g.Expect(err).NotTo(HaveOccurred())
	services := &corev1.ServiceList{}
	g.Expect(c.Client.List(t.Context(), services, client.InNamespace(monitor.Namespace), client.MatchingLabelsSelector{Selector: selector})).To(Succeed())
	g.Expect(services.Items).To(HaveLen(1))
	service, endpoint := services.Items[0], monitor.Spec.Endpoints[0]
	g.Expect(service.Labels[monitor.Spec.JobLabel]).To(Equal("runtime-sdk"), "the job that RuntimeSDKManagerDown names")
	g.Expect(service.Spec.Ports).To(ConsistOf(HaveField("Name", endpoint.Port)))

	secret, credentials := &corev1.Secret{}, endpoint.Authorization.Credentials
	g.Eventually(func() ([]byte, error) {
		err := c.Client.Get(t.Context(), client.ObjectKey{Namespace: monitor.Namespace, Name: credentials.Name}, secret)
		return secret.Data[credentials.Key], err
	}).ShouldNot(BeEmpty())

	scrape := func(token string) (string, error) {
		var all strings.Builder
		for _, address := range c.endpoints(fmt.Sprintf("%s:%d", service.Spec.ClusterIP, service.Spec.Ports[0].Port)) {
			if err := readMetrics(&all, fmt.Sprintf("%s://%s/metrics", *endpoint.Scheme, address), token); err != nil {
				return "", err
			}
		}
		return all.String(), nil
	}
	_, err = scrape("")
	g.Expect(err).To(MatchError(ContainSubstring("401")))
	return func() (string, error) { return scrape(string(secret.Data[credentials.Key])) }
}

func readMetrics(into io.Writer, url, token string) error {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := trustingClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	_, err = io.Copy(into, response.Body)
	return err
}
