package main

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	v1 "example.com/node-maintenance/hooks/v1"
	"example.com/node-maintenance/hooks/v1alpha1"
	"example.com/node-maintenance/hooks/v1beta1"
	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

const patience = 2 * time.Minute

func TestOneCallReachesThreeVersions(t *testing.T) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(patience)
	g.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	env, cluster := startAPIServer(t)

	alpha := extension(t, cluster, "alpha", v1alpha1.AddToCatalog, v1alpha1.BeforeCordon, func(req *v1alpha1.BeforeCordonRequest) string { return req.Node })
	beta := extension(t, cluster, "beta", v1beta1.AddToCatalog, v1beta1.BeforeCordon, func(req *v1beta1.BeforeCordonRequest) string { return req.NodeName })
	ga := extension(t, cluster, "ga", v1.AddToCatalog, v1.BeforeCordon, func(req *v1.BeforeCordonRequest) string {
		return fmt.Sprintf("%s with %s", req.NodeName, req.Taints[0].Key)
	})
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "worker", Annotations: map[string]string{requestedAnnotation: "true"}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}},
	}
	g.Expect(cluster.Create(t.Context(), node)).To(Succeed())

	stopped := make(chan error, 1)
	go func() { stopped <- run(t.Context(), env.Config, discovery.Own) }()
	t.Cleanup(func() { g.Expect(<-stopped).To(Succeed()) })

	current := func() (*corev1.Node, error) {
		live := &corev1.Node{}
		return live, cluster.Get(t.Context(), client.ObjectKeyFromObject(node), live)
	}
	waitsFor := func(who string) OmegaMatcher {
		return And(HaveField("Annotations", HaveKeyWithValue(waitingAnnotation, who)), HaveField("Spec.Unschedulable", false))
	}
	g.Eventually(current).Should(waitsFor("gate.alpha: saw worker; gate.beta: saw worker; gate.ga: saw worker with gpu"))

	for name, want := range map[string]metav1.ConditionStatus{"alpha": metav1.ConditionTrue, "beta": metav1.ConditionFalse, "ga": metav1.ConditionFalse} {
		g.Eventually(func() (*metav1.Condition, error) {
			config := &runtimev1.ExtensionConfig{}
			err := cluster.Get(t.Context(), client.ObjectKey{Name: name}, config)
			return meta.FindStatusCondition(config.Status.Conditions, runtimev1.HooksDeprecatedCondition), err
		}).Should(HaveField("Status", want), name)
	}

	beta.Store(true)
	ga.Store(true)
	g.Eventually(current).Should(waitsFor("gate.alpha: saw worker"), "the oldest version still holds the gate")
	alpha.Store(true)
	g.Eventually(current).Should(HaveField("Spec.Unschedulable", true))
}

// extension registers a server that knows one version only. It blocks, and says what it saw, until agrees is set.
func extension[Req hooks.Request, Resp hooks.RetryResponse](t *testing.T, cluster client.Client, name string,
	addToCatalog func(*runtimecatalog.Catalog) error, hook func(Req, Resp), describe func(Req) string,
) (agrees *atomic.Bool) {
	t.Helper()
	g := NewWithT(t)
	catalog := runtimecatalog.New()
	g.Expect(addToCatalog(catalog)).To(Succeed())
	srv, err := server.New(server.Options{Catalog: catalog})
	g.Expect(err).NotTo(HaveOccurred())
	agrees = &atomic.Bool{}
	g.Expect(server.Handle(srv, "gate", hook, func(_ context.Context, req Req, resp Resp) error {
		if answer := resp.GetCommonRetryResponse(); !agrees.Load() {
			answer.RetryAfterSeconds, answer.Message = 1, "saw "+describe(req)
		}
		return nil
	}, server.HandlerOptions{})).To(Succeed())

	listening := httptest.NewTLSServer(srv)
	t.Cleanup(listening.Close)
	config := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: name}}
	config.Spec.ClientConfig.URL = listening.URL
	config.Spec.ClientConfig.CABundle = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listening.Certificate().Raw})
	g.Expect(cluster.Create(t.Context(), config)).To(Succeed())
	return agrees
}

// startAPIServer takes etcd and kube-apiserver from KUBEBUILDER_ASSETS.
func startAPIServer(t *testing.T) (*envtest.Environment, client.Client) {
	t.Helper()
	g := NewWithT(t)
	ctrl.SetLogger(logr.Discard())
	env := &envtest.Environment{
		UseExistingCluster:       new(false),
		CRDInstallOptions:        envtest.CRDInstallOptions{Paths: []string{"../../config/crd/bases"}, MaxTime: patience},
		ErrorIfCRDPathMissing:    true,
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	config, err := env.Start()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(env.Stop()).To(Succeed()) })

	scheme := runtime.NewScheme()
	g.Expect(corev1.AddToScheme(scheme)).To(Succeed())
	g.Expect(runtimev1.AddToScheme(scheme)).To(Succeed())
	cluster, err := client.New(config, client.Options{Scheme: scheme})
	g.Expect(err).NotTo(HaveOccurred())
	return env, cluster
}
