package deploy

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func helmTemplate(t *testing.T, namespace, values string) (string, error) {
	t.Helper()
	cmd := command("helm", "template", "any", released(t, "runtime-sdk-"+version[1:]+".tgz"), "--namespace", namespace, "--kube-version=1.34.0", "--values=-")
	cmd.Stdin = strings.NewReader(values)
	return output(cmd)
}

func byName(t *testing.T, manifest string) map[string]*unstructured.Unstructured {
	t.Helper()
	objects := map[string]*unstructured.Unstructured{}
	for _, object := range decodeAll(t, manifest) {
		objects[object.GetKind()+"/"+object.GetName()] = object
	}
	return objects
}

func TestChartHasTheObjectsOfTheManifests(t *testing.T) {
	for values, files := range map[string][]string{
		"{}":               {"runtime-sdk.yaml"},
		"standalone: true": {"runtime-sdk-standalone.yaml"},
		"{policies: {enabled: true}, monitoring: {enabled: true}}": {"runtime-sdk.yaml", "runtime-sdk-policy.yaml", "runtime-sdk-monitoring.yaml"},
	} {
		g := NewWithT(t)
		rendered, err := helmTemplate(t, managerNamespace, values)
		g.Expect(err).NotTo(HaveOccurred())
		got := byName(t, rendered)
		for _, file := range files {
			for name, want := range byName(t, readFile(t, released(t, file))) {
				if name == "Namespace/"+managerNamespace {
					continue
				}
				if want.GetKind() == "CustomResourceDefinition" {
					g.Expect(unstructured.SetNestedField(want.Object, "keep", "metadata", "annotations", "helm.sh/resource-policy")).To(Succeed())
				}
				g.Expect(got[name]).To(BeComparableTo(want), "%s with %s", name, values)
				delete(got, name)
			}
		}
		g.Expect(got).To(BeEmpty())
	}
}

func TestChartValues(t *testing.T) {
	g := NewWithT(t)
	rendered, err := helmTemplate(t, "hooks", `
image: {repository: mirror.test/sdk, tag: v9}
imagePullSecrets: [{name: pull}]
manager:
  replicas: 3
  extraArgs: ["--watch-filter={{ .Text }}"]
  resources: {limits: {memory: 2Gi}}
  extraVolumes: [{name: client, secret: {secretName: client}}]
  extraVolumeMounts: [{name: client, mountPath: /client}]
  podAnnotations: {a: b}
  nodeSelector: {pool: system}
  tolerations: [{operator: Exists}]
  affinity: {nodeAffinity: {}}
  priorityClassName: high`)
	g.Expect(err).NotTo(HaveOccurred())
	deployment := find[appsv1.Deployment](t, rendered, "Deployment")
	g.Expect(deployment.Spec.Replicas).To(HaveValue(BeEquivalentTo(3)))
	g.Expect(deployment.Spec.Template.Annotations).To(HaveKeyWithValue("a", "b"))
	spec := deployment.Spec.Template.Spec
	g.Expect(spec).To(And(
		HaveField("ImagePullSecrets", ConsistOf(HaveField("Name", "pull"))), HaveField("NodeSelector", HaveKey("pool")), HaveField("PriorityClassName", "high"),
		HaveField("Tolerations", ConsistOf(HaveField("Operator", corev1.TolerationOpExists))), HaveField("Affinity", Not(BeNil())), HaveField("Volumes", HaveLen(2)),
	))
	g.Expect(spec.Containers[0]).To(And(
		HaveField("Image", "mirror.test/sdk:v9"), HaveField("VolumeMounts", HaveLen(2)), HaveField("Args", ContainElements("--leader-elect", "--watch-filter={{ .Text }}")),
		HaveField("Resources.Limits", HaveKeyWithValue(corev1.ResourceMemory, resource.MustParse("2Gi"))), HaveField("Resources.Requests", HaveLen(2)),
	))

	rendered, err = helmTemplate(t, "hooks", "{policies: {enabled: true, namespace: hooks, kubeconfigs: true}, monitoring: {enabled: true, labels: {release: prometheus}}}")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Count(rendered, managerNamespace) + strings.Count(rendered, policyNamespace)).To(BeZero())
	objects := byName(t, rendered)
	g.Expect(objects).To(And(HaveKey("ClusterRoleBinding/runtime-sdk-policy-kubeconfigs"), Not(HaveKey(HavePrefix("Namespace/")))))
	g.Expect(objects["ServiceMonitor/runtime-sdk"].GetLabels()).To(HaveKeyWithValue("release", "prometheus"))

	rendered, err = helmTemplate(t, policyNamespace, "policies: {enabled: true, namespace: hooks}")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(byName(t, rendered)["Deployment/runtime-sdk-manager"].GetNamespace()).To(Equal(policyNamespace))

	g.Expect(helmTemplate(t, "hooks", "policies: {enable: true}")).Error().To(MatchError(ContainSubstring("'enable' not allowed")))
	g.Expect(helmTemplate(t, "hooks", "{standalone: true, policies: {enabled: true}}")).Error().To(MatchError(ContainSubstring("Install with --wait first")))
}

// A provider needs no variable, and one variable moves all of it, the ExtensionConfig included.
func TestProvidersNeedNoVariable(t *testing.T) {
	g, project := NewWithT(t), newProject(t)
	g.Expect(output(command("make", "-C", project, "release"))).Error().To(MatchError(ContainSubstring("such as VERSION=v0.1.0")))
	for _, released := range []string{"v0.0.0", version} {
		run(t, command("make", "-C", project, "release", "VERSION="+released))
	}
	g.Expect(strings.Count(readFile(t, filepath.Join(project, "metadata.yaml")), "major: 0")).To(Equal(1))

	for name, tc := range map[string]struct{ repository, variable string }{
		"runtime-sdk":        {released(t, "clusterctl"), "RUNTIME_SDK_NAMESPACE"},
		"runtime-sdk-policy": {released(t, "clusterctl"), "RUNTIME_SDK_POLICY_NAMESPACE"},
		"test-extension":     {released(t, "clusterctl"), "TEST_EXTENSION_NAMESPACE"},
		"quota":              {filepath.Join(project, "dist"), "QUOTA_NAMESPACE"},
	} {
		home := t.TempDir()
		config := writeFile(t, filepath.Join(home, "clusterctl.yaml"), "providers: [{name: "+name+", type: RuntimeExtensionProvider, url: "+
			filepath.Join(tc.repository, "runtime-extension-"+name, version, "runtime-extension-components.yaml")+"}]")
		generate := func(describe bool, variables ...string) string {
			cmd := command(clusterctlBinary(t), "generate", "provider", "--config", config, "--runtime-extension", name+":"+version, "--describe="+strconv.FormatBool(describe))
			cmd.Env = slices.Concat(cmd.Env, variables, []string{"HOME=" + home, "XDG_CONFIG_HOME=" + home, "CLUSTERCTL_DISABLE_VERSIONCHECK=true"})
			return run(t, cmd)
		}
		g.Expect(generate(true)).To(ContainSubstring(tc.variable), "this parses the file before it replaces the variables")
		plain := generate(false)
		g.Expect(find[corev1.Namespace](t, plain, "Namespace").Name).To(Equal(name + "-system"))
		g.Expect(plain).To(And(MatchRegexp(`\n +name: manager\n`), MatchRegexp(` image: \S+:`+version+`\n`), Not(ContainSubstring("${"))), name)
		g.Expect(strings.Count(generate(false, tc.variable+"=elsewhere"), name+"-system")).To(BeZero(), name)
	}
}
