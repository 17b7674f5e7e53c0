package policy

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // for --logging-format=json
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/server/servermetrics"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/policy"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

// serveFlags have the same names as those of the manager, where it has them.
type serveFlags struct {
	policy.Options
	webhook             webhook.Options
	logging             *logsv1.LoggingConfiguration
	insecureDiagnostics bool
}

func newServe() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the extension that serves HookPolicies",
		Long: `Answers every lifecycle hook and Machine hook from the stored HookPolicies, and serves the webhooks for HookPolicies and HookRuns.
Every replica answers. Only the leader starts Jobs and hands out upgrade slots, so more than one replica needs --leader-elect.

config/policy deploys it. To try it without a cluster, run runtime-sdk sandbox --policies.`,
		Example: "  runtime-sdk policy serve --leader-elect --cert-dir /certs",
		Args:    cobra.NoArgs,
	}
	kubeconfig, f := cli.AddKubeconfigFlags(cmd), addServeFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := logsv1.ValidateAndApply(f.logging, nil); err != nil {
			return cli.Usagef("%w", err)
		}
		defer klog.Flush()
		log.SetLogger(klog.Background())
		if err := f.complete(); err != nil {
			return cli.Usagef("%w", err)
		}
		config, err := kubeconfig.Load()
		if err != nil {
			return err
		}
		// The API server paces its clients. A limit here would let one namespace's calls use up the time of another's.
		config.QPS, config.UserAgent = -1, "runtime-sdk-policy"
		if f.Server.Metrics, err = servermetrics.New(metrics.Registry); err != nil {
			return err
		}
		extension, err := policy.New(cmd.Context(), config, f.Options)
		if err != nil {
			return err
		}
		return extension.Start(cmd.Context())
	}
	return cmd
}

func addServeFlags(fs *pflag.FlagSet) *serveFlags {
	f := &serveFlags{logging: logsv1.NewLoggingConfiguration()}
	logsv1.AddFlags(f.logging, fs)
	fs.StringVar(&f.Server.Addr, "addr", ":9443", "Address at which hooks are served")
	fs.StringVar(&f.Server.CertDir, "cert-dir", "/certs", "Directory with tls.crt and tls.key")
	fs.StringVar(&f.Server.ClientCAFile, "client-ca-file", "", "Accept hook calls only with a client certificate from one of these CAs")
	fs.StringVar(&f.ExtensionConfig, "extension-config", policy.DefaultExtensionConfig, "Name of the ExtensionConfig that registers this extension")
	fs.StringVar(&f.webhook.Host, "webhook-host", "", "Address that the webhooks listen on (default: all)")
	fs.IntVar(&f.webhook.Port, "webhook-port", 9444, "Port of the webhooks")
	fs.StringVar(&f.webhook.CertDir, "webhook-cert-dir", "", "Directory with the webhooks' tls.crt and tls.key (default: --cert-dir)")

	rt := &f.Runtime
	rt.LeaderElectionID, rt.LeaderElectionReleaseOnCancel = "runtime-sdk-policy", true
	fs.BoolVar(&rt.LeaderElection, "leader-elect", false, "Let one replica at a time start Jobs and hand out slots")
	fs.StringVar(&rt.LeaderElectionNamespace, "leader-election-namespace", "", "Namespace of the lease (default: the Pod's)")
	rt.LeaseDuration = fs.Duration("leader-elect-lease-duration", 15*time.Second, "How long other replicas wait for a leader that does not renew its lease")
	rt.RenewDeadline = fs.Duration("leader-elect-renew-deadline", 10*time.Second, "How long the leader tries to renew its lease before it exits")
	rt.RetryPeriod = fs.Duration("leader-elect-retry-period", 2*time.Second, "Time between attempts on the lease")
	fs.StringVar(&rt.HealthProbeBindAddress, "health-addr", ":9440", "Address of /healthz and /readyz; 0 turns it off")
	fs.StringVar(&rt.Metrics.BindAddress, "diagnostics-address", ":8443", "Address of /metrics; 0 turns it off")
	fs.BoolVar(&f.insecureDiagnostics, "insecure-diagnostics", false, "Serve /metrics over plain HTTP, without authentication")
	return f
}

// complete checks the flags, and fills in the options that follow from them.
func (f *serveFlags) complete() error {
	if f.webhook.Port < 1 || f.webhook.Port > 65535 {
		return errors.New("--webhook-port must be between 1 and 65535")
	}
	f.webhook.CertDir = cmp.Or(f.webhook.CertDir, f.Server.CertDir)
	for _, dir := range []string{f.Server.CertDir, f.webhook.CertDir} {
		if _, err := certs.KeyPair(filepath.Join(dir, certs.CertFile), filepath.Join(dir, certs.KeyFile)).Get(); err != nil {
			return fmt.Errorf("%s needs tls.crt and tls.key (to try things out, use `runtime-sdk sandbox --policies`): %w", dir, err)
		}
	}
	f.Runtime.WebhookServer = webhook.NewServer(f.webhook)
	if !f.insecureDiagnostics {
		f.Runtime.Metrics.SecureServing, f.Runtime.Metrics.FilterProvider = true, filters.WithAuthenticationAndAuthorization
	}
	return nil
}
