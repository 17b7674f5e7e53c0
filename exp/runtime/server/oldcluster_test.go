package server_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

// The package test/peer/agreement compares the conversion with upstream's.
func TestAV1beta1ClusterIsConverted(t *testing.T) {
	t.Parallel()
	r, clusters := start(t, server.Options{}, nil), make(chan clusterv1.Cluster, 1)
	r.Expect(errors.Join(
		server.Handle(r.Server, "old", v1alpha1.BeforeClusterCreate, func(_ context.Context, req *v1alpha1.BeforeClusterCreateRequest, resp *v1alpha1.BeforeClusterCreateResponse) error {
			clusters <- req.Cluster
			resp.Message = req.Settings["a"]
			return nil
		}, server.HandlerOptions{}),
		server.Handle(r.Server, "new", v1alpha2.BeforeClusterCreate, func(_ context.Context, req *v1alpha2.BeforeClusterCreateRequest, resp *v1alpha2.BeforeClusterCreateResponse) error {
			clusters <- req.Cluster
			resp.Message = req.Settings["a"]
			return nil
		}, server.HandlerOptions{}),
	)).To(Succeed())

	const old = `"apiVersion":"cluster.x-k8s.io/v1beta1"`
	for _, path := range []string{upstreamPath + "/beforeclustercreate/old", upstreamPath + "/beforeclustercreate/new"} {
		for cluster, want := range map[string]OmegaMatcher{
			`{` + old + `}`: HaveField("APIVersion", "cluster.x-k8s.io/v1beta2"),
			`{"spec":{"topology":{"class":"quick-start"}}}`:                          HaveField("Spec.Topology.ClassRef.Name", "quick-start"),
			`{"spec":{"controlPlaneRef":{"apiVersion":"example.com/v1"}}}`:           HaveField("Spec.ControlPlaneRef.APIGroup", "example.com"),
			`{"status":{"failureDomains":{"a":{}}},` + old + `}`:                     HaveField("Status.FailureDomains", ConsistOf(HaveField("Name", "a"))),
			`{"spec":{"topology":{"classRef":{"name":"c"}}}}`:                        HaveField("Spec.Topology.ClassRef.Name", "c"),
			`{"apiVersion":"cluster.x-k8s.io/v1beta2","spec":{"paused":false}}`:      HaveField("Spec.Paused", HaveValue(BeFalse())),
			`{` + old + `,"spec":{"newField":1,"infrastructureRef":{"name":"own"}}}`: HaveField("Spec.InfrastructureRef.Name", "own"),
		} {
			r.Expect(r.post(path, `{"cluster":`+cluster+`,"settings":{"a":"b"}}`)).To(answer(`{"status":"Success","message":"b","retryAfterSeconds":0}`), cluster)
			r.Expect(clusters).To(Receive(want), cluster)
		}
		// A Failure, unlike an HTTP error, is not skipped under failurePolicy Ignore.
		for cause, fields := range map[string]string{
			"spec.infrastructureRef":      `"spec":{"infrastructureRef":{"apiVersion":"a/b/c"}}`,
			"/spec/paused has the wrong":  `"spec":{"paused":"yes"}`,
			"has more than 50000 values":  `"status":{"v1beta2":{"conditions":[` + strings.Repeat("{},", 50_000) + `{}]}}`,
			"cluster.x-k8s.io/conversion": `"metadata":{"annotations":{"cluster.x-k8s.io/conversion-data":"{"}}`,
		} {
			r.Expect(r.post(path, `{"cluster":{`+old+`,`+fields+`}}`)).To(refusal(http.StatusOK, cause))
		}
		r.Expect(r.post(path, `{"cluster":{`+old+`},"settings":1}`)).To(refusal(http.StatusBadRequest, "/settings has the wrong type"))
		r.Expect(r.post(path, `{"cluster":{`+old+`}} x`)).To(refusal(http.StatusBadRequest, "invalid JSON"))
		r.Expect(clusters).NotTo(Receive())
	}
}
