package lifecycle

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

// rig is a management cluster.
type rig struct {
	*kit.Env
	stock, ours *daemon
	extension   *extension
	providers   *providers
	// editor may do anything to Cluster API's objects. operator has the role break-glass as well.
	editor, operator client.Client
	namespaces       atomic.Int32
}

// ungatedLabel is on namespaces that the extension does not select.
const ungatedLabel = "ungated"

const accounts = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: manager, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: editor}
rules:
  - apiGroups: ["", cluster.x-k8s.io, controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
    resources: ["*"]
    verbs: ["*"]
`

func binding(role, subject string) string {
	return fmt.Sprintf(`---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [%[2]s]
`, role, subject)
}

func startRig(t *testing.T) *rig {
	g := NewWithT(t)
	controllerManager := filepath.Join(os.Getenv(assetsVariable), "kube-controller-manager")
	g.Expect(controllerManager).To(BeARegularFile(), "put micromamba on PATH, or point %s at a folder that also has kube-controller-manager", assetsVariable)
	binary := kit.Build(t, ".")

	stockConfig := filepath.Join(os.Getenv(stockModuleVariable), "core", "config")
	r := &rig{Env: kit.StartEnv(t, kit.WithCRDs(providerCRDs()...), func(env *envtest.Environment) {
		env.CRDDirectoryPaths, env.ErrorIfCRDPathMissing = []string{filepath.Join(stockConfig, "crd", "bases")}, true
		env.WebhookInstallOptions.Paths = []string{filepath.Join(stockConfig, "webhook", "manifests.yaml")}
		env.WebhookInstallOptions.IgnoreSchemeConvertible = true // points conversion at stock
	})}
	r.stock = newDaemon(t, &r.WebhookInstallOptions, os.Getenv(stockBinaryVariable), "--kubeconfig", r.Kubeconfig,
		"--feature-gates=RuntimeSDK=true,ClusterTopology=true")
	r.stock.launch()
	kit.Run(t, exec.Command(controllerManager, "--kubeconfig", r.Kubeconfig, "--controllers=garbagecollector,namespace",
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=100", "--kube-api-burst=200"))

	rbac := filepath.Join(kit.Root(), "config", "rbac")
	r.kubectl(t, accounts+binding("manager-role", "{kind: ServiceAccount, name: manager, namespace: default}")+
		binding("editor", "{kind: User, name: editor}, {kind: User, name: operator}")+binding("break-glass", "{kind: User, name: operator}"),
		"create", "--validate=false", "-f", filepath.Join(rbac, "role.yaml"), "-f", filepath.Join(rbac, "break_glass_role.yaml"), "-f", "-")
	r.editor, r.operator = r.clientOf(t, "editor"), r.clientOf(t, "operator")
	webhooks := &envtest.WebhookInstallOptions{
		Paths: []string{filepath.Join(kit.Root(), "config", "webhook", "manifests.yaml")}, LocalServingHost: "127.0.0.1", MaxTime: r.WebhookInstallOptions.MaxTime,
	}
	t.Cleanup(func() { g.Expect(webhooks.Cleanup()).To(Succeed()) })
	g.Expect(webhooks.Install(r.Config)).To(Succeed())

	r.extension, r.providers = startExtension(t), startProviders(t, r)
	r.stock.start()
	r.extension.register(t, r, "gates", map[string]string{optInLabel: "enabled"}, &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: ungatedLabel, Operator: metav1.LabelSelectorOpDoesNotExist}},
	})
	r.ours = newDaemon(t, webhooks, binary, "manager", "--kubeconfig", r.accountKubeconfig(t), "--webhook-host=127.0.0.1", "--resolve", r.extension.detour)
	r.ours.start()
	g.Expect(r.ours.output()).To(ContainSubstring(`mode="Follow"`))
	return r
}

func (r *rig) kubectl(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	output, err := r.Kubectl(t.Context(), stdin, args...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), output)
	return output
}

func (r *rig) clientOf(t *testing.T, user string) client.Client {
	impersonating := *r.Config
	impersonating.Impersonate.UserName = user
	c, err := client.New(&impersonating, client.Options{Scheme: r.Client.Scheme(), Mapper: r.Client.RESTMapper()})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return c
}

// accountKubeconfig returns a kubeconfig that has only the token of our manager's ServiceAccount.
func (r *rig) accountKubeconfig(t *testing.T) string {
	g := NewWithT(t)
	kubeconfig, err := clientcmd.Load(r.KubeConfig)
	g.Expect(err).NotTo(HaveOccurred())
	for name := range kubeconfig.AuthInfos {
		kubeconfig.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: r.kubectl(t, "", "create", "token", "manager", "--namespace=default")}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	g.Expect(clientcmd.WriteToFile(*kubeconfig, path)).To(Succeed())
	return path
}

// runControllers runs what setup adds to a controller-manager in this process, until the test ends.
func (r *rig) runControllers(t *testing.T, setup func(manager.Manager)) {
	g := NewWithT(t)
	mgr, err := manager.New(r.Config, manager.Options{
		Scheme: r.Client.Scheme(), Metrics: metricsserver.Options{BindAddress: "0"},
		Client:     client.Options{Cache: &client.CacheOptions{Unstructured: true}},
		Controller: config.Controller{SkipNameValidation: ptr.To(true), MaxConcurrentReconciles: 4},
	})
	g.Expect(err).NotTo(HaveOccurred())
	setup(mgr)
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(t.Context()) }()
	t.Cleanup(func() { g.Expect(<-stopped).To(Succeed()) })
}

// daemon is a manager that can be stopped and started again. It ends with the rig's test, whichever subtest started it.
type daemon struct {
	t      *testing.T
	binary string
	args   []string
	health string

	mu   sync.Mutex
	runs []*kit.Process
}

func newDaemon(t *testing.T, webhooks *envtest.WebhookInstallOptions, binary string, args ...string) *daemon {
	health := kit.FreeAddress(t)
	return &daemon{t: t, binary: binary, health: health, args: append(args, "--health-addr", health, "--diagnostics-address=0",
		"--webhook-port", strconv.Itoa(webhooks.LocalServingPort), "--webhook-cert-dir", webhooks.LocalServingCertDir)}
}

// process returns the latest run, or nil.
func (d *daemon) process() *kit.Process {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.runs) == 0 {
		return nil
	}
	return d.runs[len(d.runs)-1]
}

func (d *daemon) isRunning() bool {
	if d.process() == nil {
		return false
	}
	select {
	case <-d.process().Done():
		return false
	default:
		return true
	}
}

func (d *daemon) launch() {
	if !d.isRunning() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.runs = append(d.runs, kit.Run(d.t, exec.Command(d.binary, d.args...)))
	}
}

// start returns once the manager is ready.
func (d *daemon) start() {
	d.launch()
	NewWithT(d.t).Eventually(func() (*http.Response, error) {
		if !d.isRunning() {
			return nil, StopTrying(d.binary + " has exited")
		}
		response, err := http.Get("http://" + d.health + "/readyz")
		if err == nil {
			err = response.Body.Close()
		}
		return response, err
	}).WithPolling(pollQuickly).Should(HaveHTTPStatus(http.StatusOK))
}

func (d *daemon) output() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var all strings.Builder
	for _, run := range d.runs {
		all.WriteString(run.Output())
	}
	return all.String()
}
