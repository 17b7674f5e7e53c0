// Package diff is the command that shows how two builds of an extension answer the same requests.
package diff

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/target"
)

type options struct {
	connection       *target.Connection
	output           *cli.Output
	urls             []string
	request, handler string
}

type report struct {
	Hook     string `json:"hook"`
	Old      string `json:"old"`
	New      string `json:"new"`
	Requests int    `json:"requests"`
	// Differing and Uncompared count requests; one can be both.
	Differing  int       `json:"differing"`
	Uncompared int       `json:"uncompared"`
	Findings   []finding `json:"findings"`
}

// New returns the command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "diff HOOK --request PATH --url OLD --url NEW",
		Short: "Show how two builds of an extension answer the same requests",
		Long: `Replay requests against two builds, and show where the answers differ. For GeneratePatches it compares
the patched templates: a difference there replaces Machines, and one in the wording of a patch does not.
An extension on this SDK's server records such requests into server.Options.RecordDir.

Exit status: 0 the same, 1 different or not comparable, 2 bad usage or input.`,
		Example: `  runtime-sdk diff GeneratePatches --request recorded/ --ca-file ca.crt \
    --url https://127.0.0.1:9443 --url https://127.0.0.1:9444`,
		Args:              hookrequest.Arg,
		ValidArgsFunction: hookrequest.CompleteArg,
		PreRunE:           target.CheckStdin,
		RunE:              o.run,
	}
	o.connection, o.output = target.AddConnectionFlags(cmd), cli.AddOutputFlag(cmd, "text", "json")
	o.connection.AddSettingFlag(cmd)
	cmd.Flags().StringArrayVar(&o.urls, "url", nil, "`Address` of a build: give the old one, then the new one")
	cmd.Flags().StringVar(&o.request, "request", "", "`Path` of a YAML or JSON file with requests, or a folder of them; - for standard input")
	cmd.Flags().StringVar(&o.handler, "handler", "", "Compare only the handler with this `name`")
	_ = cmd.MarkFlagRequired("request")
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
	requests, err := hookrequest.Read(o.request, cmd.InOrStdin(), hook)
	if err != nil {
		return err
	}
	builds, err := o.open(cmd, hook.Hook)
	if err != nil {
		return err
	}

	r := report{Hook: hook.Hook, Old: builds[0].Endpoint(), New: builds[1].Endpoint(), Requests: len(requests), Findings: []finding{}}
	for _, request := range requests {
		findings, err := compare(cmd.Context(), builds, hook.Hook, request)
		if err != nil {
			return fmt.Errorf("%s: %w", request.Source, err)
		}
		r.add(findings)
	}
	if o.output.IsJSON() {
		err = cli.PrintJSON(cmd.OutOrStdout(), r)
	} else {
		err = r.print(cmd.OutOrStdout())
	}
	if err == nil && len(r.Findings) > 0 {
		return cli.Exit(cli.ExitFailed)
	}
	return err
}

// open returns the builds, each narrowed to the handlers to compare.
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
		build.Handlers = build.Only(build.Serving(hook), o.handler)
	}
	if len(builds[0].Handlers)+len(builds[1].Handlers) == 0 {
		return builds, fmt.Errorf("neither build has a %s of %s: runtime-sdk discover lists the handlers", strings.TrimSpace("handler "+o.handler), hook)
	}
	return builds, nil
}

func (r *report) add(findings []finding) {
	var differing, uncompared int
	for _, f := range findings {
		if f.Error != "" {
			uncompared = 1
		} else {
			differing = 1
		}
	}
	r.Differing, r.Uncompared, r.Findings = r.Differing+differing, r.Uncompared+uncompared, append(r.Findings, findings...)
}

func (r *report) print(w io.Writer) error {
	var out strings.Builder
	// A fleet differs in one way a thousand times, and the second way must not drown in that.
	firstWith := map[string]string{}
	for _, f := range r.Findings {
		fmt.Fprintf(&out, "%s\n", clean(strings.TrimSuffix(f.Request+": "+f.Handler+": "+f.Template, ": ")))
		switch first, seen := firstWith[f.Diff]; {
		case f.Error != "":
			fmt.Fprintf(&out, "Not compared: %s\n\n", f.Error)
		case seen:
			fmt.Fprintf(&out, "The same difference as in %s.\n\n", clean(first))
		default:
			firstWith[f.Diff] = f.Request
			fmt.Fprintf(&out, "%s\n", f.Diff)
		}
	}
	fmt.Fprintf(&out, "Requests: %d replayed, %d with a difference, %d not compared.\n", r.Requests, r.Differing, r.Uncompared)
	_, err := io.WriteString(w, out.String())
	return err
}
