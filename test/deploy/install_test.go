package deploy

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	// movedNamespace is where clusterctl installs the policy extension.
	movedNamespace  = "moved"
	policyNamespace = "runtime-sdk-policy-system"
	helmUpgrade     = "helm upgrade runtime-sdk runtime-sdk-*.tgz -n runtime-sdk-system --reset-then-reuse-values --wait "
)

// operator installs, upgrades and uninstalls in one cluster, with the commands of the manual.
type operator struct {
	*cluster
	shell *terminal
}

func TestInstallers(t *testing.T) {
	isolated(t, func(t *testing.T) {
		c := startCluster(t, withClusterAPI())
		importImage(t, filepath.Join(releaseOne(t), "image.tar"))
		importImage(t, filepath.Join(upstream(t), "image.tar"))
		o := operator{c, newTerminal(t, c.Kubeconfig, "EXP_RUNTIME_SDK: true\nCLUSTER_TOPOLOGY: true\nRUNTIME_SDK_POLICY_NAMESPACE: "+movedNamespace)}
		runSteps(t,
			step{"Helm takes over from release one", o.helmTakesOver},
			step{"upstream is installed over it", o.upstreamArrives},
			step{"Helm uninstalls", func(t *testing.T) { o.uninstall(t, "Uninstalling with Helm") }},
			step{"Helm installs beside upstream", o.helmInstalls},
			step{"clusterctl takes over from release one", o.clusterctlTakesOver},
			step{"clusterctl upgrades", o.clusterctlUpgrades},
			step{"clusterctl uninstalls", func(t *testing.T) { o.uninstall(t, "Uninstalling with clusterctl") }},
		)
	}, releaseOne, upstream, clusterctlBinary)
}

// installReleaseOne also installs the sample extension, and leaves a Cluster at each hold.
func (o operator) installReleaseOne(t *testing.T, kustomization string) {
	t.Helper()
	o.kubectl(t, "", "apply", "-k", filepath.Join(releaseOne(t), "config", kustomization))
	o.readyPods(t, managerNamespace)
	NewWithT(t).Eventually(o.Kubectl).WithArguments(t.Context(), "", "apply", "-f", released(t, "test-extension.yaml")).ShouldNot(BeEmpty())
	o.optIn(t)
	o.holdThree(t)
}

func (o operator) helmTakesOver(t *testing.T) {
	NewWithT(t).Expect(o.shell.try(documented(t, "deploying.md", "With Helm")[0])).Error().To(MatchError(ContainSubstring("Upstream Cluster API is not installed")))
	o.installReleaseOne(t, "standalone")
	o.keepingGatesShut(t, func() {
		install := strings.Replace(documented(t, "deploying.md", "With Helm")[0], "helm install", "helm upgrade --install", 1)
		o.shell.run(t, strings.Replace(install, "--set policies.enabled=true", "--set standalone=true --take-ownership --force-conflicts", 1))
		o.expectManagers(t, "Own")
		o.shell.run(t, helmUpgrade+"--set policies.enabled=true")
	})
	o.expectDiscovered(t, "runtime-sdk-policy")
}

func (o operator) upstreamArrives(t *testing.T) {
	g := NewWithT(t)
	steps := documented(t, "operating.md", "Adding upstream Cluster API to a standalone install")
	// This operator forgets the first step until the end.
	o.kubectl(t, "", "label", "extensionconfig/test-extension", optInLabel+"-")
	o.keepingGatesShut(t, func() {
		o.shell.run(t, "clusterctl init --bootstrap - --control-plane - --wait-providers")
		o.expectManagers(t, "Follow")
		g.Expect(o.shell.try(helmUpgrade)).Error().To(MatchError(ContainSubstring("Set standalone=false")))
		o.shell.run(t, helmUpgrade+"--set standalone=false")
		// Helm has removed what the manual has kubectl's users remove.
		g.Expect(o.shell.try(steps[1])).Error().To(MatchError(MatchRegexp(`(?s)(\(NotFound\).*){3}`)))
		o.shell.run(t, steps[0]+steps[2])
	})
	g.Expect(o.field("", "crd/extensionconfigs.runtime.cluster.x-k8s.io", ".spec.conversion.strategy")()).To(Equal("Webhook"), "upstream's CRD stays")
	o.finishThree(t)
}

func (o operator) helmInstalls(t *testing.T) {
	o.shell.run(t, documented(t, "deploying.md", "With Helm")[0])
	o.expectPolicyGates(t, "by-helm")
	forgetsValues := strings.Replace(helmUpgrade, "--reset-then-reuse-values", "--set manager.replicas=3", 1)
	NewWithT(t).Expect(o.shell.try(forgetsValues)).Error().To(MatchError(ContainSubstring("would stop enforcing the HookPolicies")))
	o.uninstall(t, "Uninstalling with Helm")
	NewWithT(t).Expect(o.kubectl(t, "", "get", "hookpolicies,hookruns", "-o", "name")).To(And(ContainSubstring("hookpolicy"), ContainSubstring("hookrun")))
}

func (o operator) clusterctlTakesOver(t *testing.T) {
	o.installReleaseOne(t, "default")
	o.keepingGatesShut(t, func() {
		o.shell.run(t, "clusterctl init --runtime-extension runtime-sdk:"+version+",runtime-sdk-policy:"+version+",test-extension:"+version+" --wait-providers")
		o.expectManagers(t, "Follow")
	})
	o.expectPolicyGates(t, "by-clusterctl")
	NewWithT(t).Expect(o.field("", "extensionconfig/runtime-sdk-policy", ".spec.clientConfig.service.namespace")()).To(Equal(movedNamespace))
}

