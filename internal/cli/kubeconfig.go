package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile/parser"
)

// Kubeconfig finds the current cluster as kubectl does.
type Kubeconfig struct{ path, context string }

// AddKubeconfigFlags adds --kubeconfig and --context to cmd.
func AddKubeconfigFlags(cmd *cobra.Command) *Kubeconfig {
	k := &Kubeconfig{}
	cmd.Flags().StringVar(&k.path, "kubeconfig", "", "Path to a kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the Pod's service account)")
	cmd.Flags().StringVar(&k.context, "context", "", "Context of the kubeconfig to use")
	return k
}

// Load returns the configuration of the cluster.
func (k *Kubeconfig) Load() (*rest.Config, error) {
	config, _, err := k.LoadWithNamespace("")
	return config, err
}

// LoadWithNamespace also returns namespace or, if that is empty, the namespace of the context.
func (k *Kubeconfig) LoadWithNamespace(namespace string) (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.path
	for _, path := range rules.GetLoadingPrecedence() {
		if err := checkKubeconfigSize(path); err != nil {
			return nil, "", Usagef("reading the kubeconfig %s: %w", path, err)
		}
	}
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: k.context})
	config, err := loader.ClientConfig()
	if err == nil && namespace == "" {
		namespace, _, err = loader.Namespace()
	}
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", Usagef("no cluster is configured: pass --kubeconfig or set KUBECONFIG")
	}
	if err != nil {
		return nil, "", Usagef("reading the kubeconfig: %w", err)
	}
	return config, namespace, nil
}

// checkKubeconfigSize refuses a file that client-go, which has no limits, could run out of memory on.
// Every other problem is left for client-go to report. Pipes are not checked, because they can be read only once.
func checkKubeconfigSize(path string) error {
	info, _ := os.Stat(path)
	if info == nil || !info.Mode().IsRegular() {
		return nil
	}
	if info.Size() > parser.MaxBytes {
		return fmt.Errorf("it is larger than %d MiB", parser.MaxBytes>>20)
	}
	text, _ := os.ReadFile(path)
	if _, err := parser.Parse(text); errors.As(err, new(parser.LimitError)) {
		return err
	}
	return nil
}
