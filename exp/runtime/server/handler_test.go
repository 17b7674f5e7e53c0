package server_test

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

func TestWhatAHandlerDoesBecomesTheAnswer(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{}, func(_ context.Context, req *v2.BeforeBackupRequest, resp *v2.BeforeBackupResponse) error {
		switch req.Volume {
		case "blocks":
			resp.RetryAfterSeconds, resp.Message = 30, req.Settings["why"]
		case "fails":
			resp.Status, resp.Message = hooks.StatusFailure, "own"
		case "errs":
			resp.Reason = "Broken"
			return errors.New("returned")
		case "overwrites":
			*resp = v2.BeforeBackupResponse{}
		case "panics":
			panic("secret")
		}
		return nil
	})

	r.Expect(r.post(backupPath, `{"volume":"panics"}`)).To(And(HaveHTTPStatus(http.StatusInternalServerError),
		HaveHTTPBody(`{"status":"Failure","message":"handler h panicked: see the extension's log"}`)))
	for request, want := range map[string]string{
		`{"unknown":1}`:                                 passBody,
		`{"volume":"overwrites"}`:                       passBody,
		`{"volume":"blocks","settings":{"why":"busy"}}`: `{"status":"Success","message":"busy","retryAfterSeconds":30}`,
		`{"volume":"fails"}`:                            `{"status":"Failure","message":"own","retryAfterSeconds":0}`,
		`{"volume":"errs"}`:                             `{"status":"Failure","message":"returned","reason":"Broken","retryAfterSeconds":0}`,
	} {
		r.Expect(r.post(backupPath, request)).To(answer(want), request)
	}
}

func TestAnOlderCallerIsServedThroughConversionAndWarned(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{}, func(_ context.Context, req *v2.BeforeBackupRequest, resp *v2.BeforeBackupResponse) error {
		resp.RetryAfterSeconds, resp.Message, resp.Reason = 5, req.Volume+req.Settings["say"], "Busy"
		return nil
	})
	const oldPath = "/test.example.com/v1/beforebackup/h"

	r.Expect(r.post(oldPath, `{"disk":"data"}`)).To(And(
		answer(`{"status":"Success","message":"data","retryAfterSeconds":5}`), HaveHTTPHeaderWithValue("Warning", ContainSubstring("deprecated"))))
	r.Expect(r.post(backupPath, `{}`)).To(HaveHTTPHeaderWithValue("Warning", ""))
	r.Expect(r.post(oldPath, `{"disk":"`+v1.Inconvertible+`"}`)).To(refusal(http.StatusOK, "no counterpart"))
	r.Expect(r.post(oldPath, `{"settings":{"say":"`+v1.Inconvertible+`"}}`)).To(refusal(http.StatusOK, "no counterpart"))
}

func TestAResponseThatCannotBeSentIsAFailure(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{}, nil)
	r.Expect(errors.Join(
		server.Handle(r.Server, "huge", v1alpha1.GeneratePatches, func(_ context.Context, _ *v1alpha1.GeneratePatchesRequest, resp *v1alpha1.GeneratePatchesResponse) error {
			resp.Items = []v1alpha1.GeneratePatchesResponseItem{{Patch: make([]byte, 16<<20)}}
			return nil
		}, server.HandlerOptions{}),
		server.Handle(r.Server, "invalid", v1alpha1.DiscoverVariables, func(_ context.Context, _ *v1alpha1.DiscoverVariablesRequest, resp *v1alpha1.DiscoverVariablesResponse) error {
			resp.Variables = make([]clusterv1.ClusterClassVariable, 1)
			resp.Variables[0].Schema.OpenAPIV3Schema.Default = &apiextensionsv1.JSON{Raw: []byte("not JSON")}
			return nil
		}, server.HandlerOptions{}),
	)).To(Succeed())

	r.Expect(r.post(upstreamPath+"/generatepatches/huge", `{}`)).To(refusal(http.StatusOK, "larger than 20 MiB"))
	r.Expect(r.post(upstreamPath+"/discovervariables/invalid", `{}`)).To(refusal(http.StatusOK, "encoding the response"))
}

func TestAHandlersContextEndsWithTheCallersTimeout(t *testing.T) {
	t.Parallel()
	deadlines := make(chan time.Time, 1)
	r := start(t, server.Options{}, func(ctx context.Context, _ *v2.BeforeBackupRequest, _ *v2.BeforeBackupResponse) error {
		deadline, _ := ctx.Deadline()
		deadlines <- deadline
		return nil
	})

	for query, want := range map[string]time.Duration{"": 10 * time.Second, "?timeout=junk": 10 * time.Second, "?timeout=2s": 2 * time.Second, "?timeout=1h": 30 * time.Second} {
		sent := time.Now()
		r.Expect(r.post(backupPath+query, `{}`)).To(answer(passBody))
		r.Expect((<-deadlines).Add(-want)).To(And(BeTemporally(">=", sent), BeTemporally("<=", time.Now())), query)
	}
}

func TestHandleNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	catalog := runtimecatalog.New()
	withoutUpstream := &runtimecatalog.Builder{GroupVersion: v1alpha2.GroupVersion}
	withoutUpstream.RegisterHook(v1alpha2.BeforeClusterCreate, nil)
	g.Expect(errors.Join(v2.AddToCatalog(catalog), withoutUpstream.AddToCatalog(catalog))).To(Succeed())
	srv, err := server.New(server.Options{Catalog: catalog})
	g.Expect(err).NotTo(HaveOccurred())
	handle := func(name string, options server.HandlerOptions) error {
		return server.Handle(srv, name, v2.BeforeBackup, passes, options)
	}
	var none server.HandlerOptions
	g.Expect(handle("taken", none)).To(Succeed())

	for want, err := range map[string]error{
		"taken by a handler of BeforeBackup": server.Handle(srv, "taken", v2.ListVolumes, passes, none),
		"it has no function":                 server.Handle(srv, "a", v2.BeforeBackup, nil, none),
		"is not in the catalog":              server.Handle(srv, "a", v1.BeforeBackup, passes, none),
		"add v1alpha1 to the catalog":        server.Handle(srv, "a", v1alpha2.BeforeClusterCreate, passes, none),
		"DNS-1123 label":                     handle("a.b", none),
		"timeoutSeconds 31":                  handle("a", server.HandlerOptions{Timeout: 31 * time.Second}),
		"the timeout is 10ns":                handle("a", server.HandlerOptions{Timeout: 10}),
		"must be Fail or Ignore":             handle("a", server.HandlerOptions{FailurePolicy: "ignore"}),
	} {
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
	for i := range 511 {
		g.Expect(handle("h"+strconv.Itoa(i), none)).To(Succeed())
	}
	g.Expect(handle("last", none)).To(MatchError(ContainSubstring("at most 512")))
}