func (o operator) clusterctlUpgrades(t *testing.T) {
	g := NewWithT(t)
	const ours = "mutatingwebhookconfigurations,validatingwebhookconfigurations -l 'cluster.x-k8s.io/provider in (runtime-extension-runtime-sdk, runtime-extension-runtime-sdk-policy)"
	awaitKept := func() {
		g.Eventually(o.shell.try).WithArguments("kubectl get -o name " + ours + ", clusterctl.cluster.x-k8s.io'").Should(BeEmpty())
	}
	uids := func() []string {
		return strings.Fields(o.shell.run(t, "kubectl get -o 'jsonpath={.items[*].metadata.uid}' "+ours+"'"))
	}
	awaitKept()
	before := uids()
	o.keepingGatesShut(t, func() {
		o.shell.run(t, "clusterctl upgrade apply --runtime-extension runtime-sdk:"+nextVersion+",runtime-sdk-policy:"+nextVersion+",test-extension:"+nextVersion+" --wait-providers")
		o.expectManagers(t, "Follow")
	})
	g.Expect(uids()).To(And(HaveLen(4), Equal(before)), "no webhook configuration was deleted")
	awaitKept()
	o.shell.run(t, documented(t, "operating.md", "Upgrading")[0])
	o.expectPolicyGates(t, "after-upgrade")
	o.finishThree(t)
}

// expectManagers waits until two replicas of this release are ready, and have last picked the mode.
func (o operator) expectManagers(t *testing.T, mode string) {
	t.Helper()
	NewWithT(t).Eventually(func(g Gomega) {
		const pods = "kubectl -n " + managerNamespace + " get pods -l app.kubernetes.io/name=runtime-sdk -o "
		g.Expect(o.shell.try(pods + "'jsonpath={.items[*].spec.containers[0].image} {.items[*].status.containerStatuses[0].ready}'")).
			To(Equal(managerImage + " " + managerImage + " true true"))
		for _, p := range o.podsOf(g, managerNamespace, "runtime-sdk") {
			logs := p.logs()
			g.Expect(logs[max(0, strings.LastIndex(logs, "mode=")):]).To(HavePrefix(`mode="` + mode))
		}
	}).Should(Succeed())
}

func (o operator) expectDiscovered(t *testing.T, name string) {
	t.Helper()
	NewWithT(t).Eventually(o.field("", "extensionconfig/"+name, discovered)).Should(Equal("True"))
}

func (o operator) expectPolicyGates(t *testing.T, name string) {
	t.Helper()
	g := NewWithT(t)
	o.optIn(t)
	o.expectDiscovered(t, "runtime-sdk-policy")
	g.Eventually(o.Kubectl).WithArguments(t.Context(), "", "apply", "-f", filepath.Join(testenv.Root(), "examples", "policies", "approve-new-clusters.yaml")).ShouldNot(BeEmpty())
	o.apply(t, "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: "+workloads+", name: "+name+", labels: {env: production}}, spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: MockControlPlane, name: "+name+"}}}")
	o.expectHeld(t, name, "waiting for approval")
	g.Eventually(o.shell.try).WithArguments("runtime-sdk policy approve " + name + " -n " + workloads).Should(HavePrefix("Approved"))
	o.expectUnpaused(t, name)
}

// uninstall leaves a Cluster held, follows the manual, and checks that whatever is left points at a Service that exists.
func (o operator) uninstall(t *testing.T, heading string) {
	t.Helper()
	g := NewWithT(t)
	o.holdAtCreate(t, "left")
	o.shell.run(t, documented(t, "operating.md", "Uninstalling")[0])
	o.shell.run(t, documented(t, "operating.md", heading)[0])

	g.Expect(o.kubectl(t, "", "get", "--namespace", workloads, "cluster/left", "-o", "yaml")).NotTo(Or(ContainSubstring("paused: true"), ContainSubstring("sdk.runtime.cluster.x-k8s.io/")))
	o.kubectl(t, "", "delete", "--namespace", workloads, "cluster/left")
	const service = `{{.service.namespace}}/{{.service.name}} `
	targets := o.kubectl(t, "", "get", "mutatingwebhookconfigurations,validatingwebhookconfigurations,extensionconfigs", "-o",
		`go-template={{range .items}}{{range .webhooks}}{{with .clientConfig}}`+service+`{{end}}{{end}}{{with .spec}}{{with .clientConfig}}`+service+`{{end}}{{end}}{{end}}`)
	g.Expect(strings.Fields(targets)).To(HaveEach(BeElementOf("capi-system/capi-webhook-service", extensionNamespace+"/test-extension")))
	g.Expect(o.kubectl(t, "", "get", "clusterroles,clusterrolebindings", "-o", "name")).NotTo(ContainSubstring("runtime-sdk"))
	g.Eventually(o.Kubectl).WithArguments(t.Context(), "", "get", "pods", "--all-namespaces", "-o", "name").ShouldNot(ContainSubstring("runtime-sdk"))
	g.Eventually(o.Kubectl).WithArguments(t.Context(), "", "get", "namespaces", policyNamespace, movedNamespace, "--ignore-not-found").Should(BeEmpty())
}
