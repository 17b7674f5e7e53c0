package server_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

type recordedMetrics struct {
	mu       sync.Mutex
	requests []server.RequestInfo
}

func (m *recordedMetrics) ObserveRequest(request server.RequestInfo) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
}

func (m *recordedMetrics) all() []server.RequestInfo {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func TestMetricsSeeEveryRequestOnce(t *testing.T) {
	t.Parallel()
	metrics := &recordedMetrics{}
	r := start(t, server.Options{Metrics: metrics}, func(_ context.Context, req *v2.BeforeBackupRequest, resp *v2.BeforeBackupResponse) error {
		switch req.Volume {
		case "blocks":
			resp.RetryAfterSeconds = 1
		case "negative":
			resp.RetryAfterSeconds = -1
		case "fails":
			return errors.New("no")
		case "panics":
			panic("no")
		}
		return nil
	})
	r.Expect(r.get("/healthz")).To(HaveHTTPStatus(http.StatusOK))

	for i, c := range []struct{ path, body, want string }{
		{backupPath, `{}`, "v2 BeforeBackup h Success"},
		{"/test.example.com/v1/BEFOREBACKUP/h", `{}`, "v1 BeforeBackup h Success"},
		{backupPath, `{"volume":"blocks"}`, "v2 BeforeBackup h Blocked"},
		{backupPath, `{"volume":"negative"}`, "v2 BeforeBackup h Failure"},
		{backupPath, `{"volume":"fails"}`, "v2 BeforeBackup h Failure"},
		{backupPath, `{"volume":"panics"}`, "v2 BeforeBackup h Panic"},
		{backupPath, `{`, "v2 BeforeBackup h Invalid"},
		{upstreamPath + "/discovery", ``, "v1alpha1 Discovery  Success"},
		{"/chosen/by/the/caller", `{}`, "   Invalid"},
	} {
		r.Expect(r.post(c.path, c.body)).Error().NotTo(HaveOccurred())
		r.Expect(metrics.all()).To(HaveLen(i + 1))
		last := metrics.all()[i]
		r.Expect(strings.Join([]string{last.Hook.Version, last.Hook.Hook, last.Handler, string(last.Result)}, " ")).To(Equal(c.want))
	}
}

func TestAHandlerLogsWithItsNameAndItsErrorIsLogged(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	srv, err := server.New(server.Options{Catalog: allHooks(t)})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(server.Handle(srv, "quota", v1alpha2.BeforeClusterCreate, func(ctx context.Context, req *v1alpha2.BeforeClusterCreateRequest, _ *v1alpha2.BeforeClusterCreateResponse) error {
		klog.FromContext(ctx).Info("Counting")
		if text := req.Settings["error"]; text != "" {
			return errors.New(text)
		}
		return nil
	}, server.HandlerOptions{})).To(Succeed())
	post := func(name, errorText string) (lines []string, body string) {
		ctx := logr.NewContext(t.Context(), funcr.NewJSON(func(line string) { lines = append(lines, line) }, funcr.Options{}))
		recorder := httptest.NewRecorder()
		srv.ServeHTTP(recorder, httptest.NewRequestWithContext(ctx, http.MethodPost, upstreamPath+"/beforeclustercreate/quota",
			strings.NewReader(`{"settings":{"error":"`+errorText+`"},"cluster":{"metadata":{"namespace":"ns","name":"`+name+`"}}}`)))
		return lines, recorder.Body.String()
	}
	const keys = `"logger":"","hook":"BeforeClusterCreate","handler":"quota","Cluster":{"name":"prod","namespace":"ns"}`
	counting := MatchJSON(`{"level":0,"msg":"Counting",` + keys + `}`)

	lines, _ := post("prod", "")
	g.Expect(lines).To(HaveExactElements(counting))
	lines, _ = post("prod", `no\nquota`)
	g.Expect(lines).To(HaveExactElements(counting, MatchJSON(`{"msg":"Handler returned an error","error":"no\\nquota",`+keys+`}`)))

	long := strings.Repeat("x", 1<<20)
	lines, body := post(long, long)
	g.Expect(len(strings.Join(lines, ""))).To(BeNumerically("<", 8<<10))
	g.Expect(len(body)).To(BeNumerically("~", 32<<10, 100))
}
