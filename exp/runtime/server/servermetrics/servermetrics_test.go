package servermetrics_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/server/servermetrics"
)

func TestNewReportsAnUnusableRegisterer(t *testing.T) {
	g, registry := NewWithT(t), prometheus.NewRegistry()
	g.Expect(servermetrics.New(nil)).Error().To(MatchError(ContainSubstring("the registerer is nil")))
	g.Expect(servermetrics.New(registry)).NotTo(BeNil())
	g.Expect(servermetrics.New(registry)).Error().To(MatchError(ContainSubstring("duplicate")))
}
