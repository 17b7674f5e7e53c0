// Package check is the command that tests an extension against the protocol.
package check

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/conformance"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/ownhook"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
)

type options struct {
	target    *target.Flags
	output    *cli.Output
	subject   *hookrequest.SubjectFlags
	requests  []string
	documents []string
	strict    bool
}

// New returns the command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "check TARGET",
		Short: "Test an extension in any language against the protocol",
		Long: `Test an extension in any language against the protocol, and list every problem with its fix.
Every handler is really called, at least twice. The requests are for the Cluster
runtime-sdk-fake/fake-cluster, unless you pass another. With the Cluster's ClusterClass, they are the
requests that Cluster API would send.

` + target.Help + `

The result is Passed, Failed, or Incomplete if there is no error but something could not be checked.
Exit status: 0 no errors, 1 errors (with --strict, also warnings), 2 bad usage or input.`,
		Example: `  runtime-sdk check --url https://127.0.0.1:9443 --ca-file ca.crt
  runtime-sdk check -f extensionconfig.yaml --request aws-patches.yaml -o json
  runtime-sdk check -f extensionconfig.yaml --openapi my-hooks.yaml --strict`,
		Args:              target.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           target.CheckStdin,
		RunE:              o.run,
	}
	o.target, o.output = target.AddFlags(cmd), cli.AddOutputFlag(cmd, "text", "json")
	o.target.AddSettingFlag(cmd)
	o.subject = hookrequest.AddSubjectFlags(cmd)
	o.subject.AddFromFlag(cmd)
	cmd.Flags().StringArrayVar(&o.requests, "request", nil, "YAML or JSON `file` with a request to use instead of its hook's sample; repeatable")
	cmd.Flags().StringArrayVar(&o.documents, "openapi", nil, "OpenAPI `file` that describes hooks of your own, so that their handlers are checked too; repeatable")
	cmd.Flags().BoolVar(&o.strict, "strict", false, "Fail on warnings too, which include everything that could not be checked")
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
	if err == nil && report.Result == conformance.Failed {
		return cli.Exit(cli.ExitFailed)
	}
	return err
}

func (o *options) readInputs(cmd *cobra.Command) (inputs conformance.Options, err error) {
	subject, err := o.subject.Read(cmd)
	if err != nil {
		return inputs, err
	}
	inputs.Subject = *subject
	plan, _ := hookrequest.Find("GenerateUpgradePlan") // It is built in, and its request needs a valid --from.
	if err := subject.Validate(cmd.Context(), plan); err != nil {
		return inputs, err
	}
	if inputs.OwnHooks, err = ownhook.Read(o.documents, cmd.InOrStdin(), hookrequest.Catalog()); err != nil {
		return inputs, err
	}
	inputs.Strict, inputs.Requests = o.strict, map[string]hooks.Request{}
	for _, path := range o.requests {
		key, request, err := readRequest(path, cmd.InOrStdin(), inputs.OwnHooks)
		if err != nil {
			return inputs, err
		}
		if inputs.Requests[key] != nil {
			return inputs, inputfile.Errorf(path, "it is the second request of %s, and check sends one for each hook", key)
		}
		inputs.Requests[key] = request
	}
	return inputs, nil
}

// readRequest returns the request in a file, with its key in conformance.Options.Requests.
func readRequest(path string, stdin io.Reader, own ownhook.Hooks) (string, hooks.Request, error) {
	object, err := hookrequest.ReadOne(path, stdin)
	if err != nil {
		return "", nil, err
	}
	switch versions := own.Of(object); len(versions) {
	case 0:
		hook, request, err := hookrequest.Decode(object, path)
		return hook.Hook, request, err
	case 1:
		request, err := versions[0].Decode(object)
		return versions[0].String(), request, err
	default:
		return "", nil, object.Errorf("its hook has several versions: add an apiVersion, such as %s", versions[0].GroupVersion())
	}
}

func printReport(w io.Writer, report *conformance.Report) error {
	var out strings.Builder
	for _, f := range report.Findings {
		fmt.Fprintf(&out, "%s: %s: %s [%s]\n  Fix: %s\n\n", f.Severity, f.Subject, f.Problem, f.Rule, f.Fix)
	}
	for _, note := range report.Notes {
		fmt.Fprintf(&out, "Note: %s\n\n", note)
	}
	fmt.Fprintf(&out, "%s: %s called, %s, %s.\n", report.Result,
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
