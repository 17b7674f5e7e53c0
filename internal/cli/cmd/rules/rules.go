// Package rules is the command that checks two OpenAPI documents against the versioning rules.
package rules

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/docfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/rules"
)

type options struct {
	release, date string
	output        *cli.Output
}

type report struct {
	// Checked is the number of hook versions in the old document.
	Checked  int            `json:"checked"`
	Breaches []rules.Breach `json:"breaches"`
}

// New returns the rules command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "rules OLD NEW",
		Short: "Check two OpenAPI documents against the versioning rules",
		Long: `Compares the hooks of two releases, lists each violation of a rule, and exits with 1 if there is any.

  Rule 1  Within a version, no hook or field is removed, changes its type or becomes required.
  Rule 3  A deprecated version has a replacement that is at least as stable.
  Rule 4  A deprecated version stays for 12 months and 3 releases (GA), or 6 months and 2 releases (beta).

OLD and NEW are YAML or JSON files. One of them may be - for standard input.`,
		Example: "  runtime-sdk openapi | runtime-sdk rules released.yaml -",
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0], args[1]) },
	}
	cmd.Flags().StringVar(&o.release, "release", "", "Release that NEW describes, such as v1.4.0 (default: its info.version)")
	cmd.Flags().StringVar(&o.date, "date", "", "Date on which NEW is released, such as 2026-03-01 (default: today)")
	o.output = cli.AddOutputFlag(cmd, "text", "json")
	return cmd
}

func (o *options) run(cmd *cobra.Command, oldPath, newPath string) error {
	if oldPath == inputfile.Stdin && newPath == inputfile.Stdin {
		return cli.Usagef("only one of OLD and NEW can be standard input")
	}
	before, err := docfile.Read(oldPath, cmd.InOrStdin())
	if err != nil {
		return err
	}
	after, err := docfile.Read(newPath, cmd.InOrStdin())
	if err != nil {
		return err
	}
	if o.release != "" {
		if after.Release, err = version.ParseGeneric(o.release); err != nil {
			return cli.Usagef("--release %q is not a version such as v1.4.0", o.release)
		}
	}
	day := time.Now().UTC()
	if o.date != "" {
		if day, err = time.Parse(time.DateOnly, o.date); err != nil {
			return cli.Usagef("--date %q is not a date such as 2026-03-01", o.date)
		}
	}

	breaches, err := rules.Check(before, after, day)
	if err != nil {
		return cli.Usagef("%w", err)
	}
	result := report{Checked: len(before.Hooks), Breaches: breaches}
	if o.output.IsJSON() {
		err = cli.PrintJSON(cmd.OutOrStdout(), result)
	} else {
		err = result.print(cmd.OutOrStdout())
	}
	if err == nil && len(breaches) > 0 {
		return cli.Exit(cli.ExitFailed)
	}
	return err
}

func (r report) print(w io.Writer) error {
	for _, breach := range r.Breaches {
		fmt.Fprintln(w, breach)
	}
	_, err := fmt.Fprintf(w, "Hook versions checked: %d. Breaches: %d.\n", r.Checked, len(r.Breaches))
	return err
}
