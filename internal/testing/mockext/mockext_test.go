package mockext_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
)

// post calls a handler for a Cluster, given as namespace/name, and returns "status body".
func post(ctx context.Context, ext *mockext.Extension, handler, cluster string) (string, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ext.CA())
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	namespace, name, _ := strings.Cut(cluster, "/")
	body := fmt.Sprintf(`{"cluster":{"metadata":{"namespace":%q,"name":%q}}}`, namespace, name)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, ext.URL()+"/hook/"+handler, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, text), err
}

func TestTheMostSpecificReplyWins(t *testing.T) {
	g, ctx, ext := NewWithT(t), t.Context(), mockext.New(t, mockext.Offer("gate", "BeforeClusterCreate"))
	g.Expect(post(ctx, ext, mockext.Discovery, "")).To(ContainSubstring(`"handlers":[{"name":"gate"`))
	g.Expect(post(ctx, ext, "gate", "a/one")).To(Equal("200 " + mockext.Pass))

	ext.HandleAll(mockext.Says("all"))
	ext.Answer("gate", "handler")
	ext.ReplyFor("gate", "one", mockext.Reply{Status: 500, Body: "name"})
	ext.ReplyFor("gate", "b/one", mockext.Reply{Status: 503, Body: "namespace and name"})
	g.Expect(post(ctx, ext, "other", "a/one")).To(Equal("200 all"))
	g.Expect(post(ctx, ext, "gate", "a/two")).To(Equal("200 handler"))
	g.Expect(post(ctx, ext, "gate", "a/one")).To(Equal("500 name"))
	g.Expect(post(ctx, ext, "gate", "b/one")).To(Equal("503 namespace and name"))

	ext.Reset("gate")
	g.Expect(post(ctx, ext, "gate", "b/one")).To(Equal("200 all"))
	g.Expect(ext.CallsFor("gate", "one")).To(HaveLen(4))
	g.Expect(ext.CallsFor("gate", "b/one")).To(HaveLen(2))
}

func TestAWaitingReplyDelaysOnlyItsOwnCall(t *testing.T) {
	g, ext, release := NewWithT(t), mockext.New(t), make(chan struct{})
	ext.ReplyFor("gate", "held", mockext.Reply{Until: release, Body: "released"})
	ext.ReplyFor("gate", "slow", mockext.Reply{Delay: time.Hour})
	ext.ReplyFor("gate", "hung", mockext.Reply{Hang: true})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	results := make(chan string, 3)
	for _, name := range []string{"held", "slow", "hung"} {
		go func() {
			text, _ := post(ctx, ext, "gate", "a/"+name)
			results <- text
		}()
	}
	g.Eventually(ext.Total, time.Minute).Should(Equal(3))
	g.Expect(post(ctx, ext, "gate", "a/quick")).To(HavePrefix("200"))
	g.Expect(results).To(BeEmpty())

	close(release)
	g.Expect(<-results).To(Equal("200 released"))
	cancel()
	g.Expect([]string{<-results, <-results}).To(HaveEach(BeEmpty()))
}

func TestRecordLimitsWhatIsKept(t *testing.T) {
	g := NewWithT(t)
	for record, bodies := range map[mockext.Record]OmegaMatcher{
		mockext.RecordAll:           HaveEach(ContainSubstring(`"name":"one"`)),
		mockext.RecordWithoutBodies: HaveEach(BeEmpty()),
		mockext.RecordCounts:        nil,
	} {
		ext := mockext.NewWithOptions(t, mockext.Options{Record: record})
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				ext.Answer("gate", mockext.Pass)
				if _, err := post(t.Context(), ext, "gate", "a/one"); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		g.Expect(ext.Count("gate")).To(Equal(8))
		if bodies != nil {
			g.Expect(ext.Bodies()).To(And(HaveLen(8), bodies))
		}
	}
}

func TestStopAndRestartKeepTheAddress(t *testing.T) {
	g, ext := NewWithT(t), mockext.New(t)
	ext.Stop()
	g.Expect(post(t.Context(), ext, "gate", "")).Error().To(MatchError(ContainSubstring("refused")))
	leaf := testpki.Leaf(t)
	ext.Restart(leaf)
	g.Expect(ext.CA()).To(Equal(leaf.CA))
	g.Expect(post(t.Context(), ext, "gate", "")).To(HavePrefix("200"))
}
