package server_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // Converting the deprecated version is the purpose.

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

type ownRequest struct {
	Settings map[string]string `json:"settings"`
	Cluster  struct {
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
	} `json:"cluster"`
}

type ownResponse struct {
	Status            string `json:"status"`
	Message           string `json:"message,omitempty"`
	RetryAfterSeconds int32  `json:"retryAfterSeconds"`
	RetryAfter        int32  `json:"retryAfter,omitempty"`
}

func ownHandler(_ context.Context, req *ownRequest, resp *ownResponse) {
	resp.Status, resp.Message = resp.Status+req.Settings["status"], req.Cluster.Metadata.Name
	switch req.Settings["wait"] {
	case "right":
		resp.RetryAfterSeconds = 5
	case "misspelled":
		resp.RetryAfter = 5
	}
}

// The package test/peer/moving serves the handlers of upstream's sample extension.
func TestAHandlerKeepsItsOwnTypes(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{}, nil)
	r.Expect(server.HandleOwnTypes(r.Server, "own", v1alpha1.BeforeClusterCreate, ownHandler, server.HandlerOptions{})).To(Succeed())
	r.Use(func(ctx context.Context, call server.Call, next func(context.Context) error) error {
		switch response := call.Response.(hooks.RetryResponse).GetCommonRetryResponse(); call.Request.GetCommonRequest().Settings["interceptor"] {
		case "blocks":
			response.RetryAfterSeconds = 7
		case "fails":
			response.Status, response.Message = hooks.StatusFailure, "no"
		}
		return next(ctx)
	})

	for _, version := range []string{"v1alpha1", "v1alpha2"} {
		for settings, want := range map[string]OmegaMatcher{
			`"status":"Success"`:                     answer(`{"status":"Success","message":"prod","retryAfterSeconds":0}`),
			`"status":"Success","wait":"right"`:      answer(`{"status":"Success","message":"prod","retryAfterSeconds":5}`),
			`"status":"Failure"`:                     answer(`{"status":"Failure","message":"prod","retryAfterSeconds":0}`),
			``:                                       refusal(http.StatusOK, "did not set its status to Success or Failure: prod"),
			`"status":"Failed"`:                      refusal(http.StatusOK, "did not set its status"),
			`"status":"Success","wait":"misspelled"`: refusal(http.StatusOK, `unknown field \"retryAfter\"`),
			`"status":"Success","interceptor":"blocks"`: answer(`{"status":"Success","message":"prod","retryAfterSeconds":7}`),
			`"status":"Success","interceptor":"fails"`:  answer(`{"status":"Failure","message":"no","retryAfterSeconds":0}`),
		} {
			body := `{"cluster":{"metadata":{"name":"prod"}},"settings":{` + settings + `}}`
			r.Expect(r.post("/"+hooks.Group+"/"+version+"/beforeclustercreate/own", body)).To(want, settings)
		}
	}
}

func TestAHandlerKeepsItsV1beta1Types(t *testing.T) {
	t.Parallel()
	type variables struct {
		Status    string                                `json:"status"`
		Variables []clusterv1beta1.ClusterClassVariable `json:"variables"`
	}
	r := start(t, server.Options{}, nil)
	r.Expect(server.HandleOwnTypes(r.Server, "gate", v1alpha1.BeforeClusterCreate, func(_ context.Context, req *struct {
		Settings map[string]string
		Cluster  clusterv1beta1.Cluster
	}, resp *ownResponse) {
		reference := req.Cluster.Spec.ControlPlaneRef
		resp.Status, resp.Message = "Success", fmt.Sprintln(req.Settings["a"], req.Cluster.Spec.Topology.Class, reference.GroupVersionKind(), reference.Namespace)
	}, server.HandlerOptions{})).To(Succeed())
	r.Expect(server.HandleOwnTypes(r.Server, "variables", v1alpha1.DiscoverVariables, func(_ context.Context, _ *ownRequest, resp *variables) {
		resp.Status, resp.Variables = "Success", []clusterv1beta1.ClusterClassVariable{{Name: "v"}}
	}, server.HandlerOptions{})).To(Succeed())

	for spec, want := range map[string]string{
		`{"topology":{"class":"c"},"controlPlaneRef":{"apiVersion":"example.com/v7","kind":"K","namespace":"ns"}}`: "b c example.com/v7, Kind=K ns",
		`{"topology":{"classRef":{"name":"c"}},"controlPlaneRef":{"apiGroup":"example.com","kind":"K"}}`:           "b c example.com/, Kind=K ns",
	} {
		r.Expect(r.post(upstreamPath+"/beforeclustercreate/gate", `{"settings":{"a":"b"},"cluster":{"metadata":{"namespace":"ns"},"spec":`+spec+`}}`)).To(HaveHTTPBody(ContainSubstring(want)))
	}
	r.Expect(r.post(upstreamPath+"/discovervariables/variables", `{}`)).To(answer(`{"status":"Success","variables":[{"name":"v","required":false}]}`))
}

func handleOwn[Req, Resp any](srv *server.Server) error {
	return server.HandleOwnTypes(srv, "own", v1alpha1.BeforeClusterCreate, func(context.Context, *Req, *Resp) {}, server.HandlerOptions{})
}

func TestOwnTypesThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	srv, err := server.New(server.Options{Catalog: allHooks(t)})
	g.Expect(err).NotTo(HaveOccurred())
	for cause, err := range map[string]error{
		"its types are for BeforeClusterDelete": handleOwn[v1alpha1.BeforeClusterDeleteRequest, ownResponse](srv),
		"has no field status":                   handleOwn[ownResponse, ownRequest](srv),
		"name the one in this SDK":              server.HandleOwnTypes(srv, "own", ownHandler, ownHandler, server.HandlerOptions{}),
		"it has no function":                    server.HandleOwnTypes[ownRequest, ownResponse](srv, "own", v1alpha1.BeforeClusterCreate, nil, server.HandlerOptions{}),
	} {
		g.Expect(err).To(MatchError(And(HavePrefix(`handler "own": `), ContainSubstring(cause))))
	}
}
