// Package policy has the commands that serve, test, approve and retry HookPolicies.
package policy

import "github.com/spf13/cobra"

// New returns the command.
func New() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "policy",
		Short: "Serve and test HookPolicies, and approve or retry their runs",
		Long:  "A HookPolicy makes lifecycle hooks wait for checks, windows, approvals, upgrade slots and Jobs, with no extension to write.",
		// Cobra reports an unknown subcommand only for a command that can run.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newServe(), newTest(), newApprove(), newRetry())
	return cmd
}
