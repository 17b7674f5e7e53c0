// Package sandbox runs a management cluster on loopback: etcd, kube-apiserver and the manager.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capi-runtime/runtime-sdk/internal/controlplane"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager"
	"github.com/capi-runtime/runtime-sdk/internal/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/transport"
)

const (
	readyPoll    = 50 * time.Millisecond
	readyTimeout = 2 * time.Minute
)

// Options configures a sandbox.
type Options struct {
	Dir  string
	Dial transport.DialFunc
	// Out gets the progress and the Ready line.
	Out io.Writer
}

// Run runs a sandbox until ctx ends, and leaves no process behind.
func Run(ctx context.Context, options Options) (err error) {
	dir, err := openFolder(options.Dir)
	if err != nil {
		return err
	}
	defer dir.close()
	env, err := newEnvironment(ctx, dir, options.Out)
	if err != nil {
		return err
	}

	fmt.Fprintln(options.Out, "Starting etcd and kube-apiserver")
	_, err = env.Start()
	defer func() { err = errors.Join(err, env.Stop()) }()
	if err != nil {
		return fmt.Errorf("starting the control plane (logs are in %s; KUBEBUILDER_ASSETS can name a folder with its binaries): %w", dir.path(logsDir), err)
	}
	if err := dir.publish(env.KubeConfig, env.ControlPlane.KubectlPath); err != nil {
		return err
	}
	err = serve(ctx, env, options, func() {
		fmt.Fprintf(options.Out, "Ready. Lifecycle hooks are on in the namespace default; logs are in %s. In another terminal:\n  export KUBECONFIG=%q PATH=%q\n",
			dir.path(logsDir), dir.path(kubeconfigFile), dir.path("bin")+":$PATH")
	})
	if ctx.Err() != nil {
		fmt.Fprintln(options.Out, "Stopping")
		return nil
	}
	return err
}

func newEnvironment(ctx context.Context, dir *folder, progress io.Writer) (*envtest.Environment, error) {
	etcdLog, etcdErr := dir.log("etcd")
	apiLog, apiErr := dir.log("kube-apiserver")
	managerLog, managerErr := dir.log("manager")
	if err := errors.Join(etcdErr, apiErr, managerErr); err != nil {
		return nil, err
	}
	logger := textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(managerLog)))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	env, err := controlplane.New(ctx, progress)
	if err != nil {
		return nil, err
	}
	etcd, api := env.ControlPlane.Etcd, env.ControlPlane.GetAPIServer()
	etcd.DataDir, etcd.Out, etcd.Err, api.Out, api.Err = dir.path(etcdDir), etcdLog, etcdLog, apiLog, apiLog
	env.CRDs = []*apiextensionsv1.CustomResourceDefinition{manifests.ExtensionConfigCRD(), manifests.ClusterCRD()}
	manifests.AddWebhooks(&env.WebhookInstallOptions, true)
	return env, nil
}

// serve runs the manager, and calls ready once a new Cluster would be held.
func serve(ctx context.Context, env *envtest.Environment, options Options, ready func()) error {
	hooks := env.WebhookInstallOptions
	managerOptions := manager.Options{ClusterConcurrency: 10}
	managerOptions.Client.Dial = options.Dial
	managerOptions.Runtime.Metrics.BindAddress = "0"
	managerOptions.Runtime.WebhookServer = webhook.NewServer(webhook.Options{Host: hooks.LocalServingHost, Port: hooks.LocalServingPort, CertDir: hooks.LocalServingCertDir})
	m, err := manager.New(ctx, env.Config, managerOptions)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stopped := make(chan error, 1)
	go func() {
		stopped <- m.Start(ctx)
		stop()
	}()
	var notReady error
	if wait.PollUntilContextTimeout(ctx, readyPoll, readyTimeout, true, func(ctx context.Context) (bool, error) {
		if notReady = m.Ready(); notReady == nil {
			notReady = optIn(ctx, m.GetClient())
		}
		return notReady == nil, nil
	}) != nil {
		stop()
		return errors.Join(<-stopped, fmt.Errorf("the sandbox did not get ready: %w", notReady))
	}
	ready()
	return <-stopped
}

// optIn labels the default namespace, and fails until the API server acts on that and on the webhook configuration.
func optIn(ctx context.Context, c client.Client) error {
	namespace := objects.NewNamespace()
	namespace.Name = metav1.NamespaceDefault
	label := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, objects.OptInLabel, objects.OptInValue)
	if err := c.Patch(ctx, namespace, client.RawPatch(types.MergePatchType, label)); err != nil {
		return err
	}
	probe := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, GenerateName: "probe-"},
		Spec:       clusterv1.ClusterSpec{Paused: ptr.To(false)},
	}
	err := c.Create(ctx, probe, client.DryRunAll)
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return nil // a policy of the user's own must not keep a sandbox from resuming
	}
	if err == nil && !*probe.Spec.Paused {
		return errors.New("new Clusters are not held yet")
	}
	return err
}
