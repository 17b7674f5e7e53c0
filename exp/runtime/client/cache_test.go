package client_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testhooks/v2"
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
	r.register("twin", m.URL, serving(listVolumes))
	asks := func(handler, filter string) bool {
		before := m.calls()
		r.Expect(r.list(handler, filter)).To(HaveField("Volumes", []string{"one"}))
		return m.calls() > before
	}

	r.Expect(asks("h.ext", "a")).To(BeTrue())
	r.Expect(asks("h.ext", "a")).To(BeFalse())
	r.Expect(asks("h.ext", "b")).To(BeTrue(), "another request")
	r.Expect(asks("i.ext", "a")).To(BeTrue(), "another handler")
	r.Expect(asks("h.twin", "a")).To(BeTrue(), "another extension")

	r.register("twin", m.URL, serving(listVolumes))
	r.Expect(asks("h.twin", "a")).To(BeFalse(), "a rediscovery that changed nothing")
	r.register("twin", m.URL+"/next", serving(listVolumes))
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
	r.Expect(m.calls()).To(Equal(1))
}

func TestErrorsAndOtherHooksAreNotCached(t *testing.T) {
	t.Parallel()
	r := caching(t, 0)
	m := r.add("ext", nil, serving(listVolumes), ignore)
	for _, handler := range []http.HandlerFunc{says(`{"status":"Failure"}`), answers(http.StatusInternalServerError, volumes), says(volumes + "x"), says(volumes)} {
		m.become(handler)
		_, _ = r.list("h.ext", "a")
	}
	r.Expect(m.calls()).To(Equal(4))

	gate := r.add("gate", says(pass))
	r.Expect([]error{r.try("a"), r.try("a")}).To(HaveEach(Succeed()))
	r.Expect(gate.calls()).To(Equal(2))
}

func TestTheCacheIsBoundedInBytes(t *testing.T) {
	t.Parallel()
	r := caching(t, 35_000)
	sized := func(bytes int) http.HandlerFunc { return says(volumes + strings.Repeat(" ", bytes)) }
	m := r.add("ext", sized(10_000), serving(listVolumes))
	misses := func(filters ...int) int {
		before := m.calls()
		for _, filter := range filters {
			r.Expect(r.list("h.ext", strconv.Itoa(filter))).Error().NotTo(HaveOccurred())
		}
		return m.calls() - before
	}

	r.Expect(misses(1, 2, 3, 1, 2, 3)).To(Equal(3))
	r.Expect(misses(1, 4, 1, 3)).To(Equal(1))
	r.Expect(misses(2)).To(Equal(1), "the least recently used made room")

	m.become(sized(40_000))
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
		r.Expect(r.try("a")).To(MatchError(And(ContainSubstring("Options.Cache"), ContainSubstring(want))))
	}
}
