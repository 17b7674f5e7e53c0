package author_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/certs"
	"github.com/capi-runtime/runtime-sdk/internal/conformance"
	"github.com/capi-runtime/runtime-sdk/internal/testenv"
	"github.com/capi-runtime/runtime-sdk/internal/testpki"
)

const create = "BeforeClusterCreate"

// expectFindings runs check, and compares its findings with want, each "<severity> <rule>".
func expectFindings(t *testing.T, target string, want ...string) {
	t.Helper()
	g, r := NewWithT(t), run(t, "", "check -o json", target)
	var found []string
	for _, f := range decoded[conformance.Report](t, r).Findings {
		g.Expect(f.Mend).NotTo(BeEmpty())
		found = append(found, fmt.Sprint(f.Severity, " ", f.Rule))
	}
	g.Expect(found).To(ConsistOf(want), r.Out)
	if strings.Contains(strings.Join(want, " "), "error ") {
		g.Expect(r).To(exit(1))
	} else {
		g.Expect(r).To(exit(0))
	}
}

// inTurn gives each call the next answer.
func inTurn(answers ...string) http.HandlerFunc {
	var calls atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) { says(answers[int(calls.Add(1))%len(answers)])(w, r) }
}

func TestCheckCatchesMistakes(t *testing.T) {
	ok := map[string]http.HandlerFunc{"beforeclustercreate/h": says(success)}
	const addA, addB = `{"op":"add","path":"/spec/template/spec/a","value":1}`, `{"op":"add","path":"/spec/template/spec/b","value":1}`
	for name, c := range map[string]struct {
		extension http.Handler
		want      []string
	}{
		"nothing wrong":              {single(create, says(`{"status":"Success","message":null,"retryAfterSeconds":5}`)), nil},
		"operations in any order":    {single("GeneratePatches", inTurn(patching("["+addA+","+addB+"]"), patching("["+addB+","+addA+"]"))), nil},
		"a path without the name":    {handwritten(offer("h", create), map[string]http.HandlerFunc{"beforeclustercreate": says(success)}), []string{"error path-without-name"}},
		"no path":                    {handwritten(offer("h", create), nil), []string{"error path-not-served"}},
		"no discovery":               {http.NotFoundHandler(), []string{"error path-not-served"}},
		"no handlers":                {handwritten("", nil), []string{"warning no-handlers"}},
		"a trailing slash":           {handwritten(offer("h", create), map[string]http.HandlerFunc{"beforeclustercreate/h/": says(success)}), []string{"error redirect"}},
		"duplicate names":            {handwritten(offer("h", create)+","+offer("h", create), ok), []string{"error duplicate-name"}},
		"a 60 s timeout":             {handwritten(offer("h", create, `"timeoutSeconds":60`), ok), []string{"error invalid-timeout"}},
		"a missing status":           {single(create, says(`{"retryAfterSeconds":0}`)), []string{"error missing-status"}},
		"another status":             {single(create, says(`{"status":"Failed"}`)), []string{"error schema"}},
		"a wrong type":               {single(create, says(`{"status":"Success","retryAfterSeconds":"5"}`)), []string{"error schema"}},
		"a misspelt gate":            {single(create, says(`{"status":"Success","retry_after_seconds":5,"mesage":""}`)), []string{"error misspelt-retry", "warning unknown-field"}},
		"a negative wait":            {single(create, says(`{"status":"Success","retryAfterSeconds":-1}`)), []string{"error negative-retry"}},
		"a gate that cannot block":   {single("AfterControlPlaneInitialized", says(`{"status":"Success","retryAfterSeconds":5}`)), []string{"error cannot-block"}},
		"not JSON":                   {single(create, says(`ok`)), []string{"error invalid-json"}},
		"Failure as HTTP 500":        {single(create, saysWith(500, `{"status":"Failure","message":"no"}`)), []string{"error failure-as-http-error"}},
		"Failure as it should be":    {single(create, says(`{"status":"Failure","message":"no"}`)), []string{"warning refused-sample"}},
		"a message that differs":     {single(create, inTurn(`{"status":"Success","message":"1"}`, `{"status":"Success","message":"2"}`)), []string{"error unstable-message"}},
		"a patch that differs":       {single("GeneratePatches", inTurn(patching("["+addA+"]"), patching("["+addB+"]"))), []string{"error unstable-patch"}},
		"a patch that fails":         {single("GeneratePatches", says(patching(`[{"op":"add","path":"/spec/template/spec/x/y","value":1}]`))), []string{"error patch-does-not-apply"}},
		"a patch for no item":        {single("GeneratePatches", says(strings.Replace(patching(`{}`), "fake-item-2", "other", 1))), []string{"error patch-does-not-apply"}},
		"a patch that is not base64": {single("GeneratePatches", says(`{"status":"Success","items":[{"uid":"fake-item-2","patchType":"JSONPatch","patch":"[]"}]}`)), []string{"error invalid-json"}},
		"a patch outside the spec":   {single("GeneratePatches", says(patching(`{"spec":{"files":[1]}}`))), []string{"error patch-dropped"}},
		"a patch of a managed field": {single("GeneratePatches", says(patching(`{"spec":{"template":{"spec":{"replicas":1}}}}`))), []string{"error patch-dropped"}},
		"a patch that explodes": {
			single("GeneratePatches", says(patching(`[{"op":"add","path":"/x","value":[1]}`+strings.Repeat(`,{"op":"copy","from":"/x","path":"/x/-"}`, 60)+`]`))),
			[]string{"error patch-does-not-apply"},
		},
		"an in-place patch that fails": {single("CanUpdateMachine", says(`{"status":"Success","machinePatch":{"patchType":"JSONPatch","patch":"e30="}}`)), []string{"error patch-does-not-apply"}},
		"a variable with no schema":    {single("DiscoverVariables", says(`{"status":"Success","variables":[{"name":"a","required":false}]}`)), []string{"error schema"}},
		"a crash with no topology": {single(create, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); !bytes.Contains(body, []byte(`"topology"`)) {
				panic(http.ErrAbortHandler)
			}
			says(success)(w, r)
		}), []string{"warning needs-topology"}},
		"a hook that stock lacks":     {handwritten(offer("h", "BeforeMachineDrain"), nil), []string{"error stock-rejects", "warning unchecked-hook"}},
		"a hook in the wrong case":    {single("beforeClusterCreate", says(success)), []string{"error stock-rejects"}},
		"several mistakes, all found": {handwritten(offer("h", create, `"timeoutSeconds":60`)+","+offer("i", create)+","+offer("No_Label", create), map[string]http.HandlerFunc{"beforeclustercreate/h": says(`{}`)}), []string{"error invalid-timeout", "error invalid-discovery", "error missing-status", "error path-not-served"}},
	} {
		t.Run(name, func(t *testing.T) { expectFindings(t, serve(t, c.extension), c.want...) })
	}
}

