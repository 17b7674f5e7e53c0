package client_test

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

const volumes = `{"status":"Success","volumes":["one"]}`

func caching(t *testing.T, maxBytes int) *rig {
	t.Helper()
	return newRig(t, runtimeclient.Options{Cache: []runtimeclient.CacheOptions{{Hook: v2.ListVolumes, TTL: time.Hour, MaxBytes: maxBytes}}})
}

func (r *rig) list(handler, filter string) (*v2.ListVolumesResponse, error) {
	request, response := &v2.ListVolumesRequest{}, &v2.ListVolumesResponse{}
	request.Settings = map[string]string{"filter": filter}
	return response, r.client.CallExtension(r.ctx, v2.ListVolumes, nil, handler, request, response)
}

func TestTheCacheIsKeyedByRequestAndRegistration(t *testing.T) {
	t.Parallel()
	r := caching(t, 0)
	m := r.add("ext", says(volumes), named("h", "i"), serving(listVolumes))
	r.register("twin", m.URL(), serving(listVolumes))
	asks := func(handler, filter string) bool {
		before := m.Total()
		r.Expect(r.list(handler, filter)).To(HaveField("Volumes", []string{"one"}))
		return m.Total() > before
	}

	r.Expect(asks("h.ext", "a")).To(BeTrue())
	r.Expect(asks("h.ext", "a")).To(BeFalse())
	r.Expect(asks("h.ext", "b")).To(BeTrue(), "another request")
	r.Expect(asks("i.ext", "a")).To(BeTrue(), "another handler")
	r.Expect(asks("h.twin", "a")).To(BeTrue(), "another extension")

	r.register("twin", m.URL(), serving(listVolumes))
	r.Expect(asks("h.twin", "a")).To(BeFalse(), "a rediscovery that changed nothing")
	r.register("twin", m.URL()+"/next", serving(listVolumes))
	r.Expect(asks("h.twin", "a")).To(BeTrue(), "a changed registration")

	r.clock.Step(time.Hour - 1)
	r.Expect(asks("h.ext", "a")).To(BeFalse())
	r.clock.Step(1)
	r.Expect(asks("h.ext", "a")).To(BeTrue(), "a hit does not prolong the TTL")
	r.Expect(r.series()).To(And(
		HaveKeyWithValue("cache_lookups_total{group=test.example.com,hook=ListVolumes,result=hit}", 3.0),
		HaveKeyWithValue("cache_lookups_total{group=test.example.com,hook=ListVolumes,result=miss}", 6.0),
	))
}

func TestACallerCannotCorruptTheCache(t *testing.T) {
	t.Parallel()
	r := caching(t, 0)
	m := r.add("ext", says(volumes), serving(listVolumes))
	for range 3 {
		response, err := r.list("h.ext", "a")
		r.Expect(response.Volumes, err).To(Equal([]string{"one"}))
		response.Volumes[0] = "changed"
	}
	r.Expect(m.Total()).To(Equal(1))
}

func TestErrorsAndOtherHooksAreNotCached(t *testing.T) {
	t.Parallel()
	r := caching(t, 0)
	m := r.add("ext", nil, serving(listVolumes), ignore)
	for _, handler := range []http.HandlerFunc{says(`{"status":"Failure"}`), answers(http.StatusInternalServerError, volumes), says(volumes + "x"), says(volumes)} {
		m.HandleAll(handler)
		_, _ = r.list("h.ext", "a")
	}
	r.Expect(m.Total()).To(Equal(4))

	gate := r.add("gate", says(pass))
	r.Expect([]error{r.try("a"), r.try("a")}).To(HaveEach(Succeed()))
	r.Expect(gate.Total()).To(Equal(2))
}

