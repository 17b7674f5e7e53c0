// Package version is the command that reports which build this is.
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

// release is set by the linker in `make release`.
var release string

type report struct {
	Version   string `json:"version"`
	Commit    string `json:"commit,omitempty"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
}

// New returns the version command.
func New() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs}
	output := cli.AddOutputFlag(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		build, _ := debug.ReadBuildInfo()
		r := describe(release, cmp.Or(build, &debug.BuildInfo{}))
		if output.IsJSON() {
			return cli.PrintJSON(cmd.OutOrStdout(), r)
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "runtime-sdk %s (%s, %s)\n", r.Version, r.GoVersion, r.Platform)
		return err
	}
	return cmd
}

// describe uses the module's version if the linker set none, as with `go install`.
func describe(release string, build *debug.BuildInfo) report {
	r := report{
		Version:   cmp.Or(release, build.Main.Version, "(devel)"),
		GoVersion: runtime.Version(),
		Platform:  runtime.GOOS + "/" + runtime.GOARCH,
	}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			r.Commit = setting.Value
		}
	}
	return r
}
