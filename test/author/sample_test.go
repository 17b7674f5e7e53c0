package author_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

type running struct {
	url, caFile string
	*testenv.Process
}

func (r running) target() string { return "--url " + r.url + " --ca-file " + r.caFile }

// start runs the sample extension, or one that the new command wrote, and waits until it answers.
func start(t *testing.T, binary string, args ...string) running {
	t.Helper()
	address, dir := testenv.FreeAddress(t), t.TempDir()
	r := running{"https://" + address, filepath.Join(dir, "ca.crt"),
		testenv.Run(t, exec.Command(binary, append(args, "--addr", address, "--cert-dir", dir, "--self-signed")...))}
	NewWithT(t).Eventually(func() result { return run(t, "", "discover", r.target()) }, time.Minute, 100*time.Millisecond).Should(exit(0))
	return r
}

func TestSampleWithNoAPIServer(t *testing.T) {
	g, sample := NewWithT(t), start(t, testenv.Build(t, "./test/extension"))
	target := sample.target()
	g.Expect(run(t, "", "check", target)).To(exit(0, "Passed: 20 handlers called, 0 errors, 0 warnings."))
	for _, hook := range hookrequest.Names() {
		g.Expect(run(t, "", "call", hook, target)).To(exit(0, hook+": Passed"))
	}
	g.Expect(run(t, "", "call", create, "--setting maxClustersPerNamespace=1", target)).To(exit(1, "needs the API server"))
	g.Expect(run(t, "{fromControlPlaneKubernetesVersion: v1.31.2, toKubernetesVersion: v1.33.1}", "call GenerateUpgradePlan --request -", target)).
		To(exit(0, "- version: v1.32.0\n- version: v1.33.1\n"))

	g.Expect(run(t, "{fromControlPlaneKubernetesVersion: v1.31.2, toKubernetesVersion: v1.33.1}", "call GenerateUpgradePlan --request - --setting kubernetesVersions=v1.32.4,v1.32.7", target)).
		To(exit(0, "- version: v1.32.7\n- version: v1.33.1\n"))
	g.Expect(run(t, "", "check --strict --setting pretendToUpgradeInPlace=true", target)).To(exit(0))
	for _, hook := range []string{"CanUpdateMachine", "CanUpdateMachineSet"} {
		g.Expect(run(t, "", "call", hook, "-o json", target).Out).NotTo(ContainSubstring("JSONPatch"))
		g.Expect(run(t, "", "call", hook, "-o json --setting pretendToUpgradeInPlace=true", target).Out).To(ContainSubstring("JSONPatch"))
	}
	const withLabels = "spec: {topology: {workers: {machineDeployments: [{class: a, name: a}]}, variables: [{name: workerLabels, value: {team: blue}}]}}"
	g.Expect(run(t, prodCluster+withLabels, "call GeneratePatches --cluster -", target)).To(exit(0, "team: blue", "changes 2 of 5"))

	withProxy := func(url string) string {
		return prodCluster + "spec: {topology: {variables: [{name: httpProxy, value: {url: '" + url + "', noProxy: [corp]}}]}}"
	}
	g.Expect(run(t, withProxy("http://p:1"), "call GeneratePatches --cluster -", target)).To(exit(0, `"HTTP_PROXY=http://p:1"`, `.svc,corp"`, "changes 1 of 3"))
	g.Expect(run(t, prodCluster, "call GeneratePatches --cluster -", target)).To(exit(0, "changes 0 of 3"))
	g.Expect(run(t, withProxy("p:1"), "call ValidateTopology --cluster -", target)).To(exit(1, "httpProxy.url must be a URL"))
	g.Expect(sample.Stop()).To(BeZero())
}

func TestSampleLogsAndCountsItsCalls(t *testing.T) {
	g, metricsAddress := NewWithT(t), testenv.FreeAddress(t)
	sample := start(t, testenv.Build(t, "./test/extension"), "--metrics-addr", metricsAddress, "-v=2")
	g.Expect(run(t, prodCluster, "call", create, "--cluster -", sample.target())).To(exit(0))
	g.Expect(run(t, prodCluster, "call", create, "--cluster - --setting maxClustersPerNamespace=many", sample.target())).To(exit(1))

	const keys = `hook="BeforeClusterCreate" handler="before-cluster-create" Cluster="[a-z/]*prod"`
	g.Eventually(sample.Output, time.Minute).Should(And(
		MatchRegexp(`"Handled a call" `+keys+` status="Success"`), MatchRegexp(`"Handler returned an error" err="the setting .*" `+keys)))
	g.Eventually(http.Get, time.Minute).WithArguments("http://" + metricsAddress + "/metrics").Should(HaveHTTPBody(And(
		ContainSubstring(`hook="BeforeClusterCreate",result="Success",version="v1alpha2"} 1`),
		ContainSubstring(`hook="BeforeClusterCreate",result="Failure",version="v1alpha2"} 1`))))
	g.Expect(sample.Stop()).To(BeZero())
}

func TestSampleSignsACertificateForMoreNames(t *testing.T) {
	sample := start(t, testenv.Build(t, "./test/extension"), "--self-signed-name", "ext.ns.svc")
	resolve := "--resolve ext.ns.svc:443:" + strings.TrimPrefix(sample.url, "https://")
	NewWithT(t).Expect(run(t, "", "discover --url https://ext.ns.svc --ca-file", sample.caFile, resolve)).To(exit(0, "before-cluster-create"))
}