func TestTheCacheIsBoundedInBytes(t *testing.T) {
	t.Parallel()
	r := caching(t, 35_000)
	sized := func(bytes int) http.HandlerFunc { return says(volumes + strings.Repeat(" ", bytes)) }
	m := r.add("ext", sized(10_000), serving(listVolumes))
	misses := func(filters ...int) int {
		before := m.Total()
		for _, filter := range filters {
			r.Expect(r.list("h.ext", strconv.Itoa(filter))).Error().NotTo(HaveOccurred())
		}
		return m.Total() - before
	}

	r.Expect(misses(1, 2, 3, 1, 2, 3)).To(Equal(3))
	r.Expect(misses(1, 4, 1, 3)).To(Equal(1))
	r.Expect(misses(2)).To(Equal(1), "the least recently used made room")

	m.HandleAll(sized(40_000))
	r.Expect(misses(5, 5)).To(Equal(2))
	r.Expect(misses(1, 2, 3)).To(BeZero(), "an answer that cannot fit evicts nothing")
}

func TestTheCacheRefusesAHookThatCanBlock(t *testing.T) {
	t.Parallel()
	for want, cache := range map[string][]runtimeclient.CacheOptions{
		"BeforeBackup can block":  {{Hook: v2.BeforeBackup, TTL: time.Hour}},
		"UpdateMachine can block": {{Hook: v1alpha1.UpdateMachine, TTL: time.Hour}},
		"needs a positive TTL":    {{Hook: v2.ListVolumes}},
		"a hook is a function":    {{TTL: time.Hour}},
		"Discovery":               {{Hook: v1alpha1.Discovery, TTL: time.Hour}},
		"listed twice":            {{Hook: v2.ListVolumes, TTL: time.Hour}, {Hook: v2.ListVolumes, TTL: time.Minute}},
	} {
		r := newRig(t, runtimeclient.Options{Cache: cache})
		r.Expect(r.client.Validate()).To(MatchError(ContainSubstring(want)))
		r.Expect(r.try("a")).To(MatchError(And(ContainSubstring("Options.Cache"), ContainSubstring(want))))
	}
}

const missSeries = "cache_lookups_total{group=test.example.com,hook=ListVolumes,result=miss}"

func TestEqualCallsThatMissTogetherSendOneRequest(t *testing.T) {
	t.Parallel()
	r := caching(t, 0)
	release := make(chan struct{})
	m := r.add("ext", mockext.Reply{Until: release, Body: volumes}.ServeHTTP, serving(listVolumes), timeout(30*time.Second))
	errs, responses := make(chan error, 500), make([]v2.ListVolumesResponse, 500)
	call := func(ctx context.Context, i int) {
		errs <- r.client.CallExtension(ctx, v2.ListVolumes, object(strconv.Itoa(i)), "h.ext", &v2.ListVolumesRequest{}, &responses[i])
	}
	first, giveUp := context.WithCancel(r.ctx)
	go call(first, 0)
	r.Eventually(m.Total, patience).Should(Equal(1))
	for i := 1; i < 500; i++ {
		go call(r.ctx, i)
	}
	r.Eventually(r.series, patience).Should(HaveKeyWithValue(missSeries, 500.0))

	giveUp()
	r.Expect(<-errs).To(MatchError(context.Canceled))
	close(release)

	for range 499 {
		r.Expect(<-errs).To(Succeed())
	}
	r.Expect(m.Total()).To(Equal(1))
	for _, response := range responses[1:] {
		r.Expect(response.Volumes).To(Equal([]string{"one"}))
		response.Volumes[0] = "changed, which no other caller may see"
	}
}

func TestTheBackoffOfOneObjectIsNotSharedWithEqualCalls(t *testing.T) {
	t.Parallel()
	r := caching(t, 1) // nothing fits, so every call misses
	m := r.add("ext", answers(http.StatusInternalServerError, ""), serving(listVolumes), timeout(30*time.Second))
	call := func(name string) error {
		return r.client.CallExtension(r.ctx, v2.ListVolumes, object(name), "h.ext", &v2.ListVolumesRequest{}, &v2.ListVolumesResponse{})
	}
	for range 3 {
		r.Expect(call("bad")).To(beCallError)
	}
	m.HandleAll(says(volumes))
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	go func() {
		for ctx.Err() == nil {
			_ = call("bad")
		}
	}()

	for range 200 {
		r.Expect(call("good")).To(Succeed())
	}
}
