package deploy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// tiltKubeconfig names a kind cluster that does not exist, because evaluating the Tiltfile must not need one.
const tiltKubeconfig = `
apiVersion: v1
kind: Config
current-context: kind-test
contexts: [{name: kind-test, context: {cluster: kind-test}}]
clusters: [{name: kind-test, cluster: {server: "https://127.0.0.1:1"}}]
`

// tiltUser is a user with a home directory, in which the external add-on is checked out.
type tiltUser struct{ home string }

func newTiltUser(t *testing.T) tiltUser {
	t.Helper()
	user := tiltUser{home: t.TempDir()}
	NewWithT(t).Expect(os.CopyFS(user.home, os.DirFS("testdata/tilt"))).To(Succeed())
	writeFile(t, filepath.Join(user.home, "kubeconfig"), tiltKubeconfig)
	return user
}

func (u tiltUser) tilt(t *testing.T, settings string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := command("tilt", args...)
	// With another home, Go would start on empty caches.
	var goEnv map[string]string
	NewWithT(t).Expect(json.Unmarshal([]byte(run(t, command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOENV", "GOPATH"))), &goEnv)).To(Succeed())
	for name, value := range goEnv {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env,
		"HOME="+u.home, "KUBECONFIG="+filepath.Join(u.home, "kubeconfig"), "PATH="+filepath.Join(u.home, "bin")+":"+os.Getenv("PATH"),
		"TILT_DISABLE_ANALYTICS=1", "DOCKER_HOST=unix://"+filepath.Join(u.home, "no-docker"),
		"TILT_SETTINGS="+writeFile(t, filepath.Join(u.home, "tilt-settings.yaml"), settings))
	return cmd
}

// stub puts a program on the user's PATH that only records its arguments, and returns the record's path.
func (u tiltUser) stub(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(u.home, "bin", name)
	writeFile(t, path, "#!/bin/sh\necho \"$@\" >>\"$0.log\"\n")
	return path + ".log"
}

// tiltResource is the part of `tilt alpha tiltfile-result` that says what Tilt would do.
type tiltResource struct {
	Name                 string
	ResourceDependencies []string
	Labels               map[string]string
	ImageTargets         []struct {
		Selector        string
		OverrideCommand struct{ Command []string }
		LiveUpdateSpec  struct {
			Syncs []struct{ LocalPath, ContainerPath string }
			Execs []struct{ Args []string }
		}
	}
	DeployTarget struct {
		YAML          string
		Deps          []string
		UpdateCmdSpec struct {
			Args, Env []string
			Dir       string
		}
		ServeCmd                struct{ Argv []string }
		PortForwardTemplateSpec struct{ Forwards []struct{ LocalPort int } }
	}
}

func (u tiltUser) evaluate(t *testing.T, settings string) map[string]tiltResource {
	t.Helper()
	var result struct{ Manifests []tiltResource }
	NewWithT(t).Expect(json.Unmarshal([]byte(run(t, u.tilt(t, settings, "alpha", "tiltfile-result"))), &result)).To(Succeed())
	resources := map[string]tiltResource{}
	for _, resource := range result.Manifests {
		resources[resource.Name] = resource
	}
	return resources
}

func TestTiltfileRunsTheBuiltInAddonBesideUpstream(t *testing.T) {
	g := NewWithT(t)
	resources := newTiltUser(t).evaluate(t, readFile(t, "testdata/tilt/built-in.yaml"))
	g.Expect(resources).To(HaveLen(6), "nothing is left uncategorized")
	g.Expect(resources["providers"].ResourceDependencies).To(ConsistOf("cert-manager"))
	g.Expect(resources["providers"].DeployTarget.UpdateCmdSpec).To(And(
		HaveField("Args", HaveExactElements(HaveSuffix("install-providers.sh"), "docker", "kubeadm-bootstrap", "kubeadm-control-plane")),
		HaveField("Env", ContainElements("EXP_RUNTIME_SDK=true", "CLUSTER_TOPOLOGY=true", "EXP_MACHINE_POOL=true", "KUBE_CONTEXT=kind-test")),
	))

	controller := resources["capi_controller"]
	g.Expect(controller.ResourceDependencies).To(ConsistOf("cert-manager", "providers", "capi_controller_binary"))
	g.Expect(controller.DeployTarget.YAML).To(ContainSubstring("RuntimeSDK=true"))
	g.Expect(controller.DeployTarget.YAML).NotTo(ContainSubstring("kind: CustomResourceDefinition"), "upstream owns the CRD")

	extension := resources["test-extension"]
	g.Expect(extension.ResourceDependencies).To(ConsistOf("capi_controller", "test-extension_binary"))
	g.Expect(extension.DeployTarget.YAML).To(ContainSubstring("kind: ExtensionConfig"))
	g.Expect(extension.ImageTargets).To(ConsistOf(HaveField("LiveUpdateSpec", And(
		HaveField("Syncs", ConsistOf(HaveField("ContainerPath", "/app/program"))),
		HaveField("Execs", ConsistOf(HaveField("Args", ContainElement("sh /app/supervise.sh --restart")))),
	))))
}

func TestTiltfileRunsAnExternalAddon(t *testing.T) {
	g := NewWithT(t)
	user := newTiltUser(t)
	resources := user.evaluate(t, readFile(t, "testdata/tilt/external.yaml"))
	g.Expect(resources).To(And(HaveLen(8), HaveKey("test-extension")))

	repo := filepath.Join(user.home, "cluster-api-sample-runtime-extension")
	build := resources["sample-extension_binary"].DeployTarget
	g.Expect(build.UpdateCmdSpec.Dir).To(Equal(repo))
	g.Expect(build.Deps).To(ConsistOf(filepath.Join(repo, "main.go"), filepath.Join(repo, "handlers")))

	sample := resources["sample-extension"]
	g.Expect(sample.Labels).To(HaveKey("sample-extension"))
	g.Expect(sample.ResourceDependencies).To(ContainElement("capi_controller"))
	g.Expect(sample.ImageTargets).To(ConsistOf(HaveField("Selector", "gcr.io/k8s-staging-cluster-api/sample-extension")))
	g.Expect(sample.DeployTarget.YAML).To(ContainSubstring(`topology: "true"`))
	g.Expect(find[appsv1.Deployment](t, sample.DeployTarget.YAML, "Deployment").Spec.Template.Spec.Containers).To(HaveExactElements(
		HaveField("Image", "sidecar"),
		HaveField("Args", ConsistOf("--pools=true", "--level=2")),
	))
}

func TestTiltfileStandsAloneAndDebugs(t *testing.T) {
	g := NewWithT(t)
	resources := newTiltUser(t).evaluate(t, `
deploy_cert_manager: false
kustomize_substitutions: {EXP_RUNTIME_SDK: false}
debug: {capi_controller: {port: 31000, continue: false}}`)
	g.Expect(resources).To(HaveLen(2))
	controller := resources["capi_controller"]
	g.Expect(controller.DeployTarget.YAML).To(And(ContainSubstring("kind: CustomResourceDefinition"), ContainSubstring("RuntimeSDK=false")))
	g.Expect(controller.DeployTarget.YAML).NotTo(Or(ContainSubstring("livenessProbe"), ContainSubstring("--leader-elect")))
	g.Expect(controller.DeployTarget.PortForwardTemplateSpec.Forwards).To(ConsistOf(HaveField("LocalPort", 31000)))
	g.Expect(controller.ImageTargets[0].OverrideCommand.Command).To(And(ContainElements("dlv", "--listen=127.0.0.1:31000"), Not(ContainElement("--continue"))))
	g.Expect(resources["capi_controller_binary"].DeployTarget.UpdateCmdSpec.Args).To(ContainElement("-gcflags=all=-N -l"))
}

func TestTiltfileExplainsBadSettings(t *testing.T) {
	const external = "addon_repos: [~/cluster-api-sample-runtime-extension]\nenable_addons: [sample-extension]"
	for settings, want := range map[string]string{
		"mode: docker":                  "must be cluster or local",
		"enable_addons: test-extension": "enable_addons must be a list",
		"enable_addons: [sample]":       "enable_addons names sample, but the add-ons are test-extension",
		"addon_repos: [~/nowhere]":      "nowhere/tilt-addon.yaml",
		"debug: {test-extension: {}}":   "debug names test-extension",
		external:                        "uses ${CLUSTER_TOPOLOGY}: set it in kustomize_substitutions",
	} {
		_, err := output(newTiltUser(t).tilt(t, settings, "alpha", "tiltfile-result"))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestTiltfileCreatesTheKindCluster(t *testing.T) {
	g := NewWithT(t)
	user := newTiltUser(t)
	record := user.stub(t, "kind")
	_, err := output(user.tilt(t, "deploy_kind_cluster: true", "alpha", "tiltfile-result"))
	g.Expect(err).To(MatchError(ContainSubstring("run it again")))
	g.Expect(readFile(t, record)).To(Equal("get clusters\ncreate cluster --name runtime-sdk\n"))
}

func TestProvidersAreInstalledThroughClusterctl(t *testing.T) {
	user := newTiltUser(t)
	record := user.stub(t, "clusterctl")
	writeFile(t, filepath.Join(user.home, "bin", "kubectl"), "#!/bin/sh\necho \"$INSTALLED\"\n")
	for _, installed := range []string{"", "cluster-api bootstrap-kubeadm control-plane-kubeadm", "cluster-api bootstrap-kubeadm control-plane-kubeadm infrastructure-aws"} {
		install := command("hack/tilt/install-providers.sh", "aws", "kubeadm-bootstrap", "kubeadm-control-plane")
		install.Env = append(install.Env, "KUBE_CONTEXT=test", "INSTALLED="+installed, "PATH="+filepath.Join(user.home, "bin")+":"+os.Getenv("PATH"))
		run(t, install)
	}
	const prefix = "init --kubeconfig-context test --wait-providers "
	NewWithT(t).Expect(readFile(t, record)).To(Equal(
		prefix + "--core cluster-api:v1.14.2 --infrastructure aws --bootstrap kubeadm:v1.14.2 --control-plane kubeadm:v1.14.2\n" +
			prefix + "--infrastructure aws\n"))
}

func TestLiveUpdateRestartsTheProgramInPlace(t *testing.T) {
	g := NewWithT(t)
	app := t.TempDir()
	supervisor := writeFile(t, filepath.Join(app, "supervise.sh"), readFile(t, filepath.Join(testenv.Root(), "hack/tilt/supervise.sh")))
	program := writeFile(t, filepath.Join(app, "program"), "echo old $1; exec sleep 600")
	process := testenv.Run(t, command("sh", supervisor, "sh", program, "--flag"))
	g.Eventually(process.Output).Should(Equal("old --flag\n"))
	g.Eventually(os.ReadFile).WithArguments(filepath.Join(app, "pid")).ShouldNot(BeEmpty())

	writeFile(t, program, "echo new $1; exit 7")
	run(t, command("sh", supervisor, "--restart"))
	g.Expect(process.ExitCode()).To(Equal(7), "a crash still ends the container")
	g.Expect(process.Output()).To(HaveSuffix("new --flag\n"))
}
