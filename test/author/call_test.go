package author_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/runtimetest"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

func TestCallShowsEachAnswerAndTheClientsAggregate(t *testing.T) {
	g := NewWithT(t)
	extension := handwritten(
		strings.Join([]string{offer("a", create), offer("b", create), offer("c", create, `"failurePolicy":"Ignore"`), offer("d", create)}, ","),
		map[string]http.HandlerFunc{
			"beforeclustercreate/a": says(`{"status":"Success","retryAfterSeconds":30,"message":"quota"}`),
			"beforeclustercreate/b": says(`{"status":"Success","retryAfterSeconds":5,"message":"\u001b[2Jbackup"}`),
			"beforeclustercreate/c": saysWith(500, "oops"),
			"beforeclustercreate/d": says(success),
		})
	target := serve(t, extension)

	r := run(t, "", "call beforeCLUSTERcreate", target)
	g.Expect(r).To(exit(3, `BeforeClusterCreate: Blocked for 5s: a: quota; b: \x1b[2Jbackup`))
	g.Expect(r.Out).To(MatchRegexp(`(?m)^a +Blocked for 30s +[\d.]+ms +quota\n.*\nc +Ignored +[\d.]+ms +no usable answer: HTTP 500.*\nd +Passed`))
	g.Expect(run(t, "", "call before-cluster-create --handler d", target)).To(exit(0, "BeforeClusterCreate: Passed"))
	g.Expect(run(t, "", "call BeforeClusterCreate --handler e", target)).To(exit(2, "use one of a, b, c, d"))
	g.Expect(run(t, "", "call BeforeClusterDelete", target)).To(exit(1, "has no handler of BeforeClusterDelete"))

	env := runtimetest.New(runtimeclient.Options{Catalog: hookcatalog.New()})
	g.Expect(env.Serve(t.Context(), runtimeregistry.Extension{Name: "ext"}, extension)).To(Succeed())
	want, err := runtimeclient.CallAll(t.Context(), env.Client(), v1alpha2.BeforeClusterCreate, nil, &v1alpha2.BeforeClusterCreateRequest{})
	g.Expect(err).NotTo(HaveOccurred())
	got := decoded[struct {
		Aggregate v1alpha2.BeforeClusterCreateResponse
	}](t, run(t, "", "call BeforeClusterCreate -o json", target)).Aggregate
	g.Expect(got.RetryAfterSeconds).To(Equal(want.RetryAfterSeconds))
	g.Expect(got.Message).To(Equal(strings.ReplaceAll(want.Message, ".ext", "")))

	g.Expect(run(t, "", "call", create, serve(t, single(create, says(`{"status":"Failure","message":"no"}`))))).To(exit(1, "Failed: h: no"))
}

func TestCallAppliesPatches(t *testing.T) {
	g := NewWithT(t)
	call := func(patch string) result {
		return run(t, "", "call GeneratePatches", serve(t, single("GeneratePatches", says(patching(patch)))))
	}
	g.Expect(call(`{"spec":{"lost":1,"template":{"spec":{"kept":1}}}}`)).To(exit(0,
		"--- KubeadmControlPlaneTemplate fake-control-plane", "\n+      kept: 1\n", "Cluster API drops the change", "/spec/lost", "h changes 1 of 5 templates"))
	g.Expect(call(`[{"op":"remove","path":"/nothing"}]`)).To(exit(1, "does not apply"))
}

