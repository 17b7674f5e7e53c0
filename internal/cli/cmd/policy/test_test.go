package policy_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/policy"
)

const (
	examples = "../../../../examples/policies/"
	cluster  = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod, namespace: team-a, uid: uid-prod, labels: {env: production}, creationTimestamp: "2027-01-02T00:00:00Z"}
spec: {controlPlaneEndpoint: {host: prod.example.com, port: 443}}
status: {conditions: [{type: Available, status: "True"}]}
`
	header = "apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1\nkind: HookPolicy\nmetadata: {name: gate}\n"
)

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// run returns the exit status and the output, with runs of white space as one space. The Cluster comes from standard input.
func run(t *testing.T, args ...string) string {
	var output bytes.Buffer
	root := cli.NewRoot(policy.New())
	root.SetArgs(append([]string{"policy", "test", "--cluster", "-"}, args...))
	root.SetIn(strings.NewReader(cluster))
	root.SetOut(&output)
	root.SetErr(&output)
	status := cli.Run(t.Context(), root)
	return fmt.Sprintf("%d: %s", status, strings.Join(strings.Fields(output.String()), " "))
}

func exit(status int, text string) OmegaMatcher {
	return And(HavePrefix("%d: ", status), ContainSubstring(text))
}

func TestExamples(t *testing.T) {
	objects := func(flag string, items ...string) string {
		return "--" + flag + "=" + write(t, "---\n"+strings.Join(items, "\n---\n"))
	}
	older := func(name string) string {
		return `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: ` + name + `, creationTimestamp: "2027-01-01T00:00:00Z"}}`
	}
	addon := func(updated string) string {
		return objects("workload-objects", `{apiVersion: apps/v1, kind: Deployment, metadata: {name: metrics-server, namespace: kube-system},
			status: {replicas: 2, updatedReplicas: `+updated+`, conditions: [{type: Available, status: "True"}]}}`)
	}
	service := func(serviceType string) string {
		return objects("workload-objects", `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {type: `+serviceType+`}}`)
	}
	backup := func(clusterUID types.UID, phase string) string {
		id := hooksv1.OperationID(clusterUID, "BeforeClusterDelete")
		return objects("workload-objects", `{apiVersion: velero.io/v1, kind: Backup, metadata: {name: a, labels: {before-delete: "`+id+`"}}, status: {phase: `+phase+`}}`)
	}
	staging := func(version, reconciled string) string {
		return objects("objects", `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: s, namespace: b, labels: {env: staging}}, spec: {topology: {version: `+version+`}},
			status: {conditions: [{type: Available, status: "True"}, {type: TopologyReconciled, status: "`+reconciled+`"}]}}`)
	}
	machine := func(flag, name string) string {
		return objects(flag, `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: `+name+`, namespace: team-a, deletionTimestamp: "2027-01-01T00:00:00Z"}, spec: {clusterName: prod}}`)
	}
	const upgrade, drain = "BeforeClusterUpgrade --from=v1.33.4 --to=v1.34.1 ", "BeforeMachineDrain --assume=my-turn "
	tested := map[string]bool{}
	for _, tc := range []struct {
		file, args string
		want       OmegaMatcher
	}{
		{"approve-new-clusters", "BeforeClusterCreate", exit(3, "Pending needs an approval; to go on, pass --assume sign-off")},
		{"approve-new-clusters", "before-cluster-create --assume=sign-off", exit(0, "Passed: BeforeClusterCreate of Cluster team-a/prod")},
		{"quota", "BeforeClusterCreate " + objects("objects", older("a"), older("b"), cluster), exit(3, "Pending the check is true, and must stay true for 5s")},
		{"quota", "BeforeClusterCreate --assume=three-per-namespace " + objects("objects", older("a"), older("b")), exit(0, "Met")},
		{"quota", "BeforeClusterCreate --assume=three-per-namespace " + objects("objects", older("a"), older("b"), older("z")), exit(3, "already has three Clusters")},
		{"addon-before-upgrade", upgrade + addon("2"), exit(3, "install job Pending needs a complete Job; to go on, pass --assume install addon-before-upgrade healthy check NotReached")},
		{"addon-before-upgrade", upgrade + "--assume=install", exit(3, "found no Deployment metrics-server in namespace kube-system in the workload cluster")},
		{"addon-before-upgrade", upgrade + "--assume=install " + addon("1"), exit(3, "not available at its new version")},
		{"addon-before-upgrade", upgrade + "--assume=install " + addon("2"), exit(0, "Passed")},
		{"conformance-after-upgrade", "AfterClusterUpgrade --to=v1.34.1", exit(3, "needs a complete Job")},
		{"backup-before-delete", "BeforeClusterDelete --assume=backup " + backup("uid-prod", "PartiallyFailed"), exit(3, "not Completed")},
		{"backup-before-delete", "BeforeClusterDelete --assume=backup " + backup("uid-prod", "Completed"), exit(0, "Passed")},
		{"backup-before-delete", "BeforeClusterDelete --assume=backup " + backup("uid-other", "Completed"), exit(3, "not Completed")},
		{"load-balancers-before-delete", "BeforeClusterDelete " + service("LoadBalancer"), exit(3, "delete these Services first: shop/web")},
		{"load-balancers-before-delete", "BeforeClusterDelete " + service("ClusterIP"), exit(0, "Passed")},
		{"load-balancers-before-delete", "BeforeClusterDelete", exit(0, "Note: a check reads the kind Service, and --workload-objects adds none")},
		{"weekend-with-approval", upgrade + "--assume=sign-off --at=2027-01-10T02:59Z", exit(0, "the window is open")},
		{"weekend-with-approval", upgrade + "--assume=sign-off --at=2027-12-25T23:00:00+01:00", exit(3, "opens on Saturday 2028-01-08 at 22:00 (Europe/Berlin)")},
		{"staging-before-production", upgrade + staging("v1.33.4", "True"), exit(3, "not every staging Cluster is available at v1.34.1")},
		{"staging-before-production", upgrade + staging("v1.34.1", "False"), exit(3, "not every staging Cluster")},
		{"staging-before-production", upgrade + "--assume=staging-first " + staging("v1.34.1", "True"), exit(3, "needs an upgrade slot")},
		{"one-drain-at-a-time", drain + "--at=2027-01-05T05:00Z " + machine("machine", "a") + " " + machine("objects", "b"), exit(0, "Passed")},
		{"one-drain-at-a-time", drain + "--at=2027-01-05T05:00Z " + machine("machine", "b") + " " + machine("objects", "a"), exit(3, "was deleted first")},
		{"one-drain-at-a-time", drain + "--at=2027-01-05T15:00Z " + machine("machine", "a"), exit(3, "opens on Tuesday 2027-01-05 at 23:00")},
		{"one-drain-at-a-time", drain + "--cause=Remediation " + machine("machine", "a"), exit(0, "NotSelected when is false")},
	} {
		tested[examples+tc.file+".yaml"] = true
		NewWithT(t).Expect(run(t, append(strings.Fields(tc.args), "--policy", examples+tc.file+".yaml")...)).To(tc.want, "%s: %s", tc.file, tc.args)
	}
	NewWithT(t).Expect(filepath.Glob(examples + "*")).To(HaveEach(BeKeyOf(tested)))
}

// TestPoliciesInTheDocs takes each block of YAML that is a whole policy or a single step.
func TestPoliciesInTheDocs(t *testing.T) {
	g, found := NewWithT(t), 0
	for _, page := range []string{"README.md", "docs/policies.md"} {
		text, err := os.ReadFile("../../../../" + page)
		g.Expect(err).NotTo(HaveOccurred())
		for _, block := range regexp.MustCompile("(?s)```yaml\n((?:apiVersion: sdk|- name:).*?)```").FindAllStringSubmatch(string(text), -1) {
			manifest := block[1]
			if strings.HasPrefix(manifest, "-") {
				manifest = header + "spec:\n  hooks: [BeforeClusterUpgrade]\n  steps:\n  " + strings.ReplaceAll(manifest, "\n", "\n  ")
			}
			g.Expect(run(t, "BeforeClusterUpgrade", "--from=v1.33.4", "--to=v1.34.1", "--at=2027-01-06T12:00Z", "--policy", write(t, manifest))).To(MatchRegexp("^[03]: POLICY"), manifest)
			found++
		}
	}
	g.Expect(found).To(BeNumerically(">=", 7))
}

func TestFilesAreReadAsPeopleHaveThem(t *testing.T) {
	g := NewWithT(t)
	const plain = header + "spec:\n  hooks: [BeforeClusterCreate]\n  steps:\n  - name: up\n    check: {expression: \"!isTrue(cluster, 'Available')\", message: zu früh}\n"
	asJSON, err := yaml.YAMLToJSON([]byte(plain))
	g.Expect(err).NotTo(HaveOccurred())
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, "\n", "\r\n"))
	g.Expect(err).NotTo(HaveOccurred())
	for name, content := range map[string]string{
		"from PowerShell":     utf16,
		"among other objects": "# Source: chart\n---\n" + cluster + "---\n" + plain + "---\n",
		"as a JSON list":      `{"kind": "List", "items": [` + string(asJSON) + "]}",
		"with a status":       plain + "status: {selectedClusters: 3}\n",
	} {
		g.Expect(run(t, "BeforeClusterCreate", "--policy", write(t, content))).To(exit(3, "gate up check Waiting zu früh"), name)
	}
	g.Expect(strings.TrimPrefix(run(t, "BeforeClusterCreate", "--policy", write(t, plain), "--at=2027-01-01T00:00Z", "-o", "json"), "3: ")).To(MatchJSON(`{
		"hook": "BeforeClusterCreate", "time": "2027-01-01T00:00:00Z", "outcome": "Blocked",
		"policies": [{"name": "gate", "outcome": "Blocked", "steps": [{"name": "up", "type": "check", "state": "Waiting", "message": "zu früh"}]}]}`))
}

func TestAV1beta1ClusterIsConverted(t *testing.T) {
	old := write(t, "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\nmetadata: {name: old}\nspec: {topology: {class: gold, version: v1.33.4}}")
	gate := write(t, header+`spec: {hooks: [BeforeClusterCreate], steps: [{name: a, check: {
		expression: "cluster.spec.topology.classRef.name == 'gold' && objects.size() == 1", objects: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster}}}]}`)
	NewWithT(t).Expect(run(t, "BeforeClusterCreate", "--policy", gate, "--cluster", old)).To(exit(0, "converted from v1beta1 without its status"))
}

func TestTheOutputSaysWhatWasNotChecked(t *testing.T) {
	g := NewWithT(t)
	const spec = "spec: {hooks: [BeforeClusterCreate], steps: [{name: a, approval: {}}], "
	byNamespace := write(t, header+spec+"namespaceSelector: {matchLabels: {tier: gold}}}")
	g.Expect(run(t, "BeforeClusterCreate", "--policy", byNamespace)).To(exit(3, "is assumed to match, because --objects has no Namespace team-a"))
	g.Expect(run(t, "BeforeClusterCreate", "--policy", byNamespace, "--objects", write(t, "apiVersion: v1\nkind: Namespace\nmetadata: {name: team-a}"))).
		To(exit(0, "NotSelected namespaceSelector does not match Note: no policy applies"))
	g.Expect(run(t, "BeforeClusterCreate", "--policy", examples+"quota.yaml", "--objects", write(t, "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: a}"))).
		To(exit(3, "no such key: creationTimestamp Note: a manifest lacks the fields"))
	g.Expect(run(t, "BeforeClusterCreate", "--policy", write(t, header+spec+"mode: Audit}"))).To(exit(0, "gate would block, but is in Audit mode"))
}

func TestBadInputExitsWithStatus2(t *testing.T) {
	good := "--policy=" + examples + "weekend-with-approval.yaml"
	file := func(content string) string { return "BeforeClusterCreate --policy=" + write(t, content) }
	check := func(expression string) string {
		return file(header + `spec: {hooks: [BeforeClusterCreate], steps: [{name: a, check: {expression: "` + expression + `"}}]}`)
	}
	for args, want := range map[string]string{
		check("cluster.spec.pased"):                         "HookPolicy gate: spec.steps[0].check.expression: Invalid value: line 1, column 13: undefined field 'pased'",
		check("lists.range(999999999).all(a, true)"):        "cost limit",
		file(header + "spec: {step: []}"):                   `unknown field "spec.step"`,
		file(strings.Replace(header, "Policy", "Polcy", 1)): "a policy needs `apiVersion",
		file(cluster):                                  "it holds no HookPolicy, only: Cluster prod",
		"BeforeClusterUpgrade " + good:                 "needs --from VERSION and --to VERSION",
		"BeforeMachineDrain " + good:                   "needs --machine FILE",
		"GeneratePatches " + good:                      "a policy cannot have the hook GeneratePatches",
		"BeforeClusterCreate --at=Saturday " + good:    "needs a date, a time and an offset",
		"BeforeClusterCreate --assume=weekend " + good: `the file has ["sign-off"]`,
		"BeforeClusterCreate --policy=-":               "only one flag can read standard input",
	} {
		NewWithT(t).Expect(run(t, strings.Fields(args)...)).To(exit(2, want), args)
	}
}
