package server_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

// oneMiB of request memory has room for two decoded largeRequests, and for the body of a third.
const oneMiB = 1 << 20

func largeRequest(volume string) string {
	return `{"volume":"` + volume + `","padding":"` + strings.Repeat("x", 200<<10) + `"}`
}

// slowServer has a handler that takes as long as the request's volume says, and ignores its context.
type slowServer struct {
	*server.Server
	results *recordedMetrics
}

func newSlowServer(t *testing.T) slowServer {
	results := &recordedMetrics{}
	srv, err := server.New(server.Options{Catalog: allHooks(t), MaxRequestMemory: oneMiB, Metrics: results})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(server.Handle(srv, "h", v2.BeforeBackup, func(_ context.Context, req *v2.BeforeBackupRequest, _ *v2.BeforeBackupResponse) error {
		duration, err := time.ParseDuration(req.Volume)
		if err != nil {
			panic(err)
		}
		time.Sleep(duration)
		return nil
	}, server.HandlerOptions{})).To(Succeed())
	return slowServer{srv, results}
}

func (s slowServer) post(body io.Reader, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(logr.NewContext(context.Background(), logr.Discard()), http.MethodPost, backupPath+"?timeout=10s", body)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, request)
	return recorder
}

// fill uses all of the memory for large requests, for a time.
func (s slowServer) fill(duration string) {
	for range 2 {
		go s.post(strings.NewReader(largeRequest(duration)))
		synctest.Wait()
	}
}

func TestARequestWaitsForMemoryOrGetsFailureInTime(t *testing.T) {
	overloaded := refusal(http.StatusOK, "the extension is overloaded")
	for name, c := range map[string]struct {
		busyFor, body string
		want          OmegaMatcher
		result        server.Result
		after         time.Duration
	}{
		"a small request does not wait":               {"9s", `{"volume":"0s"}`, answer(passBody), server.ResultSuccess, 0},
		"a large request waits":                       {"2s", largeRequest("1s"), answer(passBody), server.ResultSuccess, 3 * time.Second},
		"for up to half of its timeout":               {"9s", largeRequest("1s"), overloaded, server.ResultOverloaded, 5 * time.Second},
		"the wait does not make the caller time out":  {"4s", largeRequest("7s"), overloaded, server.ResultOverloaded, 8 * time.Second},
		"without a wait, a handler gets all its time": {"0s", largeRequest("9s"), answer(passBody), server.ResultSuccess, 9 * time.Second},
		"a panic after a wait is recovered":           {"2s", largeRequest("?"), refusal(http.StatusInternalServerError, "panicked"), server.ResultPanic, 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { // The clock is fake.
				g, s, start := NewWithT(t), newSlowServer(t), time.Now()
				s.fill(c.busyFor)

				g.Expect(s.post(strings.NewReader(c.body))).To(c.want)

				g.Expect(time.Since(start)).To(Equal(c.after))
				time.Sleep(time.Minute)
				g.Expect(s.results.all()).To(And(HaveLen(3), ContainElement(And(HaveField("Result", c.result), HaveField("Duration", c.after)))))
				expectAllMemoryFree(g, s)
			})
		})
	}
}

func TestAReadTimeoutIsAFailureWhileTheServerIsOverloaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), newSlowServer(t)
		s.fill("9s")
		go s.post(strings.NewReader(largeRequest("0s")))
		synctest.Wait()

		g.Expect(s.post(iotest.ErrReader(os.ErrDeadlineExceeded))).To(refusal(http.StatusOK, "overloaded"))
		time.Sleep(time.Minute)
		g.Expect(s.post(iotest.ErrReader(os.ErrDeadlineExceeded))).To(refusal(http.StatusRequestTimeout, "did not arrive"))
	})
}

func expectAllMemoryFree(g Gomega, s slowServer) {
	start := time.Now()
	go s.post(strings.NewReader(largeRequest("1s")))
	synctest.Wait()
	g.Expect(s.post(strings.NewReader(largeRequest("1s")))).To(answer(passBody))
	g.Expect(time.Since(start)).To(Equal(time.Second), "two large requests fit again")
}

func TestEveryKindOfBodyIsLimitedAndReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), newSlowServer(t)
		chunked := func(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }
		zipped := func(body string) io.Reader {
			var buffer bytes.Buffer
			writer := gzip.NewWriter(&buffer)
			g.Expect(io.WriteString(writer, body)).To(Equal(len(body)))
			g.Expect(writer.Close()).To(Succeed())
			return &buffer
		}
		fits, tooLong := largeRequest("0s"), largeRequest("0s")+strings.Repeat(" ", oneMiB)
		tooLarge := refusal(http.StatusOK, "raise its server.Options.MaxRequestMemory")
		var settings strings.Builder
		for i := range 10_000 {
			fmt.Fprintf(&settings, `"%d":"",`, i)
		}

		g.Expect(s.post(chunked(`{"volume":"0s"}`))).To(answer(passBody))
		g.Expect(s.post(chunked(fits))).To(answer(passBody))
		g.Expect(s.post(zipped(fits), "Content-Encoding", "gzip")).To(answer(passBody))
		g.Expect(s.post(strings.NewReader(tooLong))).To(tooLarge)
		g.Expect(s.post(chunked(tooLong))).To(tooLarge)
		g.Expect(s.post(zipped(tooLong), "Content-Encoding", "gzip")).To(tooLarge)
		g.Expect(s.post(strings.NewReader(`{"settings":{` + settings.String() + `"":""}}`))).To(tooLarge)
		g.Expect(s.post(strings.NewReader(fits + "x"))).To(refusal(http.StatusBadRequest, "invalid JSON"))
		g.Expect(s.post(strings.NewReader(fits), "Content-Encoding", "gzip")).To(refusal(http.StatusBadRequest, "invalid gzip"))
		g.Expect(s.post(strings.NewReader(largeRequest("?")))).To(refusal(http.StatusInternalServerError, "panicked"))
		expectAllMemoryFree(g, s)
	})
}