func TestATargetFromAFile(t *testing.T) {
	g, leaf, bodies := NewWithT(t), testpki.Leaf(t, "ext.ns.svc"), make(chan string, 10)
	server := testpki.Serve(t, leaf, http.StripPrefix("/prefix", single(create, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		says(success)(w, r)
	})))
	const config = `apiVersion: runtime.cluster.x-k8s.io/v1alpha1
kind: ExtensionConfig
metadata: {name: ext, annotations: {runtime.cluster.x-k8s.io/inject-ca-from-secret: ns/tls}}
spec:
  clientConfig: {service: {namespace: ns, name: ext, path: prefix}, caBundle: "%s"}
  namespaceSelector: {matchLabels: {a: b}}
  settings: {kept: config, replaced: config}
  handlerOverrides: [{name: h, timeoutSeconds: 20}]
`
	both := fmt.Sprintf(config, base64.StdEncoding.EncodeToString(leaf.CA)) + "---\n" + prodCluster
	resolve := "--resolve ext.ns.svc:443:" + server.Listener.Addr().String()

	g.Expect(run(t, both, "discover -f -", resolve)).To(exit(0, "h        BeforeClusterCreate  v1alpha1  20s      Fail"))
	g.Expect(run(t, both, "discover -f - -o json", resolve).Out).To(MatchJSON(
		`{"endpoint":"https://ext.ns.svc:443/prefix","handlers":[` + offer("h", create, `"timeoutSeconds":20,"failurePolicy":"Fail"`) + `]}`))
	g.Expect(run(t, both, "call", create, "--setting replaced=flag --cluster - -f", file(t, "all.yaml", both), resolve)).To(exit(0))
	g.Expect(bodies).To(Receive(And(ContainSubstring(`"settings":{"kept":"config","replaced":"flag"}`), ContainSubstring(`"name":"prod"`))))

	g.Expect(run(t, fmt.Sprintf(config, ""), "discover -f -", resolve)).To(exit(2, `ca.crt of Secret "ns/tls"`))
	g.Expect(run(t, fmt.Sprintf(config, ""), "discover -f - --ca-file", file(t, "ca.crt", string(leaf.CA)), resolve)).To(exit(0))
}

func TestBadInputExitsTwoBeforeAnyCall(t *testing.T) {
	target := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the extension was called") }))
	for cause, c := range map[string]struct{ line, stdin string }{
		"did you mean BeforeClusterCreate?":         {"call BeforClusterCraete " + target, ""},
		"use one of AfterClusterUpgrade":            {"call nothing " + target, ""},
		"runtime-sdk discover":                      {"call Discovery " + target, ""},
		"exactly one of --url":                      {"discover", ""},
		"takes no arguments":                        {"check quota", ""},
		"only over HTTPS":                           {"discover --url http://127.0.0.1", ""},
		"is not KEY=VALUE":                          {"check --setting a " + target, ""},
		"is not HOST:PORT:ADDR:PORT":                {"check --resolve a " + target, ""},
		"both read standard input":                  {"call " + create + " -f - --cluster -", ""},
		"missing.yaml: no such file":                {"check --cluster missing.yaml " + target, ""},
		"standard input: it holds 2 objects":        {"call " + create + " --cluster - " + target, prodCluster + "---\n" + prodCluster},
		"no BeforeClusterCreateRequest, only: Clus": {"call " + create + " --request - " + target, prodCluster},
		"did you mean BeforeClusterCreateRequest?":  {"call " + create + " --request - " + target, "kind: BeforeClusterCreate"},
		`unknown field "spec.topology.classRef"`:    {"call " + create + " --request - " + target, "cluster: {apiVersion: cluster.x-k8s.io/v1beta1, spec: {topology: {classRef: {}}}}"},
		"did you mean cluster.spec?":                {"call " + create + " --request - " + target, "spec: {}"},
		"needs a uid of its own":                    {"call GeneratePatches --request - " + target, "items: [{object: {}}]"},
		"pass --url twice":                          {"diff GeneratePatches --request - " + target, ""},
		"no .json, .yaml or .yml file":              {"diff GeneratePatches --request " + t.TempDir() + " " + target + " " + target, ""},
	} {
		t.Run(cause, func(t *testing.T) {
			r := run(t, c.stdin, c.line)
			NewWithT(t).Expect(r).To(exit(2, cause))
			NewWithT(t).Expect(r.Errors).NotTo(ContainSubstring("Usage:"))
		})
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	g := NewWithT(t)
	g.Expect(run(t, "", "discover --url https://"+testenv.FreeAddress(t))).To(exit(1, "Check that the extension is running"))
	r := run(t, "", "discover --url", strings.Replace(testpki.Serve(t, testpki.Leaf(t), says(success)).URL, "//", "//user:secret@", 1))
	g.Expect(r).To(exit(1, "not trusted", "--ca-file"))
	g.Expect(r.Errors).NotTo(ContainSubstring("secret"))
}

func TestCompletion(t *testing.T) {
	g := NewWithT(t)
	g.Expect(run(t, "", "__complete call generate").Out).To(HavePrefix("GeneratePatches\nGenerateUpgradePlan\n:"))
	g.Expect(run(t, "", "__complete new x --hooks UpdateMachine,valid").Out).To(HavePrefix("UpdateMachine,ValidateTopology\n:"))
}
