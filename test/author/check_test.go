package author_test

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const create = "BeforeClusterCreate"

// The checks themselves are tested in internal/cli/conformance.
func TestCheckPrintsJSONAndFailsOnlyOnErrors(t *testing.T) {
	g := NewWithT(t)
	type report struct {
		Handlers []string
		Findings []map[string]string
	}

	failed := run(t, "", "check -o json", serve(t, single(create, says(`{}`))))
	g.Expect(failed).To(exit(1))
	g.Expect(decoded[report](t, failed)).To(And(HaveField("Handlers", ConsistOf("h")), HaveField("Findings", ConsistOf(And(
		HaveKeyWithValue("severity", "error"), HaveKeyWithValue("rule", "missing-status"), HaveKeyWithValue("subject", "handler h"), HaveKey("problem"), HaveKey("mend"))))))

	g.Expect(run(t, "", "check -o json", serve(t, handwritten("", nil)))).To(exit(0, `"rule": "no-handlers"`, `"result": "Incomplete"`))
	g.Expect(run(t, "", "check --strict", serve(t, handwritten("", nil)))).To(exit(1, "Failed: 0 handlers called, 0 errors, 1 warning."))
	g.Expect(run(t, "", "check --url https://"+testenv.FreeAddress(t))).To(exit(1, "cannot connect", "[no-answer]", "Failed: 0 handlers called, 1 error, 0 warnings."))
}

func TestCheckSendsAFakeClusterTwice(t *testing.T) {
	g, bodies := NewWithT(t), make(chan string, 10)
	target := serve(t, single("BeforeClusterDelete", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		says(`{"status":"Failure","message":"\u001b[2Jno"}`)(w, r)
	}))
	g.Expect(run(t, "", "check --setting a=b", target)).To(exit(0, `it answers Failure: \x1b[2Jno`, "Fix: ", "Incomplete: 1 handler called, 0 errors, 1 warning."))
	first := <-bodies
	g.Expect(first).To(And(ContainSubstring(`"name":"fake-cluster","namespace":"runtime-sdk-fake"`), ContainSubstring(`"settings":{"a":"b"}`)))
	g.Expect(bodies).To(Receive(Equal(first)))

	g.Expect(run(t, "kind: BeforeClusterDeleteRequest\ncluster: {metadata: {name: mine}}", "check --request -", target)).To(exit(0))
	g.Expect(bodies).To(Receive(ContainSubstring(`"name":"mine"`)))
}

func TestCheckReadsHooksOfOnesOwnFromTheirDocument(t *testing.T) {
	const group = "hooks.maintenance.example.com"
	g, extension := NewWithT(t), mockext.New(t)
	extension.ReplyWith(mockext.Discovery, func(call mockext.Call) mockext.Reply {
		if !strings.Contains(string(call.Body), group) {
			return mockext.Reply{Body: mockext.Discovered()}
		}
		return mockext.Reply{Body: mockext.Discovered(offer("h", group+"/v1/BeforeCordon"))}
	})
	bodies := make(chan string, 10)
	extension.ReplyWith("h", func(call mockext.Call) mockext.Reply {
		bodies <- string(call.Body)
		return mockext.Reply{Body: mockext.Block(5, "wait")}
	})
	check := "check --strict --url " + extension.URL() + " --ca-file " + file(t, "ca.crt", string(extension.CA()))
	withDocument := check + " --openapi " + filepath.Join(testenv.Root(), "examples", "node-maintenance", "openapi.yaml")
	const head = `"apiVersion":"` + group + `/v1","kind":"BeforeCordonRequest"`

	g.Expect(run(t, "", check)).To(exit(1, "it lists no handlers"))
	g.Expect(run(t, "", withDocument)).To(exit(0, "Passed: 1 handler called"))
	g.Expect([]string{<-bodies, <-bodies}).To(HaveEach(MatchJSON(`{` + head + `,"nodeName":"fake"}`)))
	g.Expect(run(t, `{`+head+`,"nodeName":"n","settings":{"a":"1"}}`, withDocument, "--request - --setting b=2")).To(exit(0))
	g.Expect(<-bodies).To(MatchJSON(`{` + head + `,"nodeName":"n","settings":{"a":"1","b":"2"}}`))

	for cause, request := range map[string]string{
		"nodeName is required":            `{` + head + `}`,
		`unknown field "taint"`:           `{` + head + `,"nodeName":"n","taint":[]}`,
		"taints must be of type array":    `{` + head + `,"nodeName":"n","taints":1}`,
		"has several versions: add an ap": `{"kind":"BeforeCordonRequest","nodeName":"n"}`,
	} {
		g.Expect(run(t, request, withDocument, "--request -")).To(exit(2, cause))
	}
	g.Expect(run(t, prodCluster, check, "--openapi -")).To(exit(2, "not an OpenAPI 3 document"))
}

func TestCheckKnowsWhatTheClustersTopologySets(t *testing.T) {
	g := NewWithT(t)
	const cluster = prodCluster + "spec: {topology: {classRef: {name: a}, version: v1.34.0, controlPlane: {%s}}}"
	drain := serve(t, single("GeneratePatches", says(patching(`{"spec":{"template":{"spec":{"machineTemplate":{"spec":{"deletion":{"nodeDrainTimeoutSeconds":300}}}}}}}`))))
	g.Expect(run(t, fmt.Sprintf(cluster, "deletion: {nodeDrainTimeoutSeconds: 10}"), "check --cluster -", drain)).To(exit(1, "[patch-dropped]"))
	g.Expect(run(t, fmt.Sprintf(cluster, ""), "check --cluster -", drain)).To(exit(0, "Note: The files have no ClusterClass", "Passed: "))
	g.Expect(run(t, fmt.Sprintf(cluster, ""), "check --cluster - --class", file(t, "class.yaml", prodCluster), drain)).To(exit(2, "the files have no ClusterClass a"))
}

func TestCheckAsksForThePlanFromAnyVersion(t *testing.T) {
	g := NewWithT(t)
	const cluster = prodCluster + "spec: {topology: {classRef: {name: a}, version: v1.34.0}}"
	straight := serve(t, single("GenerateUpgradePlan", says(`{"status":"Success","controlPlaneUpgrades":[{"version":"v1.34.0"}]}`)))
	g.Expect(run(t, cluster, "check --cluster -", straight)).To(exit(0))
	g.Expect(run(t, cluster, "check --cluster - --from v1.32.0", straight)).To(exit(1, "skips a minor release [invalid-plan]"))
	g.Expect(run(t, cluster, "check --cluster - --from banana", straight)).To(exit(2, "banana"))
}

func TestCheckDoesNotPassWhatItCouldNotCheck(t *testing.T) {
	g := NewWithT(t)
	// Upstream's helper answers like this for each template that a handler leaves alone.
	g.Expect(run(t, "", "check", serve(t, single("GeneratePatches", says(patching("[]")))))).To(exit(0, "[no-patches]", "Incomplete"))

	var calls atomic.Int32
	g.Expect(run(t, "", "check", serve(t, single("GenerateUpgradePlan", func(w http.ResponseWriter, r *http.Request) {
		status := map[bool]string{true: "Success", false: "Failure"}[calls.Add(1) == 1]
		says(`{"status":"`+status+`","controlPlaneUpgrades":[{"version":"banana"}]}`)(w, r)
	})))).To(exit(0, "[refused-sample]", "Incomplete"))
}
