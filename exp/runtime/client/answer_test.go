package client_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

const ignoredSeries = "ignored_errors_total{extension=ext,group=test.example.com,hook=BeforeBackup}"

// refusals are answers that are not a pass, with a part of the error that each gives.
var refusals = map[string]string{
	`{"status":"Failure","message":"no"}`:                       "h.ext failed: no",
	`{"status":"Failure"}`:                                      "failed without a message",
	`{"status":"Failed","message":"no"}`:                        `the status is "Failed", neither Success nor Failure: no`,
	`{"status":"success"}`:                                      `the status is "success"`,
	`{"status":"Success","retryAfterSeconds":-5}`:               "retryAfterSeconds is -5",
	`{"status":"Success","retryAfterSeconds":-5,"message":5}`:   "retryAfterSeconds is -5",
	`{"status":"Success","retryAfterSeconds":-0.5}`:             "below zero",
	`{"status":"Success","retryAfterSeconds":-99999999999}`:     "below zero",
	`{"retryAfterSeconds":-5}`:                                  "below zero",
	`{"retryAfterSeconds":"soon","status":"Failure"}`:           "failed without a message",
	`{"message":"no","warnings":{},"Status":"Denied"}`:          `the status is "Denied"`,
	`{"status":"Failure","message":"no","warnings":[`:           "h.ext failed: no",
	`{"status":"Failure","message":"no"} trailing`:              "h.ext failed: no",
	`{"message":"he said "no"","status":"Failure"}`:             "h.ext failed",
	`{"message":"he said "no"","Status": "Failed"}`:             "h.ext failed",
	`{"status":"Success"}{"status":"Failure"}`:                  "h.ext failed",
	`{"status":"Success","message":"a"b","status":"Failure"}`:   "h.ext failed",
	`{"status":"Failure","status":"Success"}`:                   "h.ext failed",
	`{"message":"a"b","retryAfterSeconds":-5}`:                  "below zero",
	`{'status': 'Failure', 'message': 'no'}`:                    "h.ext failed: the answer says Failure, but is not valid: invalid JSON at byte 1",
	`"{\"status\": \"Failure\"}"`:                               "h.ext failed",
	`{"response":{"status":"Failure"}}`:                         "h.ext failed",
	"message: no\nstatus: Failure\n":                            "h.ext failed",
	`[{"status":"Failure"}]`:                                    "h.ext failed",
	"\ufeff" + `{"status":"Failure"}`:                           "h.ext failed",
	`{"status":"Failure","message":"a\u001b[2J\nforged: line"}`: `a\x1b[2J\nforged: line`,
}

// unusable are bodies that say nothing for sure.
var unusable = map[string]string{
	``:                        "the answer is empty",
	" \n":                     "the answer is empty",
	`null`:                    "no status",
	`{}`:                      "no status",
	`[]`:                      "wrong type",
	`<html>`:                  "invalid JSON at byte 0",
	`{"status":true}`:         "/status has the wrong type",
	`{"status":"Success"`:     "invalid JSON",
	`{"status":"Success"} {}`: "invalid JSON",
	`{"status":"Success","message":"half","retryAfterSeconds":"0"}`:        "/retryAfterSeconds",
	`{"status":"Success","retryAfterSeconds":0.0e5}`:                       "/retryAfterSeconds",
	`{"status":"Success","retryAfterSeconds":0,"warnings":["half",5]}`:     "/warnings/1",
	`{"status":"Success","message":5,"nested":{"status":"Failure"}}`:       "/message",
	`{"status":"Success","message":"the text \"status\":\"Failure\""} odd`: "invalid JSON",
}

func TestAnAnswerThatIsNoPassFailsEvenUnderIgnore(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", nil, ignore, timeout(30*time.Second))
	check := func(body, want string) {
		m.HandleAll(says(body))
		response, err := r.backup("a")
		r.Expect(err).To(And(beFailure, MatchError(ContainSubstring(want))), "%.100s", body)
		r.Expect(response.Status).To(Equal(hooks.StatusFailure))
	}
	for body, want := range refusals {
		check(body, want)
	}
	r.Expect(m.Total()).To(Equal(len(refusals)), "refusals must not start a backoff")
}

