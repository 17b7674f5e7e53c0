package hooks_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

func TestWireFormat(t *testing.T) {
	success := hooks.CommonResponse{Status: hooks.StatusSuccess}
	reference := hooks.HookReference{APIVersion: "g/v1", Hook: "H"}
	t.Run("no settings", encodes(hooks.CommonRequest{}, `{}`))
	t.Run("a pass always has retryAfterSeconds", encodes(hooks.CommonRetryResponse{CommonResponse: success}, `{"status":"Success","retryAfterSeconds":0}`))
	t.Run("details", encodes(hooks.CommonDetails{Reason: "R", Warnings: []string{"w"}}, `{"reason":"R","warnings":["w"]}`))
	t.Run("discovery as upstream asks", encodes(hooks.DiscoveryRequest{}, `{}`))
	t.Run("discovery with a list", encodes(hooks.DiscoveryRequest{Hooks: []hooks.HookReference{reference}}, `{"hooks":[{"apiVersion":"g/v1","hook":"H"}]}`))
	t.Run("handlers", encodes(
		hooks.DiscoveryResponse{CommonResponse: success, Handlers: []hooks.Handler{
			{Name: "a", RequestHook: reference},
			{Name: "b", RequestHook: reference, TimeoutSeconds: 5, FailurePolicy: hooks.FailurePolicyIgnore},
		}},
		`{"status":"Success","handlers":[
			{"name":"a","requestHook":{"apiVersion":"g/v1","hook":"H"}},
			{"name":"b","requestHook":{"apiVersion":"g/v1","hook":"H"},"timeoutSeconds":5,"failurePolicy":"Ignore"}]}`))
}

func encodes[T any](value T, wire string) func(*testing.T) {
	return func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(json.Marshal(value)).To(MatchJSON(wire))
		var decoded T
		g.Expect(json.Unmarshal([]byte(wire), &decoded)).To(Succeed())
		g.Expect(decoded).To(Equal(value))
	}
}

func TestGettersWriteThroughToTheEmbeddingStruct(t *testing.T) {
	var response struct {
		hooks.CommonRetryResponse
		hooks.CommonDetails
	}
	response.GetCommonResponse().Status = hooks.StatusFailure
	response.GetCommonRetryResponse().RetryAfterSeconds = 3
	response.GetCommonDetails().Reason = "Busy"
	NewWithT(t).Expect(json.Marshal(response)).To(MatchJSON(`{"status":"Failure","retryAfterSeconds":3,"reason":"Busy"}`))
}
