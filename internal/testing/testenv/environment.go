package testenv

import (
	"context"
	"os"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/internal/sandbox/apiserver"
)

// controlPlaneTimeout allows for a machine that is busy compiling.
const controlPlaneTimeout = 2 * time.Minute

// newEnvironment returns an environment with the same binaries and API server flags as a sandbox.
func newEnvironment(ctx context.Context) (*envtest.Environment, error) {
	binaries, err := apiserver.Locate(ctx, os.Stderr)
	if err != nil {
		return nil, err
	}
	env := &envtest.Environment{
		UseExistingCluster:       ptr.To(false), // overrides USE_EXISTING_CLUSTER
		BinaryAssetsDirectory:    binaries,
		ControlPlaneStartTimeout: controlPlaneTimeout,
		ControlPlaneStopTimeout:  controlPlaneTimeout,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: controlPlaneTimeout},
		WebhookInstallOptions:    envtest.WebhookInstallOptions{MaxTime: controlPlaneTimeout, LocalServingHost: "127.0.0.1"},
	}
	env.ControlPlane.Etcd = &envtest.Etcd{}
	for name, value := range apiserver.Flags() {
		env.ControlPlane.GetAPIServer().Configure().Set(name, value)
	}
	return env, nil
}
