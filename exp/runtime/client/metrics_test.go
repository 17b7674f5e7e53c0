package client_test

import (
	"fmt"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
)

func TestMetricsKeepUpstreamsNamesAndTakeNoLabelFromAnExtension(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{Backoff: runtimeclient.BackoffOptions{Threshold: 1 << 20}})
	m := r.add("ext", nil)
	ask := func(handler http.HandlerFunc) {
		m.HandleAll(handler)
		_ = r.try("a")
	}

	ask(raw("", false))
	ask(says(pass))
	ask(says(`{"status":"Failure"}`))
	ask(answers(http.StatusNotFound, ""))
	for i := range 500 {
		ask(says(fmt.Sprintf(`{"status":"Odd%d"}`, i)))
	}
	for code := 600; code < 700; code++ {
		ask(answers(code, ""))
	}

	hook := "group=test.example.com,hook=BeforeBackup,host=" + m.Address
	r.Expect(r.series()).To(Equal(map[string]float64{
		"requests_total{code=<error>," + hook + ",status=Unknown,version=v2}": 1,
		"requests_total{code=200," + hook + ",status=Success,version=v2}":     1,
		"requests_total{code=200," + hook + ",status=Failure,version=v2}":     501,
		"requests_total{code=404," + hook + ",status=Unknown,version=v2}":     1,
		"requests_total{code=other," + hook + ",status=Unknown,version=v2}":   100,
		"request_duration_seconds{" + hook + ",version=v2}":                   604,
	}))
}

func TestSeriesOfAHostStayUntilItsLastExtensionGoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	r.register("b", r.add("a", says(pass)).URL())
	r.Expect(r.try("a")).To(Succeed())

	r.client.Registry().Remove("a")
	r.Expect(r.series()).To(And(HaveLen(2), HaveEach(2.0)))
	r.client.Registry().Remove("b")
	r.Expect(r.series()).To(BeEmpty())
}
