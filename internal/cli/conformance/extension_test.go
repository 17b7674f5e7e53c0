package conformance_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/openapi"
	"github.com/capi-runtime/runtime-sdk/internal/cli/conformance"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/ownhook"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testhooks"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

// extension is a mock, with the flags and the fake clock that it is checked with.
type extension struct {
	*mockext.Extension
	t     *testing.T
	clock *clocktesting.FakeClock
	// url and ca replace those of the mock, if they are set.
	url     string
	ca      []byte
	flags   []string
	options conformance.Options
}

// setup changes a correct extension, whose one handler h passes BeforeClusterCreate.
type setup func(*extension)

func check(t *testing.T, change setup) *conformance.Report {
	t.Helper()
	g := NewWithT(t)
	e := &extension{Extension: mockext.New(t, mockext.Offer("h", create)), t: t, clock: clocktesting.NewFakeClock(time.Now())}
	e.url = e.URL()
	change(e)
	if e.ca == nil {
		e.ca = e.CA()
	}
	cmd := &cobra.Command{}
	flags := target.AddFlags(cmd)
	cmd.SetIn(bytes.NewReader(e.ca))
	g.Expect(cmd.ParseFlags(append(e.flags, "--url", e.url, "--ca-file", "-"))).To(Succeed())
	opened, err := flags.Open(cmd)
	g.Expect(err).NotTo(HaveOccurred())

	e.options.Clock = e.clock
	report, err := conformance.Check(t.Context(), opened, e.options)
	g.Expect(err).NotTo(HaveOccurred())
	return report
}

// findings returns each finding as "<severity> <check ID>".
func findings(t *testing.T, report *conformance.Report) []string {
	var found []string
	for _, f := range report.Findings {
		NewWithT(t).Expect([]string{f.Subject, f.Problem, f.Fix}).NotTo(ContainElement(BeEmpty()))
		found = append(found, fmt.Sprint(f.Severity, " ", f.Rule))
	}
	return found
}

const create = "BeforeClusterCreate"

// answers makes h serve a hook, and reply with each of the bodies in turn.
func answers(hook string, bodies ...string) setup {
	return func(e *extension) {
		var calls atomic.Int64
		e.Offer(mockext.Offer("h", hook))
		e.AnswerWith("h", func() string { return bodies[int(calls.Add(1))%len(bodies)] })
	}
}

// progresses makes h block with each message in turn, and stay at the last.
func progresses(messages ...string) setup {
	return func(e *extension) {
		var calls atomic.Int64
		e.AnswerWith("h", func() string { return mockext.Block(1, messages[min(int(calls.Add(1)), len(messages))-1]) })
	}
}

func plans(steps string) setup {
	return answers("GenerateUpgradePlan", `{"status":"Success","controlPlaneUpgrades":`+steps+`}`)
}

func declares(name, keywords string) setup {
	return answers("DiscoverVariables", `{"status":"Success","variables":[{"name":"`+name+`","required":false,"schema":{"openAPIV3Schema":{`+keywords+`}}}]}`)
}

// nested returns the keywords of lists inside each other.
func nested(depth int) string {
	return strings.Repeat(`"type":"array","items":{`, depth) + `"type":"string"` + strings.Repeat("}", depth)
}

// ownHook makes h serve a version of a hook that the check knows only from its document. v1 is deprecated.
func ownHook(version, body string) setup {
	return func(e *extension) {
		g := NewWithT(e.t)
		source, err := openapi.Build(testhooks.Catalog(), openapi.Options{})
		g.Expect(err).NotTo(HaveOccurred())
		document, err := json.Marshal(source)
		g.Expect(err).NotTo(HaveOccurred())
		e.options.OwnHooks, err = ownhook.Read([]string{"-"}, bytes.NewReader(document), hookrequest.Catalog())
		g.Expect(err).NotTo(HaveOccurred())
		offersByCaller("", mockext.Offer("h", "test.example.com/"+version+"/BeforeBackup"))(e)
		e.Answer("h", body)
	}
}

