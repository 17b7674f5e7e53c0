package server_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

func TestDiscoveryOffersWhatTheCallerKnows(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{}, nil)
	r.Expect(errors.Join(
		server.Handle(r.Server, "own", v2.BeforeBackup, passes, server.HandlerOptions{}),
		server.Handle(r.Server, "old", v1alpha1.BeforeClusterCreate, passes, server.HandlerOptions{}),
		server.Handle(r.Server, "new", v1alpha2.BeforeClusterCreate, passes, server.HandlerOptions{}),
	)).To(Succeed())
	knows := func(references ...string) string {
		var request hooks.DiscoveryRequest
		for _, reference := range references {
			apiVersion, hook, _ := strings.Cut(reference, " ")
			request.Hooks = append(request.Hooks, hooks.HookReference{APIVersion: apiVersion, Hook: hook})
		}
		body, _ := json.Marshal(request)
		return string(body)
	}
	const create1, create2 = hooks.Group + "/v1alpha1 BeforeClusterCreate", hooks.Group + "/v1alpha2 BeforeClusterCreate"

	for name, test := range map[string]struct{ request, want string }{
		"upstream":        {`{"kind":"DiscoveryRequest","apiVersion":"hooks.runtime.cluster.x-k8s.io/v1alpha1"}`, "new@v1alpha1 old@v1alpha1"},
		"no body":         {"", "new@v1alpha1 old@v1alpha1"},
		"every version":   {knows(create1, create2, "test.example.com/v1 BeforeBackup", "test.example.com/v2 BeforeBackup"), "new@v1alpha2 old@v1alpha1 own@v2"},
		"only older ones": {knows(create1, "test.example.com/v1 beforebackup"), "new@v1alpha1 old@v1alpha1 own@v1"},
		"only newer ones": {knows(create2), "new@v1alpha2 old@v1alpha2 own@v2"},
		"none of them":    {knows("test.example.com/v9 BeforeBackup"), "new@v1alpha2 old@v1alpha1 own@v2"},
	} {
		resp, err := r.post("/prefix"+upstreamPath+"/discovery", test.request)
		r.Expect(err).NotTo(HaveOccurred())
		var response hooks.DiscoveryResponse
		r.Expect(json.Unmarshal(resp.Body.Bytes(), &response)).To(Succeed())
		var offers []string
		for _, h := range response.Handlers {
			_, version, _ := strings.Cut(h.RequestHook.APIVersion, "/")
			offers = append(offers, h.Name+"@"+version)
			r.Expect(r.post(fmt.Sprintf("/%s/%s/%s", h.RequestHook.APIVersion, h.RequestHook.Hook, h.Name), `{}`)).To(answer(passBody), name)
		}
		r.Expect(strings.Join(offers, " ")).To(Equal(test.want), name)
	}
}

func TestDiscoveryCarriesAHandlersOptions(t *testing.T) {
	t.Parallel()
	r := start(t, server.Options{}, nil)
	r.Expect(server.Handle(r.Server, "h", v1alpha1.UpdateMachine, passes, server.HandlerOptions{Timeout: 30 * time.Second, FailurePolicy: hooks.FailurePolicyIgnore})).To(Succeed())

	r.Expect(r.post(upstreamPath+"/discovery", "")).To(answer(`{"status":"Success","handlers":[{"name":"h","timeoutSeconds":30,"failurePolicy":"Ignore",
		"requestHook":{"apiVersion":"hooks.runtime.cluster.x-k8s.io/v1alpha1","hook":"UpdateMachine"}}]}`))
}
