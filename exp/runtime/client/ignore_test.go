package client_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

var blocks = says(mockext.Block(30, "not yet"))

// passes reports whether a controller would go on after calling the hook for the object of that name.
func (r *rig) passes(name string) bool { return r.passesFor(object(name)) }

func (r *rig) passesFor(object metav1.Object) bool {
	response, err := runtimeclient.CallAll(r.ctx, r.client, v2.BeforeBackup, object, &v2.BeforeBackupRequest{})
	return err == nil && response.RetryAfterSeconds == 0
}

func (r *rig) skipThreeTimes(name string) {
	r.t.Helper()
	for range 3 {
		r.Expect(r.backup(name)).To(Equal(passed()))
	}
}

func TestIgnoreDoesNotSkipForAnOldFaultOrDuringAProbe(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", unavailable, ignore, timeout(30*time.Second))
	r.skipThreeTimes("first")
	r.clock.Step(75 * time.Second)
	release := make(chan struct{})
	m.HandleAll(mockext.Reply{Until: release, Body: mockext.Block(30, "")}.ServeHTTP)
	passes := make(chan bool, 20)
	for i := range cap(passes) {
		go func() { passes <- r.passes(strconv.Itoa(i)) }()
	}
	r.Eventually(func() int { return m.Total() - 3 + len(passes) }, patience).Should(Equal(20))

	close(release)

	for range cap(passes) {
		r.Expect(<-passes).To(BeFalse())
	}
}

func TestIgnoreDoesNotSkipForTheFaultsOfOtherObjects(t *testing.T) {
	t.Parallel()
	for code, failing := range map[int][]string{
		http.StatusGatewayTimeout:      {"bad", "bad", "bad"},
		http.StatusServiceUnavailable:  {"bad1", "bad2", "bad3"},
		http.StatusInternalServerError: {"bad1", "bad2", "bad3"},
	} {
		r := newRig(t, runtimeclient.Options{})
		r.add("ext", func(w http.ResponseWriter, req *http.Request) {
			if body, _ := io.ReadAll(req.Body); strings.Contains(string(body), "bad") {
				w.WriteHeader(code)
				return
			}
			blocks(w, req)
		}, ignore)
		for _, name := range failing {
			r.Expect(r.backup(name)).To(Equal(passed()))
		}
		for i := range 10 {
			r.Expect(r.backup(strconv.Itoa(i))).To(HaveField("RetryAfterSeconds", int32(30)), "HTTP %d", code)
		}
	}
}

func TestIgnoreAsksAgainUnlessTheSameObjectHasJustFailed(t *testing.T) {
	t.Parallel()
	recreated := object("a")
	recreated.UID = "new"
	for name, test := range map[string]struct {
		failed, next metav1.Object
		after        time.Duration
	}{
		"a second later":              {object("a"), object("a"), time.Second},
		"a new object with that name": {object("a"), recreated, 0},
		"no object":                   {nil, nil, 0},
	} {
		r := newRig(t, runtimeclient.Options{Backoff: runtimeclient.BackoffOptions{Threshold: 1, Initial: time.Hour}})
		m := r.add("ext", unavailable, ignore)
		r.Expect(r.passesFor(test.failed)).To(BeTrue(), name)
		m.HandleAll(blocks)
		r.clock.Step(test.after)

		r.Expect(r.passesFor(test.next)).To(BeFalse(), name)
	}
}

func TestIgnoreDoesNotTakeAFailedRequestForAnotherAboutTheSameObject(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{Backoff: runtimeclient.BackoffOptions{Threshold: 1, Initial: time.Hour}})
	m := r.add("ext", unavailable, ignore)
	r.skipThreeTimes("a")
	r.Expect(m.Total()).To(Equal(1), "the same request is not repeated")
	m.HandleAll(blocks)

	response, err := runtimeclient.CallAll(r.ctx, r.client, v2.BeforeBackup, object("a"), &v2.BeforeBackupRequest{Volume: "other"})

	r.Expect(response, err).To(HaveField("RetryAfterSeconds", int32(30)))
}

func TestIgnoreSkipsAStoppedExtensionOnlyUntilItIsBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", blocks, ignore)
	m.Stop()
	for i := range 100 {
		r.Expect(r.passes(strconv.Itoa(i))).To(BeTrue())
	}

	m.Start()

	r.Expect(r.backup("next")).To(HaveField("RetryAfterSeconds", int32(30)))
}

func TestIgnoreDoesNotSkipWhenTheCallerCannotOpenASocket(t *testing.T) {
	t.Parallel()
	noFiles := &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("socket", syscall.EMFILE)}
	for _, cause := range []error{noFiles, &net.DNSError{Name: "ext.example.com", Err: noFiles.Error()}} {
		r := newRig(t, runtimeclient.Options{Dial: func(context.Context, string, string) (net.Conn, error) { return nil, cause }})
		r.add("ext", blocks, ignore)
		for range 5 {
			r.Expect(r.try("a")).To(And(Satisfy(isBusy), MatchError(ContainSubstring("too many open files"))))
		}
	}
}