// withClass checks h with a ClusterClass whose first patch names a handler, and whose second names h.
func withClass(first string) setup {
	return func(e *extension) {
		g := NewWithT(e.t)
		const reference = "{templateRef: {apiVersion: example.com/v1, kind: ATemplate, name: a}}"
		objects, err := inputfile.Objects("-", strings.NewReader(`
- {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: a}, spec: {topology: {classRef: {name: a}, version: v1.34.0}}}
- {apiVersion: example.com/v1, kind: ATemplate, metadata: {name: a}, spec: {template: {spec: {}}}}
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: ClusterClass
  metadata: {name: a}
  spec:
    infrastructure: `+reference+`
    controlPlane: `+reference+`
    patches: [{name: a, external: {generatePatchesExtension: `+first+`.e}}, {name: b, external: {generatePatchesExtension: h.e}}]`))
		g.Expect(err).NotTo(HaveOccurred())
		e.options.Subject.Files = render.Files{objects}
		e.options.Subject.Cluster, err = inputfile.ClusterAmong("-", objects)
		g.Expect(err).NotTo(HaveOccurred())
		patches("[" + addA + "]")(e)
	}
}

func withRequest(request hooks.Request) setup {
	return func(e *extension) {
		e.options.Requests = map[string]hooks.Request{strings.TrimSuffix(reflect.TypeOf(request).Elem().Name(), "Request"): request}
	}
}

func replies(handler string, status int, body string) setup {
	return func(e *extension) { e.Reply(handler, mockext.Reply{Status: status, Body: body}) }
}

func offers(handlers ...string) setup { return func(e *extension) { e.Offer(handlers...) } }

// offersByCaller offers one handler to upstream Cluster API, which sends no list of hooks, and another to this SDK.
func offersByCaller(toUpstream, toSDK string) setup {
	return func(e *extension) {
		e.ReplyWith(mockext.Discovery, func(call mockext.Call) mockext.Reply {
			if bytes.Contains(call.Body, []byte(`"hooks":`)) {
				return mockext.Reply{Body: mockext.Discovered(toSDK)}
			}
			return mockext.Reply{Body: mockext.Discovered(toUpstream)}
		})
	}
}

// servesAt serves h at one path only.
func servesAt(path string) setup {
	return func(e *extension) {
		e.HandleAll(mockext.Routes(mockext.Offer("h", create), map[string]http.HandlerFunc{path: mockext.Says(mockext.Pass)}).ServeHTTP)
	}
}

// patches makes h reply with each patch in turn, for the control plane's template.
func patches(texts ...string) setup {
	var bodies []string
	for _, text := range texts {
		bodies = append(bodies, patchResponse("fake-item-2", text))
	}
	return answers("GeneratePatches", bodies...)
}

func patchResponse(uid, text string) string {
	return `{"status":"Success","items":[{"uid":"` + uid + `",` + patchFields(text) + `}]}`
}

func patchFields(text string) string {
	patchType := "JSONMergePatch"
	if strings.HasPrefix(text, "[") {
		patchType = "JSONPatch"
	}
	encoded, _ := json.Marshal([]byte(text))
	return `"patchType":"` + patchType + `","patch":` + string(encoded)
}

// inPlace makes h reply with each patch in turn, in the given field of an in-place update hook.
func inPlace(hook, field string, texts ...string) setup {
	var bodies []string
	for _, text := range texts {
		bodies = append(bodies, `{"status":"Success","`+field+`":{`+patchFields(text)+`}}`)
	}
	return answers(hook, bodies...)
}

func takes(duration time.Duration) setup {
	return func(e *extension) {
		e.AnswerWith("h", func() string {
			e.clock.Step(duration)
			return mockext.Pass
		})
	}
}

func withoutTopology(reply mockext.Reply) setup {
	return func(e *extension) {
		e.ReplyWith("h", func(call mockext.Call) mockext.Reply {
			if !bytes.Contains(call.Body, []byte(`"topology"`)) {
				return reply
			}
			return mockext.Reply{Body: mockext.Pass}
		})
	}
}

// certificate serves a certificate for names that expires after a time. It is checked under the name of a Service.
func certificate(validFor time.Duration, names ...string) setup {
	return func(e *extension) {
		authority, err := certs.NewAuthority()
		NewWithT(e.t).Expect(err).NotTo(HaveOccurred())
		leaf, err := authority.IssueUntil(e.clock.Now().Add(validFor), names...)
		NewWithT(e.t).Expect(err).NotTo(HaveOccurred())
		e.Extension = mockext.NewWithOptions(e.t, mockext.Options{Leaf: leaf, Offers: []string{mockext.Offer("h", create)}})
		e.url, e.flags = "https://"+service, []string{"--resolve", service + ":443:" + e.Address}
	}
}
