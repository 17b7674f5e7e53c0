package client_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

var generatePatches = runtimecatalog.GroupVersionHook{Group: hooks.Group, Version: "v1alpha1", Hook: "GeneratePatches"}

func passed() *v2.BeforeBackupResponse {
	response := &v2.BeforeBackupResponse{}
	response.Status = hooks.StatusSuccess
	return response
}

func TestNoHandlersIsAPassThatOverwritesTheResponse(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	response := &v2.BeforeBackupResponse{}
	response.RetryAfterSeconds, response.Message, response.Reason = 9, "stale", "Stale"

	r.Expect(r.client.CallAllExtensions(r.ctx, v2.BeforeBackup, nil, &v2.BeforeBackupRequest{}, response)).To(Succeed())
	r.Expect(response).To(Equal(passed()))
}

func TestAnswersAreAggregatedInNameOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	r.add("d", says(`{"status":"Success","retryAfterSeconds":10,"reason":"Second","message":"soon"}`))
	r.add("c", says(pass))
	r.add("b", says(`{"status":"Success","retryAfterSeconds":30,"reason":"First","warnings":["x","y"]}`))
	r.add("a", says(`{"status":"Success","reason":"NotBlocking","message":"fine","warnings":["w"]}`))

	want := passed()
	want.RetryAfterSeconds, want.Message = 10, "h.a: fine; h.d: soon"
	want.Reason, want.Warnings = "First", []string{"h.a: w", "h.b: x", "h.b: y"}
	r.Expect(r.backup("a")).To(Equal(want))
}

func TestANegativeRetryAfterDoesNotOutbidABlock(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	r.add("a", says(`{"status":"Success","retryAfterSeconds":-5}`), ignore)
	r.add("b", says(`{"status":"Success","retryAfterSeconds":30}`), ignore)

	response, err := r.backup("a")

	r.Expect(err).To(And(beFailure, MatchError(ContainSubstring("h.a failed: retryAfterSeconds is -5"))))
	r.Expect(response.Status).To(Equal(hooks.StatusFailure))
}

func TestPayloadsAreMergedOrRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	second := r.add("b", says(`{"status":"Success","volumes":["b1"]}`), serving(listVolumes))
	r.add("a", says(`{"status":"Success","volumes":["a1","a2"]}`), serving(listVolumes))
	r.add("broken", says(`{"status":"Success","volumes":["half",5]}`), serving(listVolumes), ignore)
	patcher := r.add("patcher", says(`{"status":"Success","items":[{"uid":"1"}]}`), serving(generatePatches))
	request, response := &v2.ListVolumesRequest{}, &v2.ListVolumesResponse{Volumes: []string{"stale"}}

	r.Expect(r.client.CallAllExtensions(r.ctx, v2.ListVolumes, nil, request, response)).To(Succeed())
	r.Expect(response.Volumes).To(Equal([]string{"a1", "a2", "b1"}))

	second.HandleAll(says(pass))
	r.Expect(r.client.CallAllExtensions(r.ctx, v2.ListVolumes, nil, request, response)).To(MatchError(ContainSubstring("merging the answer of h.b: no volumes")))
	r.Expect(response.Volumes).To(BeEmpty())

	_, err := runtimeclient.CallAll(r.ctx, r.client, v1alpha1.GeneratePatches, nil, &v1alpha1.GeneratePatchesRequest{})
	r.Expect(err).To(MatchError(ContainSubstring("would drop the payload")))
	r.Expect(patcher.Total()).To(BeZero())
	r.Expect(runtimeclient.CallEach(r.ctx, r.client, v1alpha1.GeneratePatches, nil, &v1alpha1.GeneratePatchesRequest{})).
		To(ConsistOf(HaveField("Response.Items", HaveLen(1))))
}

func TestCallEachReportsEveryHandler(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	r.add("a", says(`{"status":"Failure","message":"no","reason":"Quota","warnings":["w"]}`))
	r.add("b", answers(http.StatusTeapot, "short and stout"), ignore)
	r.add("c", says(`{"status":"Success","retryAfterSeconds":3}`))

	results, err := runtimeclient.CallEach(r.ctx, r.client, v2.BeforeBackup, nil, &v2.BeforeBackupRequest{})

	r.Expect(err).To(MatchError("BeforeBackup: h.a failed: no"))
	r.Expect(results).To(HaveExactElements(
		And(HaveField("Handler", "h.a"), HaveField("Response", BeNil()), HaveField("Ignored", false),
			HaveField("Err", &runtimeclient.FailureError{Handler: "h.a", Message: "no", Reason: "Quota", Warnings: []string{"w"}})),
		And(HaveField("Handler", "h.b"), HaveField("Response", BeNil()), HaveField("Ignored", true), HaveField("Err.StatusCode", http.StatusTeapot)),
		And(HaveField("Handler", "h.c"), HaveField("Response.RetryAfterSeconds", int32(3)), HaveField("Err", BeNil())),
	))
}

