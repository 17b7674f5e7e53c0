package discovery_test

import (
	"strconv"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/discovery"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
)

func testInvalidOptions(f fixture) {
	client := func(options runtimeclient.Options) *runtimeclient.Client {
		options.Catalog, options.Registerer = hookcatalog.New(), prometheus.NewRegistry()
		return runtimeclient.New(options)
	}
	mgr, valid := f.newManager(false), client(runtimeclient.Options{})
	for want, options := range map[string]discovery.Options{
		"Options.Client":   {Mode: discovery.Own},
		"discovery.Follow": {Client: valid},
		"negative":         {Client: valid, Mode: discovery.Own, Period: -1},
		"KeyFile":          {Client: client(runtimeclient.Options{CertFile: "tls.crt"}), Mode: discovery.Own},
		"MaxTimeout":       {Client: client(runtimeclient.Options{MaxTimeout: -1}), Mode: discovery.Follow},
	} {
		f.Expect(discovery.SetupWithManager(f.t.Context(), mgr, options)).To(MatchError(ContainSubstring(want)))
	}
}

func testHangingExtension(f fixture) {
	f.start(discovery.Own)
	hanging, release := f.mock(), make(chan struct{})
	hanging.Reply("discovery", harness.Reply{Until: release, Body: `{"status":"Success"}`})
	var configs []*runtimev1.ExtensionConfig
	for i := range 12 {
		configs = append(configs, f.config("hanging-"+strconv.Itoa(i), hanging))
		f.Create(configs[i])
	}
	// If each request occupied the only worker until its timeout, this would take two minutes.
	f.Register(f.config("healthy", f.mock("gate")))
	close(release)
	for _, config := range configs {
		f.Eventually(f.ConfigCondition(config, runtimev1.DiscoveredCondition)).Should(HavePrefix("True"))
	}
}

func testRetry(f fixture) {
	leader, mock := f.start(discovery.Own), f.mock("gate")
	mock.Reply("discovery", harness.Reply{Status: 503})
	config := f.config("ext", mock)
	f.Create(config)
	f.Eventually(func() int { return mock.Count("discovery") }).Should(BeNumerically(">=", 3))
	calls := mock.Calls("discovery")
	// The second wait is 1 s, less up to a fifth for jitter. A slow machine can only make it longer.
	f.Expect(calls[2].Received.Sub(calls[1].Received).Seconds()).To(BeNumerically(">", 0.8))
	f.Expect(leader.callError()).To(MatchError(runtimeclient.ErrNotReady))

	mock.Reset("discovery")
	f.Eventually(leader.handlers).Should(ConsistOf("gate." + config.Name))
}
