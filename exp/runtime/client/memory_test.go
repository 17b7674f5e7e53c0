package client_test

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

// blocksWithMessage sends a block whose message has that size, without keeping the message in memory.
func blocksWithMessage(kibibytes int, declareLength bool) http.HandlerFunc {
	const start, end = `{"status":"Success","message":"`, `","retryAfterSeconds":30}`
	part := []byte(strings.Repeat("x", 1<<10))
	return func(w http.ResponseWriter, _ *http.Request) {
		if declareLength {
			w.Header().Set("Content-Length", strconv.Itoa(len(start)+kibibytes<<10+len(end)))
		}
		_, err := io.WriteString(w, start)
		for i := 0; i < kibibytes && err == nil; i++ {
			_, err = w.Write(part)
		}
		_, _ = io.WriteString(w, end)
	}
}

func (r *rig) call(handler, name string) (*v2.BeforeBackupResponse, error) {
	response := &v2.BeforeBackupResponse{}
	return response, r.client.CallExtension(r.ctx, v2.BeforeBackup, object(name), handler, &v2.BeforeBackupRequest{}, response)
}

func isBusy(err error) bool {
	callErr, ok := errors.AsType[*runtimeclient.CallError](err)
	return ok && callErr.Reason() == runtimeclient.ReasonClientBusy && inBackoff(err)
}

func TestStalledAnswersDelayOnlyOtherLargeAnswersAndCauseNoSkip(t *testing.T) {
	t.Parallel()
	reading := make(chan struct{}, 100)
	r := newRig(t, runtimeclient.Options{WrapTransport: func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			resp, err := next.RoundTrip(req)
			if err == nil && resp.ContentLength == 20<<20 {
				resp.Body = &watchedBody{ReadCloser: resp.Body, started: sync.OnceFunc(func() { reading <- struct{}{} })}
			}
			return resp, err
		})
	}})
	release := make(chan struct{})
	var stalled sync.WaitGroup
	stall := func(extension string, calls int) {
		r.add(extension, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(20<<20))
			_ = http.NewResponseController(w).Flush()
			<-release
		}, timeout(30*time.Second))
		for i := range calls {
			stalled.Go(func() { _, _ = r.call("h."+extension, strconv.Itoa(i)) })
		}
		r.Eventually(reading, patience).Should(Receive())
	}
	stop := sync.OnceFunc(func() {
		close(release)
		stalled.Wait()
	})
	defer stop()
	m := r.add("ext", blocksWithMessage(5<<10, false), ignore, timeout(30*time.Second))
	beBlocked := HaveField("RetryAfterSeconds", int32(30))

	stall("first", 10)
	r.Expect(r.call("h.ext", "a")).To(beBlocked, "one extension cannot take the whole budget")

	stall("second", 1)
	stall("third", 1)
	for _, kibibytes := range []int{0, 500} {
		m.HandleAll(blocksWithMessage(kibibytes, false))
		r.Expect(r.call("h.ext", "a")).To(beBlocked, "a small answer does not wait for other extensions")
	}

	m.HandleAll(blocksWithMessage(5<<10, true))
	r.register("ext", m.URL(), ignore, timeout(3*time.Second))
	_, err := r.call("h.ext", "a")
	r.Expect(err).To(Satisfy(isBusy))
	r.Expect(r.series()).NotTo(HaveKey(ignoredSeries))

	stop()
	r.register("ext", m.URL(), ignore, timeout(30*time.Second))
	r.Expect(r.call("h.ext", "a")).To(beBlocked)
}

// watchedBody reports when the client starts to read it.
type watchedBody struct {
	io.ReadCloser
	started func()
}

func (b *watchedBody) Read(data []byte) (int, error) {
	b.started()
	return b.ReadCloser.Read(data)
}