func TestSampleRejectsBadFlags(t *testing.T) {
	g, binary := NewWithT(t), testenv.Build(t, "./test/extension")
	for args, cause := range map[string]string{
		"":                                      "--cert-dir is required",
		"--unknown":                             "unknown flag",
		"--cert-dir d more":                     `unexpected argument "more"`,
		"--cert-dir d --configmap name":         "is not NAMESPACE/NAME",
		"--cert-dir d --max-request-memory 100": "must be at least 1 MiB",
		"--cert-dir d --configmap a/b --kubeconfig missing": "reading the kubeconfig",
	} {
		process := testenv.Run(t, exec.Command(binary, strings.Fields(args)...))
		g.Expect(process.ExitCode()).To(Equal(2), args)
		g.Expect(process.Output()).To(ContainSubstring(cause))
	}
}

func TestSampleImportsOnlyPublicPackages(t *testing.T) {
	imports := runIn(t, testenv.Root(), "go", "list", "-f", `{{join .Imports " "}}`, "./test/extension")
	NewWithT(t).Expect(strings.Fields(imports)).To(And(
		ContainElement(HaveSuffix("exp/runtime/server")), Not(ContainElement(MatchRegexp(`runtime-sdk/(.*/)?(internal|test)(/|$)`)))))
}

func TestSampleOnAnAPIServer(t *testing.T) {
	env := testenv.Start(t, testenv.WithCRDs(manifests.ClusterCRD(), manifests.ExtensionConfigCRD()))
	binary := testenv.Build(t, "./test/extension")
	sample := start(t, binary, "--kubeconfig", env.Kubeconfig, "--configmap", "default/answers")
	kubectl := func(t *testing.T, stdin string, args ...string) string {
		output, err := env.Kubectl(t.Context(), stdin, args...)
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), output)
		return output
	}

	t.Run("answers come from the ConfigMap", func(t *testing.T) {
		g := NewWithT(t)
		with := func(data string) result {
			kubectl(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: answers}, data: {"+data+"}}", "apply", "-f", "-")
			return run(t, prodCluster, "call", create, "--cluster -", sample.target())
		}
		g.Expect(run(t, "", "call", create, sample.target())).To(exit(0), "with no ConfigMap")
		g.Expect(with(`BeforeClusterCreate: '{retryAfterSeconds: 5, reason: Approval, message: wait}'`)).To(exit(3, "Blocked for 5s (Approval): before-cluster-create: wait"))
		g.Expect(with(`BeforeClusterCreate: '{retryAfterSeconds: 5}', prod.BeforeClusterCreate: '{}'`)).To(exit(0))
		g.Expect(with(`BeforeClusterCreate: '{status: Failure, message: refused}'`)).To(exit(1, "refused"))
		g.Expect(with(`BeforeClusterCreate: '{retryAfter: 5}'`)).To(exit(1, `unknown field "retryAfter"`))
		g.Expect(with(`BeforClusterCreate: '{retryAfterSeconds: 5}'`)).To(exit(1, "key BeforClusterCreate is neither"))
		g.Expect(with(`BeforeClusterDelete: '{retryAfterSeconds: 5}', other.BeforeClusterCreate: '{retryAfterSeconds: 5}'`)).To(exit(0))
	})

	t.Run("an unreadable ConfigMap fails the hook", func(t *testing.T) {
		user, err := env.AddUser(envtest.User{Name: "nobody"}, nil)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		kubeconfig, err := user.KubeConfig()
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		denied := start(t, binary, "--kubeconfig", file(t, "kubeconfig", string(kubeconfig)), "--configmap", "default/answers")
		NewWithT(t).Expect(run(t, "", "call", create, denied.target())).To(exit(1, "forbidden"))
	})

	t.Run("the quota lets the oldest through, with the extension named in the cluster", func(t *testing.T) {
		g := NewWithT(t)
		ca, err := os.ReadFile(sample.caFile)
		g.Expect(err).NotTo(HaveOccurred())
		kubectl(t, fmt.Sprintf(`{apiVersion: runtime.cluster.x-k8s.io/v1beta2, kind: ExtensionConfig, metadata: {name: sample},
			spec: {clientConfig: {url: "%s", caBundle: %s}, settings: {maxClustersPerNamespace: "2"}}}`, sample.url, base64.StdEncoding.EncodeToString(ca)), "apply", "-f", "-")
		for _, name := range []string{"a", "b", "c"} {
			kubectl(t, strings.Replace(prodCluster, "prod", name, 1)+"spec: {paused: true}", "apply", "-f", "-")
		}
		target := "--kubeconfig " + env.Kubeconfig + " --extension sample"
		call := func(name string) result {
			return run(t, kubectl(t, "", "get", "cluster", name, "-o", "yaml", "--show-managed-fields"), "call", create, "--cluster -", target)
		}
		g.Eventually(call, time.Minute, 500*time.Millisecond).WithArguments("c").Should(exit(3, "QuotaExceeded"))
		g.Expect(call("b")).To(exit(0))
		kubectl(t, "", "delete", "cluster", "a")
		g.Expect(call("c")).To(exit(0))
		g.Expect(run(t, prodCluster, "call", create, "--cluster -", target)).To(exit(3), "a Cluster that is yet to be created")

		g.Expect(run(t, kubectl(t, "", "get", "extensionconfigs", "-o", "yaml"), "discover -f -")).To(exit(0, "before-cluster-create"))
		g.Expect(run(t, "", "discover", target+"s")).To(exit(2, `no ExtensionConfig "samples"`))
		g.Expect(run(t, "", "__complete discover", target).Out).To(HavePrefix("sample\n"))
	})
}