// raw answers with bytes that net/http would not write, and keeps the connection open if asked to.
func raw(answer string, keepOpen bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		connection, _, _ := http.NewResponseController(w).Hijack()
		defer connection.Close()
		_, _ = io.WriteString(connection, answer)
		if keepOpen {
			_, _ = io.Copy(io.Discard, connection)
		}
	}
}

func drips(w http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(w, pass)
	for tick := time.Tick(10 * time.Millisecond); r.Context().Err() == nil; <-tick {
		_, _ = io.WriteString(w, " ")
		_ = http.NewResponseController(w).Flush()
	}
}

func TestNoUsableAnswerFollowsTheFailurePolicy(t *testing.T) {
	t.Parallel()
	type fault struct {
		handler http.HandlerFunc
		want    string
		timeout time.Duration
	}
	faults := map[string]fault{
		"500":              {handler: answers(http.StatusInternalServerError, "out of\ndisk"), want: `HTTP 500 Internal Server Error: out of\ndisk`},
		"201 with a pass":  {handler: answers(http.StatusCreated, pass), want: "HTTP 201"},
		"redirect":         {handler: http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP, want: "redirects are not followed"},
		"hang":             {handler: hangs, want: "within 100ms", timeout: shortTimeout},
		"slow drip":        {handler: drips, want: "within 100ms", timeout: shortTimeout},
		"no answer":        {handler: raw("", false), want: "the connection was closed"},
		"not HTTP":         {handler: raw("hello\r\n\r\n", false), want: "malformed HTTP"},
		"cut short":        {handler: raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n"+pass, false), want: "the connection was closed"},
		"protocol switch":  {handler: raw("HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n", true), want: "HTTP 101"},
		"huge headers":     {handler: raw("HTTP/1.1 200 OK\r\nX: "+strings.Repeat("x", 1<<17)+"\r\n\r\n"+pass, false), want: "headers exceeded"},
		"unknown encoding": {handler: raw("HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\n"+pass, false), want: "unsupported Content-Encoding"},
		"deep nesting":     {handler: says(`{"status":"Success","x":` + strings.Repeat("[", 20_000)), want: "max depth"},
		"too many values":  {handler: says(`{"status":"Success","warnings":[` + strings.Repeat(`"",`, 250_000) + `""]}`), want: "more than 250000 values"},
	}
	for body, want := range unusable {
		faults[body] = fault{handler: says(body), want: want}
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, runtimeclient.Options{})
			m := r.add("ext", fault.handler, timeout(fault.timeout))
			response, err := r.backup("a")
			r.Expect(err).To(And(beCallError, MatchError(ContainSubstring(fault.want))))
			r.Expect(response.CommonRetryResponse).To(Equal(hooks.CommonRetryResponse{CommonResponse: hooks.CommonResponse{Status: hooks.StatusFailure, Message: err.Error()}}))

			var logged []string
			r.ctx = logr.NewContext(r.ctx, funcr.New(func(_, line string) { logged = append(logged, line) }, funcr.Options{}))
			r.register("ext", m.URL(), timeout(fault.timeout), ignore)
			r.Expect(r.backup("a")).To(Equal(passed()))
			r.Expect(r.client.CallExtension(r.ctx, v2.BeforeBackup, nil, "h.ext", &v2.BeforeBackupRequest{}, response)).To(Succeed())
			r.Expect(response).To(Equal(passed()))
			r.Expect(logged).To(HaveExactElements(ContainSubstring("h.ext"), ContainSubstring("h.ext")))
			r.Expect(r.series()).To(HaveKeyWithValue(ignoredSeries, 2.0))
			r.Expect(m.URIs()).NotTo(ContainElement(ContainSubstring("elsewhere")))
		})
	}
}

func TestTextIsCutAndUnknownFieldsAreIgnored(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	long := `"` + strings.Repeat("é", 2000) + `"`
	r.add("ext", says(`{"new":{"status":"Failure"},"status":"Success","retryAfterSeconds":5,"message":"`+strings.Repeat("x", 10<<20)+
		`","reason":`+long+`,"warnings":[`+strings.Repeat(long+",", 99)+long+`]}`), timeout(30*time.Second))
	response := &v2.BeforeBackupResponse{}

	r.Expect(r.client.CallExtension(r.ctx, v2.BeforeBackup, nil, "h.ext", &v2.BeforeBackupRequest{}, response)).To(Succeed())

	r.Expect(response.RetryAfterSeconds).To(BeEquivalentTo(5))
	r.Expect(response.Message).To(Equal(strings.Repeat("x", 1021) + "..."))
	r.Expect(response.Reason).To(Equal(strings.Repeat("é", 62) + "..."))
	r.Expect(response.Warnings).To(And(HaveLen(16), HaveEach(strings.Repeat("é", 510)+"...")))
}

