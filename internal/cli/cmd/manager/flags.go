package manager

import (
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/featuregate"
	logsv1 "k8s.io/component-base/logs/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capi-runtime/runtime-sdk/internal/manager"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

const runtimeSDKGate featuregate.Feature = "RuntimeSDK"

// flags have the same names as those of upstream Cluster API, where it has them.
type flags struct {
	manager             manager.Options
	webhook             webhook.Options
	gates               featuregate.MutableFeatureGate
	logging             *logsv1.LoggingConfiguration
	qps                 float32
	burst               int
	insecureDiagnostics bool
	tlsMinVersion       string
	resolve             []string
}

func addFlags(fs *pflag.FlagSet) *flags {
	f := &flags{gates: featuregate.NewFeatureGate(), logging: logsv1.NewLoggingConfiguration()}
	utilruntime.Must(f.gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{runtimeSDKGate: {Default: true, PreRelease: featuregate.Beta}}))
	f.gates.AddFlag(fs)
	logsv1.AddFlags(f.logging, fs)

	m, rt := &f.manager, &f.manager.Runtime
	fs.BoolVar(&rt.LeaderElection, "leader-elect", false, "Let one replica at a time run the controllers")
	fs.StringVar(&rt.LeaderElectionNamespace, "leader-election-namespace", "", "Namespace of the lease (default: the Pod's)")
	rt.LeaseDuration = fs.Duration("leader-elect-lease-duration", 15*time.Second, "How long other replicas wait for a leader that does not renew its lease")
	rt.RenewDeadline = fs.Duration("leader-elect-renew-deadline", 10*time.Second, "How long the leader tries to renew its lease before it exits")
	rt.RetryPeriod = fs.Duration("leader-elect-retry-period", 2*time.Second, "Time between attempts on the lease")
	fs.StringVar(&m.WatchFilter, "watch-filter", "", "Handle only ExtensionConfigs and Clusters whose label cluster.x-k8s.io/watch-filter has this value")
	fs.StringSliceVar(&m.ExtraAPIGroups, "extra-api-groups", nil, "API groups of control planes and infrastructure that you have added to the webhooks and the role")

	fs.StringVar(&f.webhook.Host, "webhook-host", "", "Address that the webhooks listen on (default: all)")
	fs.IntVar(&f.webhook.Port, "webhook-port", 9443, "Port of the webhooks; 0 turns them off, and then no Cluster is held")
	fs.StringVar(&f.webhook.CertDir, "webhook-cert-dir", "/tmp/k8s-webhook-server/serving-certs", "Directory with the webhooks' tls.crt and tls.key")
	fs.StringVar(&rt.HealthProbeBindAddress, "health-addr", ":9440", "Address of /healthz and /readyz; 0 turns it off")
	fs.StringVar(&rt.Metrics.BindAddress, "diagnostics-address", ":8443", "Address of /metrics; 0 turns it off")
	fs.BoolVar(&f.insecureDiagnostics, "insecure-diagnostics", false, "Serve /metrics over plain HTTP, without authentication")
	fs.StringVar(&rt.PprofBindAddress, "profiler-address", "", "Address of the unprotected pprof endpoints, such as localhost:6060")
	fs.StringVar(&f.tlsMinVersion, "tls-min-version", "VersionTLS12", "Lowest TLS version of the webhooks and metrics: "+strings.Join(cliflag.TLSPossibleVersions(), ", "))

	fs.IntVar(&m.ExtensionConfigConcurrency, "extensionconfig-concurrency", 10, "ExtensionConfigs reconciled at once")
	fs.IntVar(&m.ClusterConcurrency, "cluster-concurrency", 50, "Clusters reconciled at once")
	fs.IntVar(&m.ExtensionConcurrency, "extension-concurrency", gate.DefaultExtensionConcurrency, "Most lifecycle calls in flight to one extension; one namespace gets up to a third of them")
	fs.Float32Var(&f.qps, "kube-api-qps", 100, "Requests a second to the API server, for each kind")
	fs.IntVar(&f.burst, "kube-api-burst", 200, "Requests in one burst to the API server, for each kind")
	rt.Cache.SyncPeriod = fs.Duration("sync-period", 10*time.Minute, "Interval at which every Cluster is reconciled")
	fs.DurationVar(&m.RediscoveryPeriod, "rediscovery-period", time.Minute, "Time between discoveries of an unchanged extension")

	fs.StringVar(&m.Client.CertFile, "runtime-extension-client-cert-file", "", "Client certificate for mutual TLS with extensions")
	fs.StringVar(&m.Client.KeyFile, "runtime-extension-client-key-file", "", "Key of that certificate")
	fs.DurationVar(&m.Client.MaxTimeout, "max-timeout", protocol.MaxTimeout, "Upper limit for the timeout of a handler")
	fs.StringArrayVar(&f.resolve, "resolve", nil, "Reach an extension's HOST:PORT at another address, as HOST:PORT:ADDR:PORT; can be repeated")
	return f
}