// The oracle is the documented rule, applied to random fleets at several concurrencies.
func TestAggregationProperty(t *testing.T) {
	t.Parallel()
	for _, maxConcurrency := range []int{1, 3, 0} {
		r := newRig(t, runtimeclient.Options{MaxConcurrency: maxConcurrency, Backoff: runtimeclient.BackoffOptions{Threshold: 1 << 20}})
		mocks := map[string]*mock{}
		for _, name := range []string{"a", "a-b", "a0", "b", "c", "z"} {
			mocks[name] = r.serve(nil)
		}
		for seed := range uint64(100) {
			random := rand.New(rand.NewPCG(seed, 0))
			want, fails := passed(), false
			var messages []string
			for _, name := range slices.Sorted(maps.Keys(mocks)) {
				m, ignored, seconds := mocks[name], random.IntN(3) > 0, random.Int32N(2)*random.Int32N(60)
				r.register(name, m.URL(), policy(map[bool]hooks.FailurePolicy{true: hooks.FailurePolicyIgnore}[ignored]))
				switch random.IntN(16) {
				case 0:
					m.HandleAll(says(`{"status":"Failure"}`))
					fails = true
				case 1, 2, 3:
					m.HandleAll(says(`{"status":"Success","retryAfterSeconds":0,"message":"half","warnings":5}`))
					fails = fails || !ignored
				default:
					m.HandleAll(says(fmt.Sprintf(`{"status":"Success","retryAfterSeconds":%d,"message":"m%[1]d","reason":%q,"warnings":["w"]}`, seconds, name)))
					messages, want.Warnings = append(messages, fmt.Sprintf("h.%s: m%d", name, seconds)), append(want.Warnings, "h."+name+": w")
					if seconds > 0 && want.RetryAfterSeconds == 0 {
						want.RetryAfterSeconds, want.Reason = seconds, name
					} else if seconds > 0 {
						want.RetryAfterSeconds = min(want.RetryAfterSeconds, seconds)
					}
				}
			}
			want.Message = strings.Join(messages, "; ")

			response, err := r.backup("a")

			if r.Expect(err != nil).To(Equal(fails), "seed %d: %v", seed, err); fails {
				want = &v2.BeforeBackupResponse{}
				want.Status, want.Message = hooks.StatusFailure, err.Error()
			}
			r.Expect(response).To(Equal(want), "seed %d", seed)
		}
	}
}

func TestAggregateLeavesOutIgnoredHandlersAndReturnsOtherErrors(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{MaxConcurrency: 1})
	r.add("a", answers(http.StatusTeapot, ""), ignore)
	b := r.add("b", says(`{"status":"Success","retryAfterSeconds":3,"message":"m","reason":"Quota","warnings":["w"]}`))
	r.add("c", says(pass))
	hook, _ := testCatalog().Find(backupV2)

	results, err := runtimeclient.CallEachByDefinition(r.ctx, r.client, hook, nil, &v2.BeforeBackupRequest{})
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(runtimeclient.Aggregate(results, err)).To(Equal(runtimeclient.Summary{RetryAfterSeconds: 3, Message: "h.b: m", Reason: "Quota", Warnings: []string{"h.b: w"}}))

	b.HandleAll(says(`{"status":"Failure","message":"no"}`))
	results, _ = runtimeclient.CallEachByDefinition(r.ctx, r.client, hook, nil, &v2.BeforeBackupRequest{})
	r.Expect(runtimeclient.Aggregate(results, nil)).Error().To(And(beFailure, MatchError("h.b failed: no")))

	unloaded := runtimeclient.New(runtimeclient.Options{Catalog: testCatalog(), Registerer: r.metrics})
	r.Expect(runtimeclient.Aggregate(runtimeclient.CallEach(r.ctx, unloaded, v2.BeforeBackup, nil, &v2.BeforeBackupRequest{}))).Error().
		To(MatchError(runtimeclient.ErrNotReady))

	r.Expect(runtimeclient.CallEachByDefinition(r.ctx, r.client, hook, nil, &v2.ListVolumesRequest{})).Error().
		To(MatchError(ContainSubstring("must be a non-nil *v2.BeforeBackupRequest")))
	hook.Version = "v9"
	r.Expect(runtimeclient.CallEachByDefinition(r.ctx, r.client, hook, nil, &v2.BeforeBackupRequest{})).Error().
		To(MatchError(ContainSubstring("is not in the client's catalog")))
}
