package runtimetest_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/runtimetest"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
)

func TestStubsMeetTheRealClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, env := NewWithT(t), runtimetest.New(runtimeclient.Options{Catalog: hookcatalog.New()})
		request := &v1alpha1.BeforeClusterCreateRequest{}
		request.Cluster.UID = "uid"
		call := func() ([]runtimeclient.Result[*v1alpha1.BeforeClusterCreateResponse], error) {
			return runtimeclient.CallEach(t.Context(), env.Client(), v1alpha1.BeforeClusterCreate, nil, request)
		}
		g.Expect(call()).To(BeEmpty())

		newer, err := runtimetest.NewStub(t.Context(), env, "a.ext", v1alpha2.BeforeClusterCreate, server.HandlerOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		slow, err := runtimetest.NewStub(t.Context(), env, "b.ext", v1alpha1.BeforeClusterCreate, server.HandlerOptions{FailurePolicy: hooks.FailurePolicyIgnore})
		g.Expect(err).NotTo(HaveOccurred())
		slow.Handle(func(ctx context.Context, _ *v1alpha1.BeforeClusterCreateRequest, _ *v1alpha1.BeforeClusterCreateResponse) error {
			<-ctx.Done()
			return ctx.Err()
		})
		g.Expect(call()).To(HaveExactElements(
			HaveField("Response.Status", hooks.StatusSuccess),
			And(HaveField("Ignored", true), HaveField("Err", MatchError(ContainSubstring("within 10s")))),
		))
		g.Expect(newer.Requests()).To(ConsistOf(HaveField("OperationID", Not(BeEmpty()))), "the request was converted")

		slow.Handle(nil)
		g.Expect(call()).To(HaveEach(HaveField("Err", BeNil())))
		g.Expect(slow.Requests()).To(HaveLen(2))
	})
}

func TestMistakesAreErrors(t *testing.T) {
	g, env := NewWithT(t), runtimetest.New(runtimeclient.Options{Catalog: hookcatalog.New()})
	stub := func(name string) error {
		_, err := runtimetest.NewStub(t.Context(), env, name, v1alpha1.BeforeClusterCreate, server.HandlerOptions{})
		return err
	}
	g.Expect(stub("plain")).To(MatchError(ContainSubstring("<handler>.<extension>")))
	g.Expect(stub("a.ext")).To(Succeed())
	g.Expect(stub("a.ext")).To(MatchError(ContainSubstring("taken")))

	srv, _ := server.New(server.Options{Catalog: hookcatalog.New()})
	g.Expect(env.Serve(t.Context(), runtimeregistry.Extension{Name: "real"}, srv)).To(Succeed())
	g.Expect(stub("a.real")).To(MatchError(ContainSubstring("other than stubs")))
	g.Expect(env.Serve(t.Context(), runtimeregistry.Extension{Name: "broken"}, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("oops") }))).
		To(MatchError(ContainSubstring("panicked: oops")))
}
