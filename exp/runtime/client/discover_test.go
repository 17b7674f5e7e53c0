package client_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

func offers(handlers ...string) http.HandlerFunc {
	return says(`{"status":"Success","handlers":[` + strings.Join(handlers, ",") + `]}`)
}

func (r *rig) discover(url string) ([]runtimeregistry.Handler, error) {
	return r.client.Discover(r.ctx, runtimeregistry.Extension{Name: "ext", URL: url, CABundle: r.leaf.CA})
}

func TestDiscoverListsHandlersWithDefaults(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.serve(offers(
		`{"name":"b","requestHook":{"apiVersion":"other.example.com/v1","hook":"Unknown"},"timeoutSeconds":30,"failurePolicy":"Ignore"}`,
		`{"name":"a","requestHook":{"apiVersion":"test.example.com/v1","hook":"beforeBackup"}}`,
	))

	r.Expect(r.discover(m.URL() + "/prefix")).To(Equal([]runtimeregistry.Handler{
		{Name: "a", Hook: backupV1, Timeout: 10 * time.Second, FailurePolicy: hooks.FailurePolicyFail},
		{Name: "b", Hook: runtimecatalog.GroupVersionHook{Group: "other.example.com", Version: "v1", Hook: "Unknown"}, Timeout: 30 * time.Second, FailurePolicy: hooks.FailurePolicyIgnore},
	}))

	r.Expect(m.URIs()).To(ConsistOf("/prefix/hooks.runtime.cluster.x-k8s.io/v1alpha1/discovery?timeout=10s"))
	var request hooks.DiscoveryRequest
	r.Expect(json.Unmarshal([]byte(m.Bodies()[0]), &request)).To(Succeed())
	r.Expect(request.Hooks).To(And(HaveLen(len(testCatalog().Definitions())), ContainElements(
		hooks.HookReference{APIVersion: "test.example.com/v1", Hook: "BeforeBackup"},
		hooks.HookReference{APIVersion: "test.example.com/v2", Hook: "BeforeBackup"},
	)))
	r.Expect(r.try("a")).To(Succeed())
	r.Expect(m.Total()).To(Equal(1), "Discover must not register")
}

func TestDiscoverListsEveryProblem(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	const hook = `"requestHook":{"apiVersion":"test.example.com/v2","hook":"BeforeBackup"}`
	m := r.serve(offers(
		`{"name":"Bad\u001b",`+hook+`}`,
		`{"name":"empty"}`,
		`{"name":"proposal","requestHook":{"apiVersion":"hook.runtime.cluster.x-k8s.io/v1alpha1","hook":"generatePatches"}}`,
		`{"name":"slow",`+hook+`,"timeoutSeconds":31,"failurePolicy":"ignore"}`,
		`{"name":"twice",`+hook+`}`, `{"name":"twice",`+hook+`}`,
	))

	_, err := r.discover(m.URL())

	invalid, ok := errors.AsType[*runtimeclient.InvalidDiscoveryError](err)
	r.Expect(ok).To(BeTrue(), "%v", err)
	r.Expect(invalid.Problems).To(HaveExactElements(
		HavePrefix(`handler "Bad\x1b": name must be a DNS-1123 label`),
		HavePrefix(`handler "empty": requestHook.apiVersion`),
		HavePrefix(`handler "empty": requestHook.hook`),
		HaveSuffix("which is spelled hooks.runtime.cluster.x-k8s.io"),
		HavePrefix(`handler "slow": failurePolicy "ignore"`),
		HavePrefix(`handler "slow": timeoutSeconds 31`),
		Equal(`handler "twice": name is used more than once`),
	))
}

func TestDiscoverNamesAFaultAndNeverBacksOff(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", unavailable)
	r.startBackoff("a")

	for want, handler := range map[string]http.HandlerFunc{
		"HTTP 503":                    unavailable,
		"ext failed: starting":        says(`{"status":"Failure","message":"starting"}`),
		"no status":                   says(`{"handlers":[]}`),
		"513 handlers, more than 512": offers(strings.Repeat("{},", 512) + "{}"),
		"larger than 2 MiB":           offers(strings.Repeat(" ", 2<<20)),
	} {
		m.HandleAll(handler)
		r.Expect(r.discover(m.URL())).Error().To(MatchError(ContainSubstring(want)))
	}
	for want, extension := range map[string]runtimeregistry.Extension{
		"not of the form https://":   {URL: "http://user:secret@127.0.0.1"},
		"caBundle is invalid":        {URL: m.URL(), CABundle: []byte("text")},
		"certificate is not trusted": {URL: m.URL(), CABundle: testpki.Leaf(t).CA},
	} {
		r.Expect(r.client.Discover(r.ctx, extension)).Error().To(And(beCallError, MatchError(And(ContainSubstring(want), Not(ContainSubstring("secret"))))))
	}
}

func TestA404AsksForDiscovery(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{MaxConcurrency: 1})
	var stale []string
	r.client.OnNotFound(func(extension string) { stale = append(stale, extension) })
	r.add("broken", answers(http.StatusInternalServerError, ""), ignore)
	m := r.add("ext", http.NotFound, ignore)

	r.Expect(r.try("a")).To(Succeed())
	r.Expect(r.discover(m.URL())).Error().To(beCallError)

	r.Expect(stale).To(ConsistOf("ext"))
}

func TestACallErrorHasAReason(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	stopped := r.serve(nil)
	stopped.Stop()
	for want, extension := range map[runtimeclient.Reason]runtimeregistry.Extension{
		runtimeclient.ReasonUnreachable:           {URL: stopped.URL()},
		runtimeclient.ReasonCertificateNotTrusted: {URL: r.serve(nil).URL(), CABundle: testpki.Leaf(t).CA},
		runtimeclient.ReasonCAInvalid:             {URL: stopped.URL(), CABundle: []byte("text")},
		runtimeclient.ReasonInvalidConfig:         {URL: "http://127.0.0.1"},
		runtimeclient.ReasonNoAnswer:              {URL: r.serve(raw("", false)).URL(), CABundle: r.leaf.CA},
		runtimeclient.ReasonInvalidAnswer:         {URL: r.serve(answers(http.StatusTeapot, "page")).URL(), CABundle: r.leaf.CA},
	} {
		_, err := r.client.Discover(r.ctx, extension)
		r.Expect(err).To(HaveField("Reason()", want))
	}

	r.register("ext", stopped.URL(), serving(runtimecatalog.GroupVersionHook{Group: backupV2.Group, Version: "v9", Hook: backupV2.Hook}))
	callErr, _ := errors.AsType[*runtimeclient.CallError](r.try("a"))
	r.Expect(callErr.Reason()).To(Equal(runtimeclient.ReasonUnknownVersion))
}
