// Package testenv gives tests a real API server, kubectl, and child processes that end with the test.
package testenv

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
)

// Env is a running control plane with an admin's credentials.
type Env struct {
	*envtest.Environment
	// Client has no cache. It knows the built-in types, CRDs, Cluster API's types and ours.
	Client client.WithWatch
	// Kubeconfig is the path of the admin's kubeconfig.
	Kubeconfig string
}

// Scheme returns the types that Env.Client knows.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, clusterv1.AddToScheme, runtimev1.AddToScheme, policyv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// WithCRDs has Start install CRDs.
func WithCRDs(crds ...*apiextensionsv1.CustomResourceDefinition) func(*envtest.Environment) {
	return func(env *envtest.Environment) { env.CRDs = append(env.CRDs, crds...) }
}

// Start runs a control plane until the test ends. That takes seconds, so let subtests share one.
// The test fails if the binaries cannot be found or downloaded.
func Start(t testing.TB, configure ...func(*envtest.Environment)) *Env {
	t.Helper()
	log.SetLogger(logr.Discard()) // no effect if the test set one
	environment, err := newEnvironment(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	environment.Scheme = runtime.NewScheme()
	for _, change := range configure {
		change(environment)
	}
	config, err := environment.Start()
	t.Cleanup(func() {
		if err := environment.Stop(); err != nil {
			t.Errorf("stopping the control plane: %v", err)
		}
	})
	if err != nil {
		t.Fatalf("starting the control plane: %v", err)
	}
	env := &Env{Environment: environment, Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	if env.Client, err = client.NewWithWatch(config, client.Options{Scheme: Scheme()}); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(env.Kubeconfig, environment.KubeConfig, 0o600); err != nil {
		t.Fatal(err)
	}
	return env
}

// Kubectl runs the real kubectl as the admin, and returns all that it printed.
func (e *Env) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, e.ControlPlane.KubectlPath, append([]string{
		"--kubeconfig", e.Kubeconfig, "--cache-dir", filepath.Join(filepath.Dir(e.Kubeconfig), "cache"),
	}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	return string(bytes.TrimSpace(output)), err
}
