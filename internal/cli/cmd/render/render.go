// Package render is the command that prints what upstream Cluster API creates for a Cluster with a ClusterClass.
package render

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
)

type options struct {
	subject *hookrequest.SubjectFlags
	targets *target.Several
	output  *cli.Output
	compare []string
}

// New returns the command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "render --cluster FILE [--class FILE]... [TARGET]...",
		Short: "Print the objects of a Cluster after all the patches of its ClusterClass",
		Long: `Print the objects that Cluster API would create for a Cluster with a ClusterClass. It needs no cluster.
It fills in and validates the variables, applies inline and external patches in order, and calls ValidateTopology.
With --compare, it shows what differs from older inputs, and which Machines that would replace.

Pass a TARGET for each extension that the patches name: --url NAME=URL --ca-file FILE, or -f extensionconfig.yaml,
or --extension NAME from the current cluster.

Exit status: 0 rendered or the same, 1 a patch or a validation failed or there is a difference, 2 bad usage or input.`,
		Example: `  runtime-sdk render --cluster cluster.yaml --class clusterclass.yaml
  runtime-sdk render --cluster all.yaml --url proxy=https://127.0.0.1:9443 --ca-file ca.crt
  runtime-sdk render --cluster cluster.yaml --class clusterclass.yaml --compare <(git show main:clusterclass.yaml)`,
		Args:              noArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           target.CheckStdin,
		RunE:              o.run,
	}
	o.subject, o.targets, o.output = hookrequest.AddSubjectFlags(cmd), target.AddSeveralFlags(cmd), cli.AddOutputFlag(cmd, "yaml", "json")
	o.targets.AddSettingFlag(cmd)
	cmd.Flags().StringArrayVar(&o.compare, "compare", nil, "YAML or JSON `file` with an older Cluster, ClusterClass or templates; repeatable")
	_ = cmd.MarkFlagRequired("cluster")
	return cmd
}

func noArgs(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return cli.Usagef("this command takes no arguments: pass files with --cluster FILE and --class FILE")
	}
	return nil
}

func (o *options) run(cmd *cobra.Command, _ []string) error {
	subject, err := o.subject.Read(cmd)
	if err != nil {
		return err
	}
	inputs, err := subject.Files.Load(cmd.Context(), subject.Cluster)
	if err != nil {
		return err
	}
	if len(o.compare) > 0 {
		return o.runCompare(cmd, subject.Files, inputs)
	}
	call, err := o.targets.Open(cmd, inputs.Extensions())
	if err != nil {
		return err
	}
	result, err := inputs.Render(cmd.Context(), call, nil)
	if err != nil {
		return err
	}
	return printReport(cmd, o.output, newObjectsReport(result))
}

func (o *options) runCompare(cmd *cobra.Command, files render.Files, inputs *render.Inputs) error {
	objects, err := hookrequest.ReadFiles(cmd, &inputfile.Budget{}, o.compare)
	if err != nil {
		return err
	}
	olderInputs, notes, err := files.LoadOlder(cmd.Context(), inputs, objects)
	if err != nil {
		return fmt.Errorf("with the files of --compare: %w", err)
	}
	call, err := o.targets.Open(cmd, slices.Compact(slices.Sorted(slices.Values(append(inputs.Extensions(), olderInputs.Extensions()...)))))
	if err != nil {
		return err
	}
	older, err := olderInputs.Render(cmd.Context(), call, nil)
	if err != nil {
		return fmt.Errorf("with the files of --compare: %w", err)
	}
	newer, err := inputs.Render(cmd.Context(), call, older)
	if err != nil {
		return err
	}
	report := newComparisonReport(older, newer, notes)
	if err := printReport(cmd, o.output, report); err != nil || len(report.Differences) == 0 && rollout.AllKept(report.Machines) {
		return err
	}
	return cli.Exit(cli.ExitFailed)
}