func TestIgnoreLimitsTheCallsToAFailingHandlerAndStillLetsEveryObjectPass(t *testing.T) {
	t.Parallel()
	for _, code := range []int{http.StatusInternalServerError, http.StatusServiceUnavailable} {
		r := newRig(t, runtimeclient.Options{})
		m := r.add("ext", answers(code, ""), ignore)
		waiting := map[string]bool{}
		for i := range 100 {
			waiting[strconv.Itoa(i)] = true
		}

		for second := range 10 {
			before := m.Total()
			for name := range waiting {
				if err := r.try(name); err != nil {
					wait, _ := runtimeclient.RetryAfter(err)
					r.Expect(wait).To(Equal(time.Second))
				} else {
					delete(waiting, name)
				}
			}
			r.Expect(m.Total()-before).To(BeNumerically("<=", 13), "second %d", second)
			r.clock.Step(time.Second)
		}

		r.Expect(waiting).To(BeEmpty())
		r.Expect(m.Total()).To(Equal(100), "each object is skipped for a call of its own")
	}
}

// malformedBlocks ask to wait, and are not valid answers.
var malformedBlocks = []string{
	`{"status":"Success","message":"he said "no"","retryAfterSeconds":30}`,
	`{"status":"Success","retryAfterSeconds":30,"message":"he said "no""}`,
	`{"status":"Success","retryAfterSeconds":"30"}`,
	`{"status":"Success","retryAfterSeconds":"30s"}`,
	`{"status":"Success","retryAfterSeconds":29.5}`,
	`{"status":"Success","retryAfterSeconds":0.5}`,
	`{"status":"Success","retryAfterSeconds":.5}`,
	`{"status":"Success","retryAfterSeconds":+030}`,
	`{"status":"Success","retryAfterSeconds":[30]}`,
	`{"status":"Success","retryAfterSeconds":1e2}`,
	`{"status":"Success","retryAfterSeconds":1e999}`,
	`{"status":"Success","retryAfterSeconds":4294967296}`,
	`{"status":"Success","retryAfterSeconds":99999999999999999999999999}`,
	`{"retryAfterSeconds":30}`,
	`{"status":true,"retryAfterSeconds":30}`,
	`{"status":"Success","retryAfterSeconds":30} trailing`,
	`{"status":"Success"}{"retryAfterSeconds":30}`,
	`{"status":"Success","retryAfterSeconds":30,"retryAfterSeconds":0}`,
	`{"status":"Success","RetryAfterSeconds":30,"retryAfterSeconds":0}`,
	`{"status":"Success","\u0072etryAfterSeconds":30,"retryAfterSeconds":0}`,
	`{"status":"Success","RETRYAFTERSECONDS" : "30"}`,
	`{"status":"Success","retryAfterSeconds":3`,
	`{"status":"Success","message":5,"retryAfterSeconds":30}`,
	`{"status":"Success","retryAfterSeconds":30,"warnings":["half",5]}`,
	`{"response":{"status":"Success","retryAfterSeconds":30}}`,
	`{'status': 'Success', 'retryAfterSeconds': 30}`,
	`"{\"status\": \"Success\", \"retryAfterSeconds\": 30}"`,
	"\ufeff" + `{"status":"Success","retryAfterSeconds":30}`,
	"status: Success\nretryAfterSeconds: 30\n",
}

func TestAMalformedAnswerThatAsksToWaitHoldsUnderIgnore(t *testing.T) {
	t.Parallel()
	const block = `{"status":"Success","retryAfterSeconds":30}`
	handlers := map[string]http.HandlerFunc{
		"cut short":        raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n"+block, false),
		"unknown encoding": raw("HTTP/1.1 200 OK\r\nContent-Encoding: utf-8\r\n\r\n"+block, false),
		"not gzip":         raw("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"+block, false),
		"too many values":  says(`{"warnings":[` + strings.Repeat(`"",`, 250_000) + `""],` + block[1:]),
	}
	for _, body := range malformedBlocks {
		handlers[body] = says(body)
	}
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", nil, ignore, timeout(30*time.Second))
	for name, handler := range handlers {
		m.HandleAll(handler)
		r.Expect(r.try("a")).To(And(beFailure, MatchError(ContainSubstring("asks to wait"))), name)
	}

	m.HandleAll(says(`{"status":"Success","retryAfterSeconds":"30","message":"quota"}`))
	r.Expect(r.try("a")).To(MatchError(`BeforeBackup: h.ext failed: the answer asks to wait (retryAfterSeconds 30), but is not valid: ` +
		`/retryAfterSeconds has the wrong type: want int32: quota`))
}

func TestAValidAnswerIsNotSearchedForAWait(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	m := r.add("ext", nil)
	for body, wait := range map[string]int32{
		`{"status":"Success","message":"it was retryAfterSeconds: 30"}`:           0,
		`{"status":"Success","status":"Success","last":{"retryAfterSeconds":30}}`: 0,
		`{"status":"Success","retryAfterSeconds":0,"retryAfterSeconds":30}`:       30,
	} {
		m.HandleAll(says(body))
		r.Expect(r.backup("a")).To(HaveField("RetryAfterSeconds", wait), body)
	}
}

// FuzzDamagedBlock puts any bytes before and after a wait, and checks that Ignore does not skip a handler that sends them.
func FuzzDamagedBlock(f *testing.F) {
	f.Add(`{"status":"Success",`, `}`)
	f.Add(`{"message":"a"b",`, `,"retryAfterSeconds":0}`)
	f.Add(`{"a":{`, `.5}} x`)
	f.Fuzz(func(t *testing.T, before, after string) {
		var response v2.BeforeBackupResponse
		err := clientThatReads(t, before+`"retryAfterSeconds":30`+after).
			CallExtension(context.Background(), v2.BeforeBackup, nil, "h.ext", &v2.BeforeBackupRequest{}, &response)
		NewWithT(t).Expect(err).To(Or(Succeed(), beFailure))
	})
}
