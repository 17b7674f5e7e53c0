package server_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

const backupHead = "POST " + backupPath + " HTTP/1.1\r\nHost: localhost\r\n"

func TestRoutes(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{}, passes)

	for _, path := range []string{backupPath, "/any/prefix" + backupPath, "/test.example.com/v2/BeforeBackup/h"} {
		r.Expect(r.post(path, `{}`)).To(answer(passBody), path)
	}
	for _, path := range []string{
		"/", "/h", backupPath + "/", backupPath + "x",
		"/test.example.com/v9/beforebackup/h", "/test.example.com/v2/beforerestore/h", "/other.example.com/v2/beforebackup/h",
	} {
		r.Expect(r.post(path, `{}`)).To(refusal(http.StatusNotFound, "no handler at "+path), path)
	}
	r.Expect(r.get("/healthz")).To(HaveHTTPStatus(http.StatusOK))
	r.Expect(r.get("/readyz")).To(HaveHTTPStatus(http.StatusOK))
}

func TestABadRequestIsRefusedAndTheServerKeepsServing(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{}, passes)

	r.Expect(r.get(backupPath)).To(And(refusal(http.StatusMethodNotAllowed, "POST"), HaveHTTPHeaderWithValue("Allow", "POST")))
	for want, body := range map[string]string{
		"unexpected EOF":             ``,
		"invalid JSON at byte 3":     `{} {}`,
		"/volume has the wrong type": `{"volume":5}`,
		"max depth":                  `{"x":` + strings.Repeat("[", 100_000),
		"more than 1000000 values":   `{"x":[` + strings.Repeat("0,", 1_000_000) + `0]}`,
	} {
		r.Expect(r.post(backupPath, body)).To(refusal(http.StatusBadRequest, want))
	}
	r.Expect(r.post(upstreamPath+"/discovery", `{"hooks":5}`)).To(refusal(http.StatusBadRequest, "/hooks"))

	for name, test := range map[string]struct{ request, want string }{
		"declared too large, before any of it is sent": {backupHead + "Content-Length: 314572800\r\n\r\n", "413.*larger than 20 MiB"},
		"too large in chunks":                          {backupHead + "Transfer-Encoding: chunked\r\n\r\n1400001\r\n" + strings.Repeat(" ", 0x1400001) + "\r\n0\r\n\r\n", "413.*larger than 20 MiB"},
		"huge headers":                                 {backupHead + "X: " + strings.Repeat("x", 80<<10) + "\r\n\r\n", "431"},
	} {
		answer, _ := r.send(test.request)
		r.Expect(answer).To(MatchRegexp("(?s)^HTTP/1.1 "+test.want), name)
	}
	r.Expect(r.post(backupPath, `{}`)).To(answer(passBody))
}

func TestASlowCallerIsCutOff(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{ReadTimeout: 300 * time.Millisecond}, passes)
	// On a busy machine the handshake alone may outlast the timeout.
	sending := func(text string) AsyncAssertion { return r.Eventually(r.send, waitTimeout).WithArguments(text) }

	sending(backupHead + "Content-Length: 100\r\n\r\n{").Should(MatchRegexp("(?s)^HTTP/1.1 408.*did not arrive within 300ms"))
	sending(backupHead).Should(BeEmpty())
	r.Eventually(r.post, waitTimeout).WithArguments(backupPath, `{}`).Should(answer(passBody))
}

// FuzzServeHTTP checks that whatever arrives gets a well-formed answer, and that only valid JSON reaches a handler.
func FuzzServeHTTP(f *testing.F) {
	srv, err := server.New(server.Options{Catalog: allHooks(f)})
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	NewWithT(f).Expect(server.Handle(srv, "h", v1alpha2.BeforeClusterCreate, passes, server.HandlerOptions{})).To(Succeed())
	f.Add(upstreamPath+"/beforeclustercreate/h", `{"cluster":{"spec":{"topology":{"class":"c"}}}}`)
	f.Add(upstreamPath+"/beforeclustercreate/h", `{"settings":{"a":"b"},"cluster":{"metadata":{"name":"c"}}}`)
	f.Add(upstreamPath+"/discovery", `{"hooks":[{"apiVersion":"a/v1","hook":"B"}]}`)
	f.Add("//", "[")
	f.Fuzz(func(t *testing.T, path, body string) {
		g := NewWithT(t)
		request, recorder := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
		request.URL.Path = "/prefix" + path

		srv.ServeHTTP(recorder, request)

		var response hooks.CommonResponse
		g.Expect(json.Unmarshal(recorder.Body.Bytes(), &response)).To(Succeed())
		g.Expect(recorder.Code).To(BeElementOf(http.StatusOK, http.StatusBadRequest, http.StatusNotFound))
		if response.Status != hooks.StatusFailure {
			g.Expect(recorder.Code).To(Equal(http.StatusOK))
			g.Expect(body == "" || json.Valid([]byte(body))).To(BeTrue())
		}
	})
}
