package target

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

// apiTimeout keeps a cluster that is down from hanging a command.
const apiTimeout = 30 * time.Second

// stored reads the ExtensionConfigs of the current cluster.
type stored struct{ kubeconfig *cli.Kubeconfig }

func (s stored) configs() (dynamic.ResourceInterface, error) {
	config, err := s.kubeconfig.Load()
	if err != nil {
		return nil, err
	}
	config.Timeout = apiTimeout
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, cli.Usagef("reading the kubeconfig: %w", err)
	}
	return client.Resource(runtimev1.GroupVersion.WithResource("extensionconfigs")), nil
}

func (s stored) get(ctx context.Context, name string) (*runtimev1.ExtensionConfig, error) {
	configs, err := s.configs()
	if err != nil {
		return nil, err
	}
	object, err := configs.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, cli.Usagef("the cluster has no ExtensionConfig %q: list them with kubectl get extensionconfigs", name)
	}
	if err != nil {
		return nil, fmt.Errorf("reading ExtensionConfig %s: %w", name, err)
	}
	config := &runtimev1.ExtensionConfig{}
	return config, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, config)
}

func (s stored) completeExtension(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	configs, err := s.configs()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	list, err := configs.List(cmd.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var names []cobra.Completion
	for _, item := range list.Items {
		names = append(names, item.GetName())
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
