package conformance_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli/conformance"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

const (
	service  = "ext.ns.svc"
	day      = 24 * time.Hour
	newer    = "hooks.runtime.cluster.x-k8s.io/v1alpha2/"
	addA     = `{"op":"add","path":"/spec/template/spec/a","value":1}`
	addB     = `{"op":"add","path":"/spec/template/spec/b","value":1}`
	variable = `{"status":"Success","variables":[{"name":"%s","required":false,"schema":{"openAPIV3Schema":{"type":"string"}}}]}`
)

// checks has, for each check, extensions that get only that finding, and a similar extension that gets none.
var checks = map[string]struct {
	bad  []setup
	good setup
}{
	"error certificate-host":       {[]setup{certificate(30*day, "other.ns.svc")}, certificate(30*day, "other.ns.svc", service)},
	"error certificate-expired":    {[]setup{certificate(-time.Minute, service)}, certificate(365*day, service)},
	"warning certificate-expiring": {[]setup{certificate(20*day, service)}, certificate(22*day, service)},
	"error certificate-untrusted": {
		[]setup{func(e *extension) { e.ca = testpki.Leaf(e.t).CA }},
		func(e *extension) { e.ca = append(testpki.Leaf(e.t).CA, e.CA()...) },
	},

	"error no-answer": {[]setup{
		replies("h", 503, ""), replies("h", 500, "a stack trace"), replies("h", 500, mockext.Fail("handler h panicked")),
		func(e *extension) {
			e.HandleAll(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		},
	}, replies("h", 200, mockext.Pass)},
	"error redirect":              {[]setup{servesAt("beforeclustercreate/h/")}, servesAt("beforeclustercreate/h")},
	"error path-without-name":     {[]setup{servesAt("beforeclustercreate")}, servesAt("beforeclustercreate/{name}")},
	"error path-not-served":       {[]setup{servesAt("BeforeClusterCreate/h"), func(e *extension) { e.HandleAll(mockext.SaysWith(405, "")) }, replies(mockext.Discovery, 404, "")}, servesAt("{hook}/h")},
	"error failure-as-http-error": {[]setup{replies("h", 500, mockext.Fail("no"))}, replies("h", 200, mockext.Block(5, "no"))},
	"warning slow":                {[]setup{takes(6 * time.Second)}, takes(5 * time.Second)},

	"error invalid-json": {[]setup{
		replies("h", 200, ""), answers(create, `ok`), answers(create, mockext.Pass+"x"),
		answers("GeneratePatches", `{"status":"Success","items":[{"uid":"fake-item-2","patchType":"JSONPatch","patch":"[]"}]}`),
	}, answers(create, " "+mockext.Pass+"\n")},
	"error missing-status": {[]setup{answers(create, `{"retryAfterSeconds":0}`), answers(create, `{"status":""}`)}, answers(create, `{"status":"Success","message":null}`)},
	"error schema": {[]setup{
		ownHook("v2", `{"status":"Success","warnings":"one"}`), answers(create, `{"status":"Failed"}`), answers(create, `{"status":"Success","retryAfterSeconds":"5"}`),
		answers("DiscoverVariables", `{"status":"Success","variables":[{"name":"a","schema":{"openAPIV3Schema":{"type":"string"}}}]}`),
	}, answers("DiscoverVariables", fmt.Sprintf(variable, "a"))},
	"warning unknown-field":  {[]setup{answers(create, `{"status":"Success","mesage":""}`)}, answers(create, `{"status":"Success","message":""}`)},
	"error misspelt-retry":   {[]setup{answers(create, `{"status":"Success","retry_after_seconds":5}`)}, answers(create, `{"status":"Success","retryAfterSeconds":5}`)},
	"error cannot-block":     {[]setup{answers("AfterControlPlaneInitialized", mockext.Block(5, ""))}, answers("AfterControlPlaneInitialized", mockext.Block(0, ""))},
	"error negative-retry":   {[]setup{answers(create, mockext.Block(-1, ""))}, answers(create, mockext.Block(0, ""))},
	"warning long-message":   {[]setup{answers(create, mockext.Block(1, strings.Repeat("x", 1025)))}, answers(create, mockext.Block(1, strings.Repeat("x", 1024)))},
	"warning refused-sample": {[]setup{answers(create, mockext.Fail("no"))}, answers(create, mockext.Block(1, "not yet"))},

	"error invalid-discovery": {[]setup{replies(mockext.Discovery, 200, mockext.Fail("no")), offers(mockext.Offer("No_Label", create))}, offers(mockext.Offer("a-label", create))},
	"error duplicate-name": {
		[]setup{offers(mockext.Offer("h", create), mockext.Offer("h", "BeforeClusterDelete"))},
		offers(mockext.Offer("h", create), mockext.Offer("i", create)),
	},
	"error invalid-timeout": {[]setup{offers(mockext.Offer("h", create, `"timeoutSeconds":31`))}, offers(mockext.Offer("h", create, `"timeoutSeconds":30`))},
	"warning no-handlers":   {[]setup{offers()}, offers(mockext.Offer("h", create))},
	"error stock-rejects": {
		[]setup{offers(mockext.Offer("h", "beforeClusterCreate")), offers(mockext.Offer("h", newer+create))},
		offersByCaller(mockext.Offer("h", create), mockext.Offer("h", newer+create)),
	},
	"warning hidden-from-stock": {[]setup{offersByCaller("", mockext.Offer("h", newer+create))}, offersByCaller(mockext.Offer("h", create), mockext.Offer("h", create))},
	"warning unchecked-hook":    {[]setup{offersByCaller("", mockext.Offer("h", "example.com/v1/BeforeBackup"))}, offers(mockext.Offer("h", "UpdateMachine"))},
	"warning deprecated-hook":   {[]setup{ownHook("v1", mockext.Pass)}, ownHook("v2", mockext.Pass)},

	"error unstable-message": {[]setup{func(e *extension) {
		e.AnswerWith("h", func() string { return mockext.Block(1, fmt.Sprint("call ", e.Count("h"))) })
	}, answers(create, mockext.Block(1, "tick"), mockext.Block(1, "tock"))}, progresses("accepted", "started", "waiting")},
	"error unstable-patch": {
		[]setup{patches("["+addA+"]", "["+addB+"]"), inPlace("CanUpdateMachine", "machinePatch", `{"spec":{"version":"v1"}}`, `{"spec":{"version":"v2"}}`)},
		patches("["+addA+","+addB+"]", "["+addB+","+addA+"]"),
	},
	"warning unstable-answer": {
		[]setup{answers("DiscoverVariables", fmt.Sprintf(variable, "a"), fmt.Sprintf(variable, "b"))},
		answers("DiscoverVariables", fmt.Sprintf(variable, "a"), " "+fmt.Sprintf(variable, "a")),
	},
	"error patch-does-not-apply": {[]setup{
		patches(`[{"op":"add","path":"/spec/template/spec/x/y","value":1}]`), answers("GeneratePatches", patchResponse("other", `{}`)),
		inPlace("CanUpdateMachine", "machinePatch", `[1]`), inPlace("CanUpdateMachineSet", "machineSetPatch", `[{"op":"remove","path":"/x"}]`),
	}, inPlace("CanUpdateMachineSet", "machineSetPatch", `[{"op":"add","path":"/spec/template/spec/version","value":"v1.34.0"}]`)},
	"error patch-dropped": {
		[]setup{
			patches(`{"spec":{"files":[1]}}`), patches(`{"spec":{"template":{"spec":{"version":"v1.0.0"}}}}`),
			inPlace("CanUpdateMachine", "machinePatch", `{"metadata":{"labels":{"a":"b"}}}`), inPlace("CanUpdateMachineSet", "machineSetPatch", `{"spec":{"replicas":1}}`),
		},
		patches(`{"spec":{"template":{"spec":{"files":[1]}}}}`),
	},
	"error invalid-plan": {
		[]setup{plans(`[{"version":"banana"}]`), plans(`[]`), plans(`[{"version":"v1.99.0"}]`)},
		plans(`[{"version":"` + hookrequest.SampleCluster().Spec.Topology.Version + `"}]`),
	},
	"error invalid-variable": {[]setup{
		declares("builtin", `"type":"string"`), declares("a.b", `"type":"string"`), declares("a", `"type":"string","default":1`),
		declares("a", `"type":"string","pattern":"("`), declares("a", `"type":"string","x-kubernetes-validations":[{"rule":"self >"}]`),
	}, declares("a", `"type":"string","default":"x","pattern":"x","x-kubernetes-validations":[{"rule":"self > 'a'"}]`)},
	"warning unchecked-variables": {[]setup{declares("a", nested(40))}, declares("a", nested(20))},
	"warning no-request":          {[]setup{withClass("other")}, withClass("h")},
	"warning unused-request":      {[]setup{withRequest(&hooksv1.BeforeClusterDeleteRequest{})}, withRequest(&hooksv1.BeforeClusterCreateRequest{})},
	"warning no-patches":          {[]setup{answers("GeneratePatches", mockext.Pass)}, patches("[" + addA + "]")},
	"warning needs-topology": {
		[]setup{withoutTopology(mockext.Reply{Status: 500}), withoutTopology(mockext.Reply{Body: mockext.Fail("no")})},
		withoutTopology(mockext.Reply{Body: mockext.Block(1, "")}),
	},
}

func TestEachCheckFindsItsMistakeAndNothingElse(t *testing.T) {
	for finding, c := range checks {
		t.Run(finding, func(t *testing.T) {
			g := NewWithT(t)
			for i, bad := range c.bad {
				report := check(t, bad)
				g.Expect(findings(t, report)).To(HaveEach(finding), "bad extension %d: %+v", i, report.Findings)
			}
			report := check(t, c.good)
			g.Expect(report.Findings).To(BeEmpty())
			g.Expect(report.Handlers).NotTo(BeEmpty())
		})
	}
}

// declaredChecks returns the severity of each check, by its ID.
func declaredChecks(t *testing.T) map[string]string {
	source, err := os.ReadFile("rules.go")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	severities := map[string]string{}
	for _, match := range regexp.MustCompile(`rule\{(\w+), "([a-z-]+)"`).FindAllStringSubmatch(string(source), -1) {
		severities[match[2]] = strings.ToLower(match[1])
	}
	return severities
}

// releasedIDs are in users' scripts. Add to this list, but never change or remove an entry, not even for its spelling.
var releasedIDs = []string{
	"cannot-block", "certificate-expired", "certificate-expiring", "certificate-host", "certificate-untrusted", "deprecated-hook",
	"duplicate-name", "failure-as-http-error", "hidden-from-stock", "invalid-discovery", "invalid-json", "invalid-timeout",
	"long-message", "missing-status", "misspelt-retry", "needs-topology", "negative-retry", "no-answer", "no-handlers", "no-patches",
	"patch-does-not-apply", "patch-dropped", "path-not-served", "path-without-name", "redirect", "refused-sample", "schema", "slow",
	"stock-rejects", "unchecked-hook", "unknown-field", "unstable-answer", "unstable-message", "unstable-patch",
}

func TestReleasedCheckIDsStay(t *testing.T) {
	declared := declaredChecks(t)
	for _, id := range releasedIDs {
		NewWithT(t).Expect(declared).To(HaveKey(id))
	}
}

func TestEveryCheckHasATest(t *testing.T) {
	g := NewWithT(t)
	var declared []string
	for id, severity := range declaredChecks(t) {
		declared = append(declared, severity+" "+id)
	}
	var tested []string
	for finding := range checks {
		tested = append(tested, finding)
	}
	g.Expect(tested).To(ConsistOf(declared))
}

func TestOneMistakeDoesNotHideAnother(t *testing.T) {
	report := check(t, func(e *extension) {
		e.Offer(mockext.Offer("h", create, `"timeoutSeconds":60`), mockext.Offer("i", create), mockext.Offer("No_Label", create), mockext.Offer("j", "BeforeLunch"))
		e.Answer("h", `{"retry":5,"mesage":""}`)
		e.Reply("i", mockext.Reply{Status: http.StatusServiceUnavailable})
	})
	g := NewWithT(t)
	g.Expect(findings(t, report)).To(ConsistOf("error invalid-timeout", "error invalid-discovery", "error stock-rejects", "warning unchecked-hook",
		"error missing-status", "error misspelt-retry", "warning unknown-field", "error no-answer"))
	g.Expect(report.Handlers).To(Equal([]string{"h", "i"}))
	g.Expect(report.Count(conformance.Warning)).To(Equal(2))
}

func TestTheResultSaysWhetherEverythingWasChecked(t *testing.T) {
	for _, c := range []struct {
		change         setup
		result, strict conformance.Result
	}{
		{answers(create, mockext.Pass), conformance.Passed, conformance.Passed},
		{takes(6 * time.Second), conformance.Passed, conformance.Failed},
		{offers(), conformance.Incomplete, conformance.Failed},
		{answers(create, mockext.Fail("no")), conformance.Incomplete, conformance.Failed},
		{answers("GeneratePatches", mockext.Pass), conformance.Incomplete, conformance.Failed},
		{answers(create, `{}`), conformance.Failed, conformance.Failed},
	} {
		NewWithT(t).Expect(check(t, c.change).Result).To(Equal(c.result))
		NewWithT(t).Expect(check(t, func(e *extension) { e.options.Strict = true; c.change(e) }).Result).To(Equal(c.strict))
	}
}

func TestTheHooksOfOurOwnGroupAreChecked(t *testing.T) {
	g := NewWithT(t)
	for _, hook := range []string{"BeforeMachineCreate", "BeforeMachineDrain", "BeforeMachineTerminate", "AfterClusterDelete"} {
		offer := mockext.Offer("h", "hooks.sdk.runtime.cluster.x-k8s.io/v1alpha1/"+hook)
		with := func(changes ...setup) []string {
			return findings(t, check(t, func(e *extension) {
				for _, change := range changes {
					change(e)
				}
			}))
		}
		g.Expect(with(offersByCaller("", offer), replies("h", 200, mockext.Block(5, "wait")))).To(BeEmpty(), hook)
		g.Expect(with(offersByCaller("", offer), replies("h", 200, `{"status":"Success","retry":5}`))).To(ConsistOf("error misspelt-retry"), hook)
		g.Expect(with(offersByCaller("", offer), withoutTopology(mockext.Reply{Status: 500}))).To(ConsistOf("warning needs-topology"), hook)
		g.Expect(with(offers(offer))).To(ConsistOf("error stock-rejects"), hook)
	}
}

func TestNothingIsSentToAnUntrustedServer(t *testing.T) {
	var mock *mockext.Extension
	check(t, func(e *extension) { mock, e.ca = e.Extension, testpki.Leaf(t).CA })
	NewWithT(t).Expect(mock.Total()).To(BeZero())
}

func TestFindingsAreLimitedAndSafeToPrint(t *testing.T) {
	g := NewWithT(t)
	var fields strings.Builder
	for i := range 100 {
		fmt.Fprintf(&fields, `,"unknown%d":1`, i)
	}
	report := check(t, answers(create, `{"status":"Failure","message":"\u001b[2J`+strings.Repeat("x", 5000)+`"`+fields.String()+`}`))

	g.Expect(report.Findings).To(HaveLen(12), "ten unknown fields, the long message and the Failure")
	for _, f := range report.Findings {
		g.Expect(len(f.Problem)).To(BeNumerically("<=", 1024))
		g.Expect(f.Problem).NotTo(ContainSubstring("\x1b"))
	}
}