func TestACallerThatGivesUpGetsAnErrorEvenUnderIgnore(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", nil, ignore)
	call := func(ctx context.Context) error {
		_, err := runtimeclient.CallAll(ctx, r.client, v2.BeforeBackup, nil, &v2.BeforeBackupRequest{})
		return err
	}

	for range 5 {
		ctx, cancel := context.WithCancel(r.ctx)
		m.HandleAll(func(w http.ResponseWriter, r *http.Request) {
			cancel()
			hangs(w, r)
		})
		r.Expect(call(ctx)).To(And(MatchError(context.Canceled), Not(beCallError)), "during the call")
		r.Expect(call(ctx)).To(MatchError(context.Canceled), "before the call")
	}
	r.Expect(m.Total()).To(Equal(5), "giving up must not start a backoff")

	ctx, cancel := context.WithTimeout(r.ctx, shortTimeout)
	defer cancel()
	r.Expect(call(ctx)).To(And(MatchError(context.DeadlineExceeded), Not(beCallError)))
}

// clientThatReads returns a client whose one handler answers with body, without a network.
func clientThatReads(t *testing.T, body string) *runtimeclient.Client {
	client := runtimeclient.New(runtimeclient.Options{Catalog: testCatalog(), Registerer: prometheus.NewRegistry(), WrapTransport: func(http.RoundTripper) http.RoundTripper {
		return roundTripper(func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: io.NopCloser(strings.NewReader(body))}, nil
		})
	}})
	NewWithT(t).Expect(client.Registry().Load(runtimeregistry.Extension{Name: "ext", URL: neverCalled, Handlers: []runtimeregistry.Handler{{Name: "h", Hook: backupV2}}})).To(Succeed())
	return client
}

// FuzzAnswer compares the client with encoding/json. The client must pass only what encoding/json reads as a pass,
// and must skip nothing that it reads as a refusal or a block.
func FuzzAnswer(f *testing.F) {
	f.Add(pass)
	for _, body := range malformedBlocks {
		f.Add(body)
	}
	for _, bodies := range []map[string]string{refusals, unusable} {
		for body := range bodies {
			f.Add(body)
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		g := NewWithT(t)
		client := clientThatReads(t, body)
		var want, got v2.BeforeBackupResponse
		valid := json.Unmarshal([]byte(body), &want) == nil

		err := client.CallExtension(t.Context(), v2.BeforeBackup, nil, "h.ext", &v2.BeforeBackupRequest{}, &got)

		switch {
		case valid && want.Status != "" && err != nil && repeatsAName(body):
			g.Expect(err).To(beFailure)
		case valid && want.Status == hooks.StatusSuccess && want.RetryAfterSeconds >= 0:
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(got.RetryAfterSeconds).To(Equal(want.RetryAfterSeconds))
		case want.Status != "" && want.Status != hooks.StatusSuccess, want.RetryAfterSeconds != 0:
			g.Expect(err).To(beFailure)
		default:
			g.Expect(err).To(Or(beCallError, beFailure))
		}
		g.Expect(strings.ContainsFunc(got.Message, unicode.IsControl)).To(BeFalse())
		g.Expect(len(got.Message)).To(BeNumerically("<", 1100))
	})
}

// repeatsAName reports whether a valid JSON object has a member twice, in any case.
func repeatsAName(body string) bool {
	decoder := json.NewDecoder(strings.NewReader(body))
	_, _ = decoder.Token()
	var names []string
	for decoder.More() {
		token, _ := decoder.Token()
		name, _ := token.(string)
		if slices.ContainsFunc(names, func(seen string) bool { return strings.EqualFold(seen, name) }) {
			return true
		}
		names = append(names, name)
		_ = decoder.Decode(new(json.RawMessage))
	}
	return false
}
