// Package keepwebhooks is the command that runs beside the manager and the policy extension if clusterctl installs them.
package keepwebhooks

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"
	"k8s.io/klog/v2"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

const (
	// clusterctl deletes the objects that have both this label and the provider's. It adds the label again at every upgrade.
	clusterctlLabel = "clusterctl.cluster.x-k8s.io"
	// period is shorter than the time from one upgrade to the next.
	period = 5 * time.Second
)

// New returns the command.
func New() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keep-webhooks MUTATING VALIDATING",
		Short: "Keep clusterctl from deleting two webhook configurations",
		Long: `clusterctl upgrade deletes the objects of a provider and creates them again. A write that arrives in between would not be held.
This command keeps clusterctl's label off a mutating and a validating webhook configuration, so that an upgrade patches them instead.`,
		Args:   cobra.ExactArgs(2),
		Hidden: true,
	}
	kubeconfig := cli.AddKubeconfigFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		config, err := kubeconfig.Load()
		if err != nil {
			return err
		}
		client, err := metadata.NewForConfig(config)
		if err != nil {
			return err
		}
		wait.UntilWithContext(cmd.Context(), func(ctx context.Context) {
			for i, resource := range []string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"} {
				log := klog.FromContext(ctx).WithValues("resource", resource, "name", names[i])
				if removed, err := removeLabel(ctx, client.Resource(admissionv1.SchemeGroupVersion.WithResource(resource)), names[i]); err != nil {
					log.Error(err, "Cannot remove clusterctl's label, so clusterctl upgrade would delete the webhooks for a moment")
				} else if removed {
					log.Info("Removed clusterctl's label")
				}
			}
		}, period)
		return nil
	}
	return cmd
}

func removeLabel(ctx context.Context, client metadata.ResourceInterface, name string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, period)
	defer cancel()
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil || !metav1.HasLabel(object.ObjectMeta, clusterctlLabel) {
		return false, err
	}
	_, err = client.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata": {"labels": {"`+clusterctlLabel+`": null}}}`), metav1.PatchOptions{})
	return true, err
}
