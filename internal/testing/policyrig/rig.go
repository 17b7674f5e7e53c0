// Package policyrig installs config/policy into a real API server, and runs `runtime-sdk policy serve` with the rights that it grants.
package policyrig

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
	"github.com/capi-runtime/runtime-sdk/internal/testing/apiproxy"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

// Rig is a running policy extension.
type Rig struct {
	Env    *testenv.Env
	Binary string
	// Each replica reaches the API server through the proxy with the same index.
	Replicas []*harness.Manager
	Proxies  []*apiproxy.Proxy

	urls         []string
	ca           []byte
	client       *http.Client
	turn         atomic.Int64
	registration *runtimev1.ExtensionConfig

	// mu is held while a replica is killed. killedAt has the length of each replica's output at its last death.
	mu       sync.Mutex
	killedAt map[int]int
}

// Start returns once the replicas are ready. More than one elect a leader. env needs the CRD of Cluster.
func Start(t testing.TB, env *testenv.Env, binary string, replicas int) *Rig {
	t.Helper()
	leaf, roots := testpki.Leaf(t), x509.NewCertPool()
	roots.AppendCertsFromPEM(leaf.CA)
	r := &Rig{Env: env, Binary: binary, ca: leaf.CA, killedAt: map[int]int{}, client: &http.Client{
		Timeout: harness.Patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 32},
	}}
	webhooks := &envtest.WebhookInstallOptions{LocalServingHost: "127.0.0.1", LocalServingPort: testenv.FreePort(t), LocalServingCertDir: testpki.Dir(t, leaf)}
	r.install(t, webhooks)
	account := r.accountConfig(t)
	flags := []string{"--cert-dir", webhooks.LocalServingCertDir}
	if replicas > 1 {
		flags = append(flags, "--leader-elect", "--leader-election-namespace", namespace,
			"--leader-elect-lease-duration=60s", "--leader-elect-renew-deadline=50s", "--leader-elect-retry-period=500ms")
	}
	options := harness.ManagerOptions{Binary: binary, Command: []string{"policy", "serve"}, Webhooks: webhooks}
	r.Replicas = harness.StartReplicas(t, replicas, options, func(own *harness.ManagerOptions) {
		address, proxy := testenv.FreeAddress(t), apiproxy.Start(t, account)
		own.Kubeconfig, own.Flags = proxy.Kubeconfig, append(slices.Clone(flags), "--addr", address)
		r.urls, r.Proxies = append(r.urls, "https://"+address), append(r.Proxies, proxy)
	})
	return r
}

// Register creates the ExtensionConfig of config/policy for the first replica, and waits until a manager has discovered it.
func (r *Rig) Register(t testing.TB) {
	t.Helper()
	config := r.CreateExtensionConfig(t)
	gomega.NewWithT(t).Eventually(func() (bool, error) {
		err := r.Env.Client.Get(t.Context(), client.ObjectKeyFromObject(config), config)
		return meta.IsStatusConditionTrue(config.Status.Conditions, runtimev1.DiscoveredCondition), err
	}, harness.Patience).Should(gomega.BeTrue())
}

// CreateExtensionConfig is Register without the wait.
func (r *Rig) CreateExtensionConfig(t testing.TB) *runtimev1.ExtensionConfig {
	t.Helper()
	config := r.registration.DeepCopy()
	config.Annotations, config.Spec.ClientConfig = nil, runtimev1.ClientConfig{URL: r.urls[0], CABundle: r.ca}
	gomega.NewWithT(t).Expect(r.Env.Client.Create(t.Context(), config)).To(gomega.Succeed())
	return config
}

// Kill ends a replica as a crash would, and reports whether it was the leader. The leader's lease is then cleared, which saves
// waiting for it. A short lease would do that too, but a busy machine can make a leader miss it.
func (r *Rig) Kill(t testing.TB, index int) (wasLeader bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Replicas[index].Kill()
	output := r.Replicas[index].Output()
	wasLeader, r.killedAt[index] = strings.Contains(output[r.killedAt[index]:], "acquired lease"), len(output)
	if wasLeader {
		lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		if err := r.Env.Client.Patch(t.Context(), lease, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"holderIdentity":""}}`))); err != nil {
			t.Error(err)
		}
	}
	return wasLeader
}

// Answer is the response of any hook.
type Answer struct {
	hooks.CommonRetryResponse
	hooks.CommonDetails
}

// Passed is what Answer.String returns for a pass.
const Passed = "passed"

// String returns Passed, or "Reason: message".
func (a Answer) String() string {
	if a.Status == hooks.StatusSuccess && a.RetryAfterSeconds == 0 {
		return Passed
	}
	return a.Reason + ": " + a.Message
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// Call sends a request to the replicas in turn. As the kubelet would, it starts a replica that has exited.
func (r *Rig) Call(ctx context.Context, hookName string, request Request) (answer Answer, err error) {
	hook, _ := hookcall.Find(hookName)
	path := strings.ToLower(fmt.Sprintf("/%s/%s/%s", hook.GroupVersion, hookName, wordBoundary.ReplaceAllString(hookName, "$1-$2")))
	body, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	first := int(r.turn.Add(1))
	for i := range r.urls {
		replica := (first + i) % len(r.urls)
		r.mu.Lock()
		r.Replicas[replica].Launch()
		r.mu.Unlock()
		var failure error
		if answer, failure = r.post(ctx, r.urls[replica]+path, body); failure == nil {
			return answer, nil
		}
		err = errors.Join(err, failure)
	}
	return answer, err
}

func (r *Rig) post(ctx context.Context, url string, body []byte) (answer Answer, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	response, err := r.client.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer, err
}
