// Package call is the command that calls one hook of an extension.
package call

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
)

type options struct {
	target           *target.Flags
	output           *cli.Output
	subject          *hookrequest.SubjectFlags
	request, handler string
	documents        []string
}

// New returns the command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "call HOOK TARGET",
		Short: "Call one hook of an extension, and show each handler's answer",
		Long: `Call one hook through the real client, and show each handler's answer and time, then the aggregate.
For a hook that returns patches, show what they change. The request is about a fake Cluster, unless you
pass --cluster or --request. With the Cluster's ClusterClass, it is the request that Cluster API would send.
Handlers really run: a real Cluster's name may have real effects.

` + target.Help + `

Exit status: 0 passed, 1 failed, 2 bad usage or input, 3 blocked.`,
		Example: `  runtime-sdk call BeforeClusterCreate --url https://127.0.0.1:9443 --ca-file ca.crt
  runtime-sdk call GeneratePatches -f extensionconfig.yaml --cluster cluster.yaml --class clusterclass.yaml
  runtime-sdk call GenerateUpgradePlan -f extensionconfig.yaml --from v1.31.2
  kubectl get cluster prod -o yaml | runtime-sdk call BeforeClusterUpgrade --extension backup --cluster -`,
		Args:              o.checkArgs,
		ValidArgsFunction: hookrequest.CompleteArg,
		PreRunE:           target.CheckStdin,
		RunE:              o.run,
	}
	o.target, o.output = target.AddFlags(cmd), cli.AddOutputFlag(cmd, "table", "json")
	o.target.AddSettingFlag(cmd)
	o.subject = hookrequest.AddSubjectFlags(cmd)
	o.subject.AddFromFlag(cmd)
	cmd.Flags().StringVar(&o.request, "request", "", "YAML or JSON `file` that holds the whole request; - for standard input")
	cmd.Flags().StringVar(&o.handler, "handler", "", "Call only the handler with this `name`")
	cmd.Flags().StringArrayVar(&o.documents, "openapi", nil, "OpenAPI `file` that describes HOOK, if it is a hook of your own; repeatable")
	cmd.MarkFlagsMutuallyExclusive("cluster", "request")
	cmd.MarkFlagsMutuallyExclusive("from", "request")
	cmd.MarkFlagsMutuallyExclusive("from", "openapi")
	return cmd
}

func (o *options) checkArgs(cmd *cobra.Command, args []string) error {
	if len(o.documents) > 0 && len(args) == 1 {
		return nil
	}
	return hookrequest.Arg(cmd, args)
}

func (o *options) run(cmd *cobra.Command, args []string) error {
	subject, err := o.subject.Read(cmd)
	if err != nil {
		return err
	}
	call := o.callBuiltIn
	if len(o.documents) > 0 {
		call = o.callOwn
	}
	r, err := call(cmd, args[0], subject)
	if err != nil {
		return err
	}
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

func (o *options) callBuiltIn(cmd *cobra.Command, name string, subject *hookrequest.Subject) (*report, error) {
	ctx := cmd.Context()
	hook, err := hookrequest.Find(name)
	if err != nil {
		return nil, err
	}
	request, err := o.readRequest(cmd, hook)
	if err := cmp.Or(err, subject.Validate(ctx, hook)); err != nil {
		return nil, err
	}
	extension, err := o.discover(cmd)
	if err != nil {
		return nil, err
	}
	handlers, err := o.choose(extension, hook.Hook, extension.Serving(hook.Hook))
	if err != nil {
		return nil, err
	}
	var exchanges []target.Exchange
	if request != nil {
		exchanges, err = extension.Send(ctx, hook.Hook, handlers, request)
	} else if handlers, err = extension.Used(ctx, hook.Hook, handlers, subject); err == nil {
		exchanges, err = extension.Ask(ctx, hook, handlers, subject)
	}
	if err != nil {
		return nil, err
	}
	return newReport(extension, hook.Hook, exchanges), nil
}

func (o *options) discover(cmd *cobra.Command) (*target.Target, error) {
	extension, err := o.target.Open(cmd)
	if err != nil {
		return nil, err
	}
	return extension, extension.Discover(cmd.Context())
}

// readRequest returns nil without --request.
func (o *options) readRequest(cmd *cobra.Command, hook runtimecatalog.Definition) (hooks.Request, error) {
	if !cmd.Flags().Changed("request") {
		return nil, nil
	}
	requests, err := hookrequest.Read(o.request, cmd.InOrStdin(), hook)
	if err != nil {
		return nil, err
	}
	if len(requests) > 1 {
		return nil, inputfile.Errorf(o.request, "it holds %d requests of %s, and call sends one: name a file with one", len(requests), hook.Hook)
	}
	return requests[0].Request, nil
}

// choose returns an error if there is no handler to call, because such a call would look like a pass.
func (o *options) choose(extension *target.Target, hook string, serving []runtimeregistry.Handler) ([]runtimeregistry.Handler, error) {
	if len(serving) == 0 {
		return nil, fmt.Errorf("%s has no handler of %s: list its handlers with runtime-sdk discover", extension.Endpoint(), hook)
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
