package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Kubeconfig finds the current cluster as kubectl does.
type Kubeconfig struct{ path, context string }

// AddKubeconfigFlags adds --kubeconfig and --context to cmd.
func AddKubeconfigFlags(cmd *cobra.Command) *Kubeconfig {
	k := &Kubeconfig{}
	cmd.Flags().StringVar(&k.path, "kubeconfig", "", "Path to a kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the Pod's account)")
	cmd.Flags().StringVar(&k.context, "context", "", "Context of the kubeconfig to use")
	return k
}

// Load returns the configuration of the cluster.
func (k *Kubeconfig) Load() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.path
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: k.context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, Usagef("no cluster is configured: pass --kubeconfig or set KUBECONFIG")
	}
	if err != nil {
		return nil, Usagef("reading the kubeconfig: %w", err)
	}
	return config, nil
}
