// Package openapi is the command that prints the OpenAPI document of the built-in hooks.
package openapi

import (
	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookcatalog"
)

// New returns the openapi command.
func New() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "openapi",
		Short: "Print the OpenAPI document of all hooks",
		Long:  "Prints the OpenAPI 3.0 document of every built-in hook in every version.\nWith -o html it prints a single web page that works offline.",
		Example: `  runtime-sdk openapi > openapi.yaml
  runtime-sdk openapi -o html > hooks.html`,
		Args: cobra.NoArgs,
	}
	output := cli.AddOutputFlag(cmd, "yaml", "json", "html")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		document, err := hookcatalog.Document()
		if err != nil {
			return err
		}
		switch output.Format {
		case "json":
			return cli.PrintJSON(cmd.OutOrStdout(), document)
		case "html":
			return writePage(cmd.OutOrStdout(), document)
		}
		encoded, err := yaml.Marshal(document)
		if err != nil {
			return err
		}
		_, err = cmd.OutOrStdout().Write(encoded)
		return err
	}
	return cmd
}
