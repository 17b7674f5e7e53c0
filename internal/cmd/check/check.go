// Package check is the command that tests an extension against the protocol.
package check

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/conformance"
	"github.com/capi-runtime/runtime-sdk/internal/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/target"
)

type options struct {
	target   *target.Flags
	output   *cli.Output
	cluster  string
	requests []string
}

// New returns the command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "check TARGET",
		Short: "Test an extension in any language against the protocol",
		Long: `Test an extension in any language against the protocol, and list every problem with its mend.
Every handler really runs, twice, about the Cluster runtime-sdk-fake/fake-cluster unless you pass another.

` + target.Help + `

Exit status: 0 no errors (there may be warnings), 1 errors, 2 bad usage or input.`,
		Example: `  runtime-sdk check --url https://127.0.0.1:9443 --ca-file ca.crt
  runtime-sdk check -f extensionconfig.yaml --request aws-patches.yaml -o json`,
		Args:              target.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           target.CheckStdin,
		RunE:              o.run,
	}
	o.target, o.output = target.AddFlags(cmd), cli.AddOutputFlag(cmd, "text", "json")
	o.target.AddSettingFlag(cmd)
	cmd.Flags().StringVar(&o.cluster, "cluster", "", "YAML or JSON `file` that holds a Cluster to use in place of the fake one")
	cmd.Flags().StringArrayVar(&o.requests, "request", nil, "YAML or JSON `file` with a request to use in place of its hook's sample; repeatable")
	return cmd
}

func (o *options) run(cmd *cobra.Command, _ []string) error {
	inputs, err := o.readInputs(cmd)
	if err != nil {
		return err
	}
	extension, err := o.target.Open(cmd)
	if err != nil {
		return err
	}
	report, err := conformance.Check(cmd.Context(), extension, inputs)
	if err != nil {
		return err
	}
	if o.output.IsJSON() {
		err = cli.PrintJSON(cmd.OutOrStdout(), report)
	} else {
		err = printReport(cmd.OutOrStdout(), report)
	}
	if err == nil && report.Count(conformance.Error) > 0 {
		return cli.Exit(cli.ExitFailed)
	}
	return err
}

func (o *options) readInputs(cmd *cobra.Command) (inputs conformance.Options, err error) {
	if cmd.Flags().Changed("cluster") {
		if inputs.Cluster, err = inputfile.Cluster(o.cluster, cmd.InOrStdin()); err != nil {
			return inputs, err
		}
	}
	inputs.Requests = map[string]hooks.Request{}
	for _, path := range o.requests {
		hook, request, err := hookrequest.ReadOne(path, cmd.InOrStdin())
		if err != nil {
			return inputs, err
		}
		if inputs.Requests[hook.Hook] != nil {
			return inputs, inputfile.Errorf(path, "it is the second request of %s, and check sends one for each hook", hook.Hook)
		}
		inputs.Requests[hook.Hook] = request
	}
	return inputs, nil
}

func printReport(w io.Writer, report *conformance.Report) error {
	var out strings.Builder
	for _, f := range report.Findings {
		fmt.Fprintf(&out, "%s: %s: %s [%s]\n  Mend: %s\n\n", f.Severity, f.Subject, f.Problem, f.Rule, f.Mend)
	}
	verdict := "Passed"
	if report.Count(conformance.Error) > 0 {
		verdict = "Failed"
	}
	fmt.Fprintf(&out, "%s: %s called, %s, %s.\n", verdict,
		count(len(report.Handlers), "handler"), count(report.Count(conformance.Error), "error"), count(report.Count(conformance.Warning), "warning"))
	_, err := io.WriteString(w, out.String())
	return err
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