func (f *flags) options() (manager.Options, error) {
	options := f.manager
	minVersion, err := cliflag.TLSVersion(f.tlsMinVersion)
	if err != nil {
		return options, fmt.Errorf("--tls-min-version: %w", err)
	}
	if options.Client.Dial, err = transport.Resolver(f.resolve); err != nil {
		return options, err
	}
	if err := f.validate(); err != nil {
		return options, err
	}
	options.Disabled = !f.gates.Enabled(runtimeSDKGate)

	rt := &options.Runtime
	// Managers with different watch filters have different work, so each elects its own leader.
	rt.LeaderElectionID = "runtime-sdk-manager"
	if options.WatchFilter != "" {
		rt.LeaderElectionID += "-" + strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(options.WatchFilter))
	}
	rt.LeaderElectionReleaseOnCancel = true

	tlsOptions := []func(*tls.Config){func(c *tls.Config) { c.MinVersion = minVersion }}
	if !f.insecureDiagnostics {
		rt.Metrics.SecureServing, rt.Metrics.FilterProvider, rt.Metrics.TLSOpts = true, filters.WithAuthenticationAndAuthorization, tlsOptions
	}
	if f.webhook.Port != 0 {
		f.webhook.TLSOpts = tlsOptions
		rt.WebhookServer = webhook.NewServer(f.webhook)
	}
	return options, nil
}

// validate reports at startup the mistakes that would otherwise fail the first call.
func (f *flags) validate() error {
	m := f.manager
	switch {
	case m.Client.MaxTimeout <= 0 || m.Client.MaxTimeout > protocol.MaxTimeout:
		return fmt.Errorf("--max-timeout must be above 0 and at most %s", protocol.MaxTimeout)
	case m.ExtensionConfigConcurrency < 1 || m.ClusterConcurrency < 1 || m.ExtensionConcurrency < 1:
		return errors.New("--extensionconfig-concurrency, --cluster-concurrency and --extension-concurrency must be at least 1")
	case m.RediscoveryPeriod <= 0:
		return errors.New("--rediscovery-period must be above 0")
	case len(validation.IsValidLabelValue(m.WatchFilter)) > 0:
		return fmt.Errorf("--watch-filter %q is not a valid label value", m.WatchFilter)
	case f.webhook.Port < 0 || f.webhook.Port > 65535:
		return errors.New("--webhook-port must be between 0 and 65535")
	case (m.Client.CertFile == "") != (m.Client.KeyFile == ""):
		return errors.New("--runtime-extension-client-cert-file and --runtime-extension-client-key-file go together")
	}
	if m.Client.CertFile != "" {
		if _, err := certs.KeyPair(m.Client.CertFile, m.Client.KeyFile).Get(); err != nil {
			return fmt.Errorf("--runtime-extension-client-cert-file: %w", err)
		}
	}
	if dir := f.webhook.CertDir; f.webhook.Port != 0 {
		if _, err := certs.KeyPair(filepath.Join(dir, certs.CertFile), filepath.Join(dir, certs.KeyFile)).Get(); err != nil {
			return fmt.Errorf("--webhook-cert-dir needs tls.crt and tls.key (to try things out, use `runtime-sdk sandbox`): %w", err)
		}
	}
	return nil
}
