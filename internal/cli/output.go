package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Output is the value of -o.
type Output struct {
	Format  string
	formats []string
}

// AddOutputFlag adds -o to cmd. The first format is the default.
func AddOutputFlag(cmd *cobra.Command, formats ...string) *Output {
	o := &Output{Format: formats[0], formats: formats}
	cmd.Flags().VarP(o, "output", "o", "Output format: "+strings.Join(formats, ", "))
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return o
}

// Set implements pflag.Value.
func (o *Output) Set(format string) error {
	if !slices.Contains(o.formats, format) {
		return fmt.Errorf("use one of %s", strings.Join(o.formats, ", "))
	}
	o.Format = format
	return nil
}

func (o *Output) String() string { return o.Format }

// Type implements pflag.Value.
func (*Output) Type() string { return "format" }

// IsJSON reports whether the format is json.
func (o *Output) IsJSON() bool { return o.Format == "json" }

// PrintJSON writes a command's report as indented JSON.
func PrintJSON[T any](w io.Writer, report T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}
