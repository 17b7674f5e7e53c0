// Package sandbox runs a management cluster on loopback: etcd, kube-apiserver and the manager.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/manager"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/apiserver"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

const (
	readyPoll    = 50 * time.Millisecond
	readyTimeout = 2 * time.Minute
)

// Options configures a sandbox.
type Options struct {
	// Dir holds the data, the logs and the kubeconfig.
	Dir string
	// Dial connects to extensions.
	Dial transport.DialFunc
	// Policies also runs and registers the extension that serves HookPolicies.
	Policies bool
	// Out receives progress messages and the Ready line.
	Out io.Writer
}

// Run runs a sandbox until ctx ends, or until etcd or kube-apiserver exits, which is an error. It leaves no process behind.
func Run(ctx context.Context, options Options) error {
	dir, err := openDirectory(ctx, options.Dir)
	if err != nil {
		return err
	}
	defer dir.close()
	err = run(ctx, dir, options)
	if ctx.Err() != nil {
		fmt.Fprintln(options.Out, "Stopped")
		return nil
	}
	return err
}

func run(ctx context.Context, dir *directory, options Options) error {
	etcdLog, etcdErr := dir.log("etcd")
	apiLog, apiErr := dir.log("kube-apiserver")
	managerLog, managerErr := dir.log("manager")
	if err := errors.Join(etcdErr, apiErr, managerErr); err != nil {
		return err
	}
	logger := textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(managerLog)))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	binaries, err := apiserver.Locate(ctx, options.Out)
	if err != nil {
		return err
	}
	// A sandbox that was killed has left its credentials behind.
	if err := os.RemoveAll(dir.path(keysDir)); err != nil {
		return err
	}
	defer os.RemoveAll(dir.path(keysDir))

	fmt.Fprintln(options.Out, "Starting etcd and kube-apiserver")
	server, err := apiserver.Start(ctx, apiserver.Options{
		BinaryDir: binaries, DataDir: dir.path(etcdDir), CredentialsDir: dir.path(keysDir + "/apiserver"),
		EtcdLog: etcdLog, APIServerLog: apiLog,
	})
	if err != nil {
		return fmt.Errorf("starting the control plane: %w", err)
	}
	defer server.Stop()
	if err := dir.publish(server.Kubeconfig, filepath.Join(binaries, "kubectl")); err != nil {
		return err
	}

	ctx, cancel := server.WhileRunning(ctx)
	defer cancel()
	err = serve(ctx, server.Config, dir, options)
	// If the control plane has exited, the manager's error is only a consequence of that.
	return cmp.Or(context.Cause(ctx), err)
}

// serve runs the manager until ctx ends. It prints the Ready line once a new Cluster would be held.
func serve(ctx context.Context, config *rest.Config, dir *directory, options Options) error {
	c, err := newClient(config)
	if err != nil {
		return err
	}
	webhooks, err := managerInstallation().install(ctx, c, dir.path(keysDir+"/webhook"))
	if err != nil {
		return err
	}
	managerOptions := manager.Options{ClusterConcurrency: 10}
	managerOptions.Client.Dial = options.Dial
	managerOptions.Runtime.Metrics.BindAddress = "0"
	managerOptions.Runtime.WebhookServer = webhook.NewServer(webhooks)
	m, err := manager.New(ctx, config, managerOptions)
	if err != nil {
		return err
	}

	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return m.Start(ctx) })
	running.Go(func() error {
		err := await(ctx, func(ctx context.Context) error {
			if err := m.Ready(); err != nil {
				return err
			}
			return optIn(ctx, c)
		})
		if err == nil && options.Policies {
			err = startPolicies(ctx, running, config, c, dir, options.Out)
		} else if err == nil {
			err = unregisterPolicies(ctx, c, options.Out)
		}
		if err != nil {
			return fmt.Errorf("the sandbox did not become ready: %w", err)
		}
		fmt.Fprintf(options.Out, "Ready. Lifecycle hooks are on in the namespace default; logs are in %s. In another terminal:\n  export KUBECONFIG=%q PATH=%q\n",
			dir.path(logsDir), dir.path(kubeconfigFile), dir.path("bin")+":$PATH")
		return nil
	})
	return running.Wait()
}

// await calls ready until it returns nil. If that takes too long, it returns the last error.
func await(ctx context.Context, ready func(context.Context) error) (notReady error) {
	_ = wait.PollUntilContextTimeout(ctx, readyPoll, readyTimeout, true, func(ctx context.Context) (bool, error) {
		notReady = ready(ctx)
		return notReady == nil, nil
	})
	return notReady
}

// optIn turns on lifecycle hooks in the default namespace. It returns an error until the API server calls the webhook for new Clusters.
func optIn(ctx context.Context, c client.Client) error {
	namespace := objects.NewNamespace()
	namespace.Name = metav1.NamespaceDefault
	label := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, runtimev1.LifecycleHooksLabel, runtimev1.LifecycleHooksEnabled)
	if err := c.Patch(ctx, namespace, client.RawPatch(types.MergePatchType, label)); err != nil {
		return err
	}
	probe := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, GenerateName: "probe-"},
		Spec:       clusterv1.ClusterSpec{Paused: ptr.To(false)},
	}
	err := c.Create(ctx, probe, client.DryRunAll)
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return nil // an admission policy that the user added must not prevent the sandbox from resuming
	}
	if err == nil && !*probe.Spec.Paused {
		return errors.New("new Clusters are not held yet")
	}
	return err
}
