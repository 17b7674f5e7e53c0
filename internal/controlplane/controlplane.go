// Package controlplane runs a real etcd and kube-apiserver on loopback.
package controlplane

import (
	"context"
	"io"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// patience allows for a machine that is busy compiling.
const patience = 2 * time.Minute

// New returns an environment that is ready to Start. It fetches the binaries if they are missing, and says so on progress.
func New(ctx context.Context, progress io.Writer) (*envtest.Environment, error) {
	binaries, err := locate(ctx, progress)
	if err != nil {
		return nil, err
	}
	env := &envtest.Environment{
		UseExistingCluster:          ptr.To(false), // whatever USE_EXISTING_CLUSTER says
		BinaryAssetsDirectory:       binaries.dir,
		DownloadBinaryAssets:        binaries.download,
		DownloadBinaryAssetsVersion: envtestVersion,
		ControlPlaneStartTimeout:    patience,
		ControlPlaneStopTimeout:     patience,
		CRDInstallOptions:           envtest.CRDInstallOptions{MaxTime: patience},
		WebhookInstallOptions:       envtest.WebhookInstallOptions{MaxTime: patience, LocalServingHost: "127.0.0.1"},
	}
	env.ControlPlane.Etcd = &envtest.Etcd{}
	// Endpoints cannot be on loopback, and a machine may have no other address.
	env.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("shutdown-watch-termination-grace-period", "1s")
	return env, nil
}
