// Package call is the command that calls one hook of an extension.
package call

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/target"
)

type options struct {
	target                    *target.Flags
	output                    *cli.Output
	cluster, request, handler string
}

// New returns the command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "call HOOK TARGET",
		Short: "Call one hook of an extension, and show each handler's answer",
		Long: `Call one hook through the real client, and show each handler's answer and time, then the aggregate.
For GeneratePatches, show what each patch does to its template. The request is about a fake Cluster,
unless you pass --cluster or --request. Handlers really run: a real Cluster's name may have real effects.

` + target.Help + `

Exit status: 0 passed, 1 failed, 2 bad usage or input, 3 blocked.`,
		Example: `  runtime-sdk call BeforeClusterCreate --url https://127.0.0.1:9443 --ca-file ca.crt
  runtime-sdk call GeneratePatches -f extensionconfig.yaml --cluster cluster.yaml
  kubectl get cluster prod -o yaml | runtime-sdk call BeforeClusterUpgrade --extension backup --cluster -`,
		Args:              hookrequest.Arg,
		ValidArgsFunction: hookrequest.CompleteArg,
		PreRunE:           target.CheckStdin,
		RunE:              o.run,
	}
	o.target, o.output = target.AddFlags(cmd), cli.AddOutputFlag(cmd, "table", "json")
	o.target.AddSettingFlag(cmd)
	cmd.Flags().StringVar(&o.cluster, "cluster", "", "YAML or JSON `file` that holds the Cluster to ask about; - for standard input")
	cmd.Flags().StringVar(&o.request, "request", "", "YAML or JSON `file` that holds the whole request; - for standard input")
	cmd.Flags().StringVar(&o.handler, "handler", "", "Call only the handler with this `name`")
	cmd.MarkFlagsMutuallyExclusive("cluster", "request")
	return cmd
}

func (o *options) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	hook, err := hookrequest.Find(args[0])
	if err != nil {
		return err
	}
	request, err := o.readRequest(cmd, hook)
	if err != nil {
		return err
	}
	extension, err := o.target.Open(cmd)
	if err != nil {
		return err
	}
	if err := extension.Discover(ctx); err != nil {
		return err
	}
	handlers, err := o.choose(extension, hook.Hook)
	if err != nil {
		return err
	}
	if request == nil {
		cluster := hookrequest.SampleCluster()
		if hook.Hook == "GeneratePatches" || hook.Hook == "ValidateTopology" {
			if cluster, err = extension.SampleCluster(ctx); err != nil {
				return err
			}
		}
		if request, err = hookrequest.Sample(hook, cluster); err != nil {
			return err
		}
	}
	results, err := extension.Call(ctx, hook.Hook, handlers, request)
	if err != nil {
		return err
	}

	r := newReport(extension, hook.Hook, request, results)
	if o.output.IsJSON() {
		err = cli.PrintJSON(cmd.OutOrStdout(), r)
	} else {
		err = r.print(cmd.OutOrStdout())
	}
	switch {
	case err != nil:
		return err
	case r.Aggregate.Outcome == failed:
		return cli.Exit(cli.ExitFailed)
	case r.Aggregate.Outcome == blocked:
		return cli.Exit(cli.ExitBlocked)
	}
	return nil
}

// readRequest returns nil if no file is named.
func (o *options) readRequest(cmd *cobra.Command, hook runtimecatalog.Definition) (hooks.Request, error) {
	switch flags := cmd.Flags(); {
	case flags.Changed("cluster"):
		cluster, err := inputfile.Cluster(o.cluster, cmd.InOrStdin())
		if err != nil {
			return nil, err
		}
		return hookrequest.Sample(hook, cluster)
	case flags.Changed("request"):
		requests, err := hookrequest.Read(o.request, cmd.InOrStdin(), hook)
		if err != nil {
			return nil, err
		}
		if len(requests) > 1 {
			return nil, inputfile.Errorf(o.request, "it holds %d requests of %s, and call sends one: name a file with one", len(requests), hook.Hook)
		}
		return requests[0].Request, nil
	}
	return nil, nil
}

// choose never returns no handlers: a call that reached nobody would look like a pass.
func (o *options) choose(extension *target.Target, hook string) ([]runtimeregistry.Handler, error) {
	serving := extension.Serving(hook)
	if len(serving) == 0 {
		return nil, fmt.Errorf("%s has no handler of %s: runtime-sdk discover lists those it has", extension.Endpoint(), hook)
	}
	chosen := extension.Only(serving, o.handler)
	if len(chosen) == 0 {
		var names []string
		for _, h := range serving {
			names = append(names, h.Name)
		}
		return nil, cli.Usagef("no handler of %s is named %q: use one of %s", hook, o.handler, strings.Join(names, ", "))
	}
	return chosen, nil
}
