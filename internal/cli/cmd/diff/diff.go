// Package diff is the command that shows how two builds of an extension answer the same requests.
package diff

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
)

type options struct {
	connection       *target.Connection
	output           *cli.Output
	subject          *hookrequest.SubjectFlags
	urls             []string
	request, handler string
}

// New returns the command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "diff HOOK (--request PATH | --cluster FILE) --url OLD --url NEW",
		Short: "Show how two builds of an extension answer the same requests",
		Long: `Replay requests against two builds, and show where the answers differ. For GeneratePatches it compares
the patched templates, and ends with the groups of Machines that the new build would replace.
An extension on this SDK's server records requests into server.Options.RecordDir. With --cluster and the
Cluster's ClusterClass, each build gets the request that Cluster API would send.

Exit status: 0 the same, 1 different or not comparable, 2 bad usage or input.`,
		Example: `  runtime-sdk diff GeneratePatches --request recorded/ --ca-file ca.crt \
    --url https://127.0.0.1:9443 --url https://127.0.0.1:9444
  runtime-sdk diff GeneratePatches --cluster cluster.yaml --class clusterclass.yaml --ca-file ca.crt \
    --url https://127.0.0.1:9443 --url https://127.0.0.1:9444`,
		Args:              hookrequest.Arg,
		ValidArgsFunction: hookrequest.CompleteArg,
		PreRunE:           target.CheckStdin,
		RunE:              o.run,
	}
	o.connection, o.output = target.AddConnectionFlags(cmd), cli.AddOutputFlag(cmd, "text", "json")
	o.connection.AddSettingFlag(cmd)
	cmd.Flags().StringArrayVar(&o.urls, "url", nil, "`Address` of a build: give the old one, then the new one")
	cmd.Flags().StringVar(&o.request, "request", "", "`Path` of a YAML or JSON file with requests, or a directory of them; - for standard input")
	cmd.Flags().StringVar(&o.handler, "handler", "", "Compare only the handler with this `name`")
	o.subject = hookrequest.AddSubjectFlags(cmd)
	o.subject.AddFromFlag(cmd)
	cmd.MarkFlagsOneRequired("request", "cluster")
	cmd.MarkFlagsMutuallyExclusive("request", "cluster")
	cmd.MarkFlagsMutuallyExclusive("request", "from")
	return cmd
}

func (o *options) run(cmd *cobra.Command, args []string) error {
	if len(o.urls) != 2 {
		return cli.Usagef("pass --url twice: the old build, then the new one")
	}
	hook, err := hookrequest.Find(args[0])
	if err != nil {
		return err
	}
	subject, err := o.subject.Read(cmd)
	if err != nil {
		return err
	}
	var r *report
	if subject.Cluster != nil {
		r, err = o.ask(cmd, hook, subject)
	} else {
		r, err = o.replay(cmd, hook)
	}
	if err != nil {
		return err
	}
	if o.output.IsJSON() {
		err = cli.PrintJSON(cmd.OutOrStdout(), r)
	} else {
		err = r.print(cmd.OutOrStdout())
	}
	if err == nil && r.differs() {
		return cli.Exit(cli.ExitFailed)
	}
	return err
}

// replay sends the requests of --request to both builds.
func (o *options) replay(cmd *cobra.Command, hook runtimecatalog.Definition) (*report, error) {
	requests, err := hookrequest.Read(o.request, cmd.InOrStdin(), hook)
	if err != nil {
		return nil, err
	}
	builds, err := o.open(cmd, hook.Hook)
	if err != nil {
		return nil, err
	}
	r := newReport(hook.Hook, builds)
	var declared declaration
	for _, request := range requests {
		sent, notes := declared.requestsFor(cmd.Context(), builds, request.Request)
		r.Notes = target.AddNotes(r.Notes, notes...)
		var exchanges [2][]target.Exchange
		for side, build := range builds {
			if exchanges[side], err = build.Send(cmd.Context(), hook.Hook, o.handlersOf(build, hook.Hook), sent[side]); err != nil {
				return nil, fmt.Errorf("%s: %w", request.Source, err)
			}
		}
		r.add(compare(request.Source, builds, exchanges))
	}
	return r, nil
}

// ask sends each build the request that it would get about the user's Cluster.
func (o *options) ask(cmd *cobra.Command, hook runtimecatalog.Definition, subject *hookrequest.Subject) (*report, error) {
	ctx := cmd.Context()
	if err := subject.Validate(ctx, hook); err != nil {
		return nil, err
	}
	builds, err := o.open(cmd, hook.Hook)
	if err != nil {
		return nil, err
	}
	r := newReport(hook.Hook, builds)
	var exchanges [2][]target.Exchange
	for side, build := range builds {
		handlers, err := build.Used(ctx, hook.Hook, o.handlersOf(build, hook.Hook), subject)
		if err == nil {
			exchanges[side], err = build.Ask(ctx, hook, handlers, subject)
		}
		if err != nil {
			return nil, fmt.Errorf("the %s build: %w", sides[side], err)
		}
		r.Notes = target.AddNotes(r.Notes, target.Notes(exchanges[side])...)
	}
	c := compare("Cluster "+subject.Cluster.Name, builds, exchanges)
	if hook.Hook == generatePatches && subject.HasClass() && c.complete {
		r.Notes = target.AddNotes(r.Notes, c.predictFromClass(ctx, builds, subject)...)
	}
	// The extension may patch only kinds that the samples lack.
	c.complete = c.complete && (subject.HasClass() || !rollout.AllKept(c.predictions))
	r.add(c)
	return r, nil
}

func (o *options) handlersOf(build *target.Target, hook string) []runtimeregistry.Handler {
	return build.Only(build.Serving(hook), o.handler)
}

// open discovers the builds.
func (o *options) open(cmd *cobra.Command, hook string) (builds [2]*target.Target, err error) {
	for i, url := range o.urls {
		if builds[i], err = o.connection.OpenURL(url, cmd.InOrStdin()); err != nil {
			return builds, err
		}
	}
	for _, build := range builds {
		if err := build.Discover(cmd.Context()); err != nil {
			return builds, err
		}
	}
	if len(o.handlersOf(builds[0], hook))+len(o.handlersOf(builds[1], hook)) == 0 {
		return builds, fmt.Errorf("neither build has a %s of %s: runtime-sdk discover lists the handlers", strings.TrimSpace("handler "+o.handler), hook)
	}
	return builds, nil
}
