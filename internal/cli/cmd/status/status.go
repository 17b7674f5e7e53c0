// Package status is the command that lists the Clusters and Machines that wait for a hook.
package status

import (
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

type report struct {
	Waits []wait `json:"waits"`
}

type options struct {
	namespace  string
	all, watch bool
	kubeconfig *cli.Kubeconfig
	output     *cli.Output
}

// New returns the command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "status",
		Short: "List the Clusters and Machines that wait for a hook",
		Long: `List each Cluster and Machine that a hook holds, with the handlers, the start of the wait and the message.
It also lists upgrades that were rejected in the last hour, and the Clusters that upstream Cluster API's manager holds.`,
		Example: "  runtime-sdk status --all-namespaces\n  runtime-sdk status -n team-a --watch",
		Args:    cobra.NoArgs,
		RunE:    o.run,
	}
	o.kubeconfig, o.output = cli.AddKubeconfigFlags(cmd), cli.AddOutputFlag(cmd, "table", "wide", "json")
	cmd.Flags().StringVarP(&o.namespace, "namespace", "n", "", "List this namespace (default: that of the kubeconfig's context)")
	cmd.Flags().BoolVarP(&o.all, "all-namespaces", "A", false, "List every namespace")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "Go on to print each change. With -o json, each is one line")
	return cmd
}

func (o *options) run(cmd *cobra.Command, _ []string) error {
	config, namespace, err := o.kubeconfig.LoadWithNamespace(o.namespace)
	if err != nil {
		return err
	}
	where := "namespace " + namespace
	if o.all {
		namespace, where = metav1.NamespaceAll, "any namespace"
	}
	listed, sources, err := list(cmd, config, namespace)
	switch {
	case err != nil:
		return err
	case o.watch:
		return o.follow(cmd, sources, listed)
	case o.output.IsJSON():
		return cli.PrintJSON(cmd.OutOrStdout(), report{listed.rows()})
	case len(listed.waits) == 0:
		cmd.PrintErrf("Nothing in %s waits for a hook.\n", where)
		return nil
	default:
		return o.table(cmd).print(listed.rows())
	}
}

func (o *options) table(cmd *cobra.Command) *table {
	return &table{out: cmd.OutOrStdout(), wide: o.output.Format == "wide"}
}
