// Package preflight is the command that checks whether a release would break an extension in the current cluster.
package preflight

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	runtimev1alpha1 "github.com/capi-runtime/runtime-sdk/api/v1alpha1"
	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/docfile"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookdoc"
)

// listTimeout prevents an upgrade script from hanging when the API server accepts the connection but never responds.
const listTimeout = time.Minute

type options struct {
	files        []string
	allowUnknown bool
	kubeconfig   *cli.Kubeconfig
	output       *cli.Output
}

// New returns the preflight command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "preflight",
		Short: "Check whether a release would break an extension in the current cluster",
		Long: `Lists every registered handler whose hook the target release deprecates or no longer serves.
The target is the release of this binary, or the one that --openapi describes. That can also be a release
of upstream Cluster API.

The command only reads the status of ExtensionConfigs, and does not call any extension. It exits with 1 if a
handler would break, or if it cannot tell, for example because an extension has not been discovered yet.`,
		Example: `  runtime-sdk preflight
  runtime-sdk preflight --openapi next-release.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.Flags().StringArrayVar(&o.files, "openapi", nil, "OpenAPI `file` of the target release, or - for standard input; repeat it for other hook groups")
	cmd.Flags().BoolVar(&o.allowUnknown, "allow-unknown", false, "Exit 0 even if the verdict on an extension is Unknown")
	o.kubeconfig = cli.AddKubeconfigFlags(cmd)
	o.output = cli.AddOutputFlag(cmd, "text", "json")
	return cmd
}

func (o *options) run(cmd *cobra.Command) error {
	target, err := o.target(cmd.InOrStdin())
	if err != nil {
		return err
	}
	cluster, err := o.kubeconfig.Load()
	if err != nil {
		return err
	}
	configs, err := listConfigs(cmd.Context(), cluster)
	if err != nil {
		return err
	}
	result := assess(configs, target)
	if o.output.IsJSON() {
		err = cli.PrintJSON(cmd.OutOrStdout(), result)
	} else {
		err = result.print(cmd.OutOrStdout())
	}
	switch {
	case err != nil:
		return err
	case result.count(breaks) > 0:
		return cli.Exit(cli.ExitFailed)
	case result.count(unknown) > 0 && !o.allowUnknown:
		return errors.New("cannot tell whether every extension would work: fix the causes of the Unknown verdicts, or pass --allow-unknown")
	}
	return nil
}

func (o *options) target(stdin io.Reader) (release, error) {
	target := release{}
	if len(o.files) == 0 {
		source, err := hookcatalog.Document()
		if err != nil {
			return nil, err
		}
		document, err := hookdoc.New(source)
		if err != nil {
			return nil, err
		}
		return target, target.add(document)
	}
	for _, path := range o.files {
		document, err := docfile.Read(path, stdin)
		if err != nil {
			return nil, err
		}
		if err := target.add(document); err != nil {
			return nil, err
		}
	}
	return target, nil
}

func listConfigs(ctx context.Context, cluster *rest.Config) ([]runtimev1.ExtensionConfig, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	client, err := dynamic.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	// Older releases of upstream Cluster API serve only v1alpha1. The fields that we read are the same in both versions.
	for _, version := range []schema.GroupVersion{runtimev1.GroupVersion, runtimev1alpha1.GroupVersion} {
		served, err := client.Resource(version.WithResource("extensionconfigs")).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		var list runtimev1.ExtensionConfigList
		if err == nil {
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(served.UnstructuredContent(), &list)
		}
		if err != nil {
			return nil, fmt.Errorf("listing ExtensionConfigs: %w", err)
		}
		return list.Items, nil
	}
	return nil, errors.New("this cluster has no ExtensionConfig CRD: does the kubeconfig point to the management cluster?")
}