func TestCheckLooksAtTheCertificate(t *testing.T) {
	extension := single(create, says(success))
	until := func(left time.Duration) string {
		authority, err := certs.NewAuthority()
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		leaf, err := authority.IssueUntil(time.Now().Add(left))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return serveAs(t, leaf, extension)
	}
	expectFindings(t, until(48*time.Hour), "warning certificate-expiring")
	expectFindings(t, until(-time.Minute), "error certificate-expired")

	leaf := testpki.Leaf(t)
	address := testpki.Serve(t, leaf, extension).Listener.Addr().String()
	expectFindings(t, "--url https://ext.ns.svc --resolve ext.ns.svc:443:"+address+" --ca-file "+file(t, "ca.crt", string(leaf.CA)), "error certificate-host")
	expectFindings(t, "--url https://"+address+" --ca-file "+file(t, "ca.crt", string(testpki.Leaf(t).CA)), "error certificate-untrusted")
	expectFindings(t, "--url https://"+testenv.FreeAddress(t), "error no-answer")
}

func TestCheckSendsAFakeClusterTwice(t *testing.T) {
	g, bodies := NewWithT(t), make(chan string, 10)
	target := serve(t, single("BeforeClusterDelete", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		says(`{"status":"Failure","message":"\u001b[2Jno"}`)(w, r)
	}))
	g.Expect(run(t, "", "check --setting a=b", target)).To(exit(0, `it answers Failure: \x1b[2Jno`, "Mend: ", "Passed: 1 handler called, 0 errors, 1 warning."))
	first := <-bodies
	g.Expect(first).To(And(ContainSubstring(`"name":"fake-cluster","namespace":"runtime-sdk-fake"`), ContainSubstring(`"settings":{"a":"b"}`)))
	g.Expect(bodies).To(Receive(Equal(first)))

	g.Expect(run(t, "kind: BeforeClusterDeleteRequest\ncluster: {metadata: {name: mine}}", "check --request -", target)).To(exit(0))
	g.Expect(bodies).To(Receive(ContainSubstring(`"name":"mine"`)))
}
