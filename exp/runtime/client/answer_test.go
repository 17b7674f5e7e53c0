package client_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"runtime"
	"strconv"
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
	v2 "github.com/capi-runtime/runtime-sdk/internal/testhooks/v2"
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
	`{"status":"Success","message":"half","retryAfterSeconds":"30"}`:       "/retryAfterSeconds",
	`{"status":"Success","retryAfterSeconds":30,"warnings":["half",5]}`:    "/warnings/1",
	`{"status":"Success","retryAfterSeconds":4294967296}`:                  "/retryAfterSeconds",
	`{"status":"Success","message":5,"nested":{"status":"Failure"}}`:       "/message",
	`{"status":"Success","message":"the text \"status\":\"Failure\""} odd`: "invalid JSON",
}

func TestAnAnswerThatIsNoPassFailsEvenUnderIgnore(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", nil, ignore, timeout(30*time.Second))
	check := func(body, want string) {
		m.become(says(body))
		response, err := r.backup("a")
		r.Expect(err).To(And(beFailure, MatchError(ContainSubstring(want))), "%.100s", body)
		r.Expect(response.Status).To(Equal(hooks.StatusFailure))
	}
	for body, want := range refusals {
		check(body, want)
	}
	huge := strings.Repeat("x", 20<<20)
	check(`{"status":"Failure","message":"`+huge+`"}`, "h.ext failed")
	check(`{"log":"`+huge[:1<<20]+`","status":"Failure","message":"`+huge+`"}`, "h.ext failed")
	r.Expect(m.calls()).To(Equal(len(refusals)+2), "refusals must not start a backoff")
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
			r.register("ext", m.URL, timeout(fault.timeout), ignore)
			r.Expect(r.backup("a")).To(Equal(passed()))
			r.Expect(r.client.CallExtension(r.ctx, v2.BeforeBackup, nil, "h.ext", &v2.BeforeBackupRequest{}, response)).To(Succeed())
			r.Expect(response).To(Equal(passed()))
			r.Expect(logged).To(HaveExactElements(ContainSubstring("h.ext"), ContainSubstring("h.ext")))
			r.Expect(r.series()).To(HaveKeyWithValue(ignoredSeries, 2.0))
			r.Expect(m.requestURIs()).NotTo(ContainElement(ContainSubstring("elsewhere")))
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

// Not parallel: it measures what the whole process allocates.
func TestAHugeAnswerIsRefusedInBoundedMemory(t *testing.T) {
	const mebibytes = 300
	plain := bytes.Repeat([]byte(" "), 1<<20)
	zip := func(data []byte) []byte {
		var zipped bytes.Buffer
		writer := gzip.NewWriter(&zipped)
		_, _ = writer.Write(data)
		_ = writer.Close()
		return zipped.Bytes()
	}
	for name, test := range map[string]struct {
		header      http.Header
		start, each []byte
	}{
		"chunked":  {nil, []byte(pass), plain},
		"declared": {http.Header{"Content-Length": {strconv.Itoa(len(pass) + mebibytes<<20)}}, []byte(pass), plain},
		"gzip":     {http.Header{"Content-Encoding": {"gzip"}}, zip([]byte(pass)), zip(plain)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, runtimeclient.Options{})
			r.add("ext", func(w http.ResponseWriter, _ *http.Request) {
				for key, values := range test.header {
					w.Header()[key] = values
				}
				_, err := w.Write(test.start)
				for i := 0; i < mebibytes && err == nil; i++ {
					_, err = w.Write(test.each)
				}
			}, timeout(30*time.Second))

			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := r.try("a")
			runtime.ReadMemStats(&after)

			r.Expect(err).To(And(beCallError, MatchError(ContainSubstring("larger than 20 MiB"))))
			t.Logf("allocated %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
			r.Expect(after.TotalAlloc - before.TotalAlloc).To(BeNumerically("<", 100<<20))
		})
	}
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
		m.become(func(w http.ResponseWriter, r *http.Request) {
			cancel()
			hangs(w, r)
		})
		r.Expect(call(ctx)).To(And(MatchError(context.Canceled), Not(beCallError)), "during the call")
		r.Expect(call(ctx)).To(MatchError(context.Canceled), "before the call")
	}
	r.Expect(m.calls()).To(Equal(5), "giving up must not start a backoff")

	ctx, cancel := context.WithTimeout(r.ctx, shortTimeout)
	defer cancel()
	r.Expect(call(ctx)).To(And(MatchError(context.DeadlineExceeded), Not(beCallError)))
}

// FuzzAnswer holds the client to encoding/json: it passes only what that reads as a pass, and skips nothing that it reads as a refusal.
func FuzzAnswer(f *testing.F) {
	f.Add(pass)
	for _, bodies := range []map[string]string{refusals, unusable} {
		for body := range bodies {
			f.Add(body)
		}
	}
	f.Fuzz(func(t *testing.T, body string) {
		g := NewWithT(t)
		client := runtimeclient.New(runtimeclient.Options{Catalog: testCatalog(), Registerer: prometheus.NewRegistry(), WrapTransport: func(http.RoundTripper) http.RoundTripper {
			return roundTripper(func(*http.Request) (*http.Response, error) {
				return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: io.NopCloser(strings.NewReader(body))}, nil
			})
		}})
		g.Expect(client.Registry().Load(runtimeregistry.Extension{Name: "ext", URL: neverCalled, Handlers: []runtimeregistry.Handler{{Name: "h", Hook: backupV2}}})).To(Succeed())
		var want, got v2.BeforeBackupResponse
		valid := json.Unmarshal([]byte(body), &want) == nil

		err := client.CallExtension(t.Context(), v2.BeforeBackup, nil, "h.ext", &v2.BeforeBackupRequest{}, &got)

		switch {
		case valid && want.Status == hooks.StatusSuccess && want.RetryAfterSeconds >= 0:
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(got.RetryAfterSeconds).To(Equal(want.RetryAfterSeconds))
		case want.Status != "" && want.Status != hooks.StatusSuccess, want.RetryAfterSeconds < 0:
			g.Expect(err).To(beFailure)
		default:
			g.Expect(err).To(Or(beCallError, beFailure))
		}
		g.Expect(strings.ContainsFunc(got.Message, unicode.IsControl)).To(BeFalse())
		g.Expect(len(got.Message)).To(BeNumerically("<", 1100))
	})
}
