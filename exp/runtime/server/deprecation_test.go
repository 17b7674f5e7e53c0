package server_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

func TestOnlyACallAtADeprecatedVersionGetsTheWarningHeader(t *testing.T) {
	g := NewWithT(t)
	catalog := runtimecatalog.New()
	g.Expect([]error{v1.AddToCatalog(catalog), v2.AddToCatalog(catalog)}).To(HaveEach(Succeed()))
	srv, err := server.New(server.Options{Catalog: catalog})
	g.Expect(err).NotTo(HaveOccurred())
	pass := func(context.Context, *v2.BeforeBackupRequest, *v2.BeforeBackupResponse) error { return nil }
	g.Expect(server.Handle(srv, "h", v2.BeforeBackup, pass, server.HandlerOptions{})).To(Succeed())

	warningsAt := func(version string) ([]utilnet.WarningHeader, []error) {
		answer := httptest.NewRecorder()
		srv.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/test.example.com/"+version+"/beforebackup/h", strings.NewReader("{}")))
		g.Expect(answer.Code).To(Equal(http.StatusOK))
		return utilnet.ParseWarningHeaders(answer.Header().Values("Warning"))
	}
	g.Expect(warningsAt("v2")).To(BeEmpty())
	g.Expect(warningsAt("v1")).To(ConsistOf(And(
		HaveField("Code", 299),
		HaveField("Text", MatchRegexp(`v1 BeforeBackup is deprecated since v1.4.0: use v2.*v1.7.*2027-03-01`)))))
}
