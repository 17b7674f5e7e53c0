// Package discover is the command that lists an extension's handlers.
package discover

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/hookrequest"
	"github.com/capi-runtime/runtime-sdk/internal/cli/target"
)

type report struct {
	Endpoint string    `json:"endpoint"`
	Handlers []handler `json:"handlers"`
}

type handler struct {
	hooks.Handler `json:",inline"`
	// Note says that the hook is unknown or deprecated.
	Note string `json:"note,omitempty"`
}

// New returns the command.
func New() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discover TARGET",
		Short: "List the handlers of an extension",
		Long:  "List the handlers of an extension, as the manager would register them.\n\n" + target.Help,
		Example: `  runtime-sdk discover --url https://127.0.0.1:9443 --ca-file ca.crt
  runtime-sdk discover --extension quota --resolve quota.quota-system.svc:443:127.0.0.1:9443 -o json`,
		Args:              target.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           target.CheckStdin,
	}
	flags, output := target.AddFlags(cmd), cli.AddOutputFlag(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		extension, err := flags.Open(cmd)
		if err != nil {
			return err
		}
		if err := extension.Discover(cmd.Context()); err != nil {
			return err
		}
		if output.IsJSON() {
			return cli.PrintJSON(cmd.OutOrStdout(), newReport(extension))
		}
		return newReport(extension).print(cmd.OutOrStdout())
	}
	return cmd
}

func newReport(extension *target.Target) report {
	r := report{Endpoint: extension.Endpoint(), Handlers: []handler{}}
	for _, h := range extension.Handlers {
		note := "this release does not know " + h.Hook.String()
		if definition, known := hookrequest.Catalog().Find(h.Hook); known {
			note = definition.DeprecationNotice()
		}
		r.Handlers = append(r.Handlers, handler{Note: note, Handler: hooks.Handler{
			Name:           h.Name,
			RequestHook:    hooks.HookReference{APIVersion: h.Hook.GroupVersion().String(), Hook: h.Hook.Hook},
			TimeoutSeconds: int32(h.Timeout / time.Second), //nolint:gosec // at most 30
			FailurePolicy:  h.FailurePolicy,
		}})
	}
	return r
}

func (r report) print(w io.Writer) error {
	if len(r.Handlers) == 0 {
		_, err := fmt.Fprintf(w, "%s has no handlers.\n", r.Endpoint)
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HANDLER\tHOOK\tVERSION\tTIMEOUT\tFAILURE POLICY")
	for _, h := range r.Handlers {
		version := strings.TrimPrefix(h.RequestHook.APIVersion, hooks.Group+"/")
		fmt.Fprintf(table, "%s\t%s\t%s\t%ds\t%s\n", h.Name, h.RequestHook.Hook, version, h.TimeoutSeconds, h.FailurePolicy)
	}
	for _, h := range r.Handlers {
		if h.Note != "" {
			fmt.Fprintf(table, "Note on %s: %s.\n", h.Name, h.Note)
		}
	}
	return table.Flush()
}
