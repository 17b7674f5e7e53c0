package lifecycle

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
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
	// name tells the artifacts of two rigs apart.
	name                                          string
	core, bootstrap, controlPlane, inMemory, ours *kit.Manager
	// installed is what our manifests created.
	installed installation
	extension *extension
	mocks     *mocks
	// editor may do anything to Cluster API's objects. operator has our role break-glass as well.
	editor, operator user
}

type user struct {
	client.Client
	kubeconfig string
}

// ungatedLabel is on namespaces that the extension does not select.
const ungatedLabel = "ungated"

const usersManifest = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: editor}
rules:
  - apiGroups: ["", cluster.x-k8s.io, addons.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io, clusterctl.cluster.x-k8s.io,
      controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io, ipam.cluster.x-k8s.io]
    resources: ["*"]
    verbs: ["*"]
  - apiGroups: [apiextensions.k8s.io, runtime.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: editor}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: editor}
subjects: [{kind: User, name: editor}, {kind: User, name: operator}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: break-glass}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: runtime-sdk-break-glass}
subjects: [{kind: User, name: operator}]
`

func ourConfig() string { return filepath.Join(kit.Root(), "config", "default") }

// startRig starts a management cluster. first is nil, or the rig that is running already.
//
// The in-memory provider listens on fixed ports, so only one can run. A second rig uses the first one's for its
// webhooks, which keep no state, and gets its controllers through takeInMemoryProviderFrom.
func startRig(t *testing.T, first *rig) *rig {
	g := NewWithT(t)
	controllerManager := filepath.Join(os.Getenv(assetsVariable), "kube-controller-manager")
	g.Expect(controllerManager).To(BeARegularFile(), "put micromamba on PATH, or point %s at a directory that also has kube-controller-manager", assetsVariable)
	binary := os.Getenv(managerVariable)
	if binary == "" {
		binary = kit.Build(t, ".")
	}

	r := &rig{name: "first", Env: kit.StartEnv(t, kit.WithCRDs(mockCRDs()...), func(env *envtest.Environment) {
		env.ControlPlane.GetAPIServer().Configure().Set("enable-priority-and-fairness", "false")
	})}
	inMemoryWebhooks := newWebhookServer(t)
	if first == nil {
		r.extension = startExtension(t)
	} else {
		r.name, r.extension, inMemoryWebhooks = "second", first.extension, first.inMemory.Options.Webhooks
	}
	r.core = r.installProvider(t, programs.Core, newWebhookServer(t))
	r.bootstrap = r.installProvider(t, programs.Bootstrap, newWebhookServer(t))
	r.controlPlane = r.installProvider(t, programs.ControlPlane, newWebhookServer(t))
	// The provider also has a Docker backend, which must not find a daemon.
	r.inMemory = r.installProvider(t, programs.InMemory, inMemoryWebhooks, "POD_IP=127.0.0.1", "DOCKER_HOST=unix:///dev/null/docker.sock")
	r.install(t, programs.Clusterctl.Config, nil)
	ourWebhooks := newWebhookServer(t)
	r.installed = r.install(t, ourConfig(), ourWebhooks)
	for _, object := range decode(g, usersManifest) {
		g.Expect(r.Client.Create(t.Context(), object)).To(Succeed())
	}
	r.editor, r.operator = r.newUser(t, "editor"), r.newUser(t, "operator")
	r.ours = kit.NewManager(t, kit.ManagerOptions{
		Binary: binary, Kubeconfig: r.accountKubeconfig(t, r.installed), Webhooks: ourWebhooks,
		Flags: append(r.installed.featureGates(), "--resolve", r.extension.detour),
	})

	// The garbage collector looks for new kinds only twice a minute, so it starts after the CRDs are there.
	kit.Run(t, exec.Command(controllerManager, "--kubeconfig", r.Kubeconfig, "--controllers=garbagecollector,namespace,clusterrole-aggregation",
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=100", "--kube-api-burst=200"))
	r.awaitAggregatedRoles(t)
	providers := []*kit.Manager{r.core, r.bootstrap, r.controlPlane}
	if first == nil {
		providers = append(providers, r.inMemory)
	}
	for _, provider := range providers {
		provider.Launch()
	}
	for _, provider := range providers {
		provider.WaitReady(t)
	}
	r.mocks = startMocks(t, r)
	r.extension.register(t, r, "gates", map[string]string{optInLabel: "enabled"}, &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: ungatedLabel, Operator: metav1.LabelSelectorOpDoesNotExist}},
	})
	r.ours.Start(t)
	g.Expect(r.ours.Output()).To(ContainSubstring(`mode="Follow"`))
	return r
}

func (r *rig) installProvider(t *testing.T, provider component, webhooks *envtest.WebhookInstallOptions, environ ...string) *kit.Manager {
	installed := r.install(t, provider.Config, webhooks)
	return kit.NewManager(t, kit.ManagerOptions{
		Upstream: true, Binary: provider.Binary, Kubeconfig: r.accountKubeconfig(t, installed), Webhooks: webhooks, Environ: environ,
		Flags: append(installed.featureGates(), "--skip-crd-migration-phases=StorageVersionMigration", "--skip-crd-migration-phases=CleanupManagedFields"),
	})
}

// takeInMemoryProviderFrom leaves the other rig without infrastructure. The provider rebuilds the workload clusters that were moved here.
func (r *rig) takeInMemoryProviderFrom(t *testing.T, other *rig) {
	other.inMemory.Kill()
	r.inMemory.Start(t)
}

func (r *rig) awaitAggregatedRoles(t *testing.T) {
	NewWithT(t).Eventually(func(g Gomega) {
		var roles rbacv1.ClusterRoleList
		g.Expect(r.Client.List(t.Context(), &roles)).To(Succeed())
		for _, role := range roles.Items {
			if role.AggregationRule != nil && role.Name != "runtime-sdk-policy-checks" { // only an admin adds to that one
				g.Expect(role.Rules).NotTo(BeEmpty(), role.Name)
			}
		}
	}).Should(Succeed())
}

func (r *rig) newUser(t *testing.T, name string) user {
	impersonating := *r.Config
	impersonating.Impersonate.UserName = name
	c, err := client.New(&impersonating, client.Options{Scheme: r.Client.Scheme(), Mapper: r.Client.RESTMapper()})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return user{c, r.writeKubeconfig(t, func(auth *clientcmdapi.AuthInfo) { auth.Impersonate = name })}
}

// accountKubeconfig returns a kubeconfig that has only a token of the Deployment's ServiceAccount.
func (r *rig) accountKubeconfig(t *testing.T, installed installation) string {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{
		Namespace: installed.deployment.Namespace, Name: installed.deployment.Spec.Template.Spec.ServiceAccountName,
	}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](24 * 60 * 60)}}
	NewWithT(t).Expect(r.Client.SubResource("token").Create(t.Context(), account, request)).To(Succeed())
	return r.writeKubeconfig(t, func(auth *clientcmdapi.AuthInfo) { *auth = clientcmdapi.AuthInfo{Token: request.Status.Token} })
}

func (r *rig) writeKubeconfig(t *testing.T, change func(*clientcmdapi.AuthInfo)) string {
	g := NewWithT(t)
	kubeconfig, err := clientcmd.LoadFromFile(r.Kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	for _, auth := range kubeconfig.AuthInfos {
		change(auth)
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
