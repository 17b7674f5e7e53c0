// Package cli runs the commands of runtime-sdk, and turns their errors into messages and exit statuses.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit statuses other than success.
const (
	ExitFailed  = 1
	ExitUsage   = 2
	ExitBlocked = 3
)

type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

// Usagef reports bad usage or bad input.
func Usagef(format string, args ...any) error {
	return &exitError{status: ExitUsage, err: fmt.Errorf(format, args...)}
}

// IsUsage reports whether an error comes from Usagef.
func IsUsage(err error) bool {
	exit, ok := errors.AsType[*exitError](err)
	return ok && exit.status == ExitUsage
}

// Exit returns an error that sets the exit status and prints no message.
func Exit(status int) error { return &exitError{status: status} }

// NewRoot returns the runtime-sdk command.
func NewRoot(commands ...*cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:           "runtime-sdk",
		Short:         "Hook other systems into the lifecycle of Cluster API clusters",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	// kubectl runs a program of this name for "kubectl runtime-sdk".
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-runtime_sdk") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl runtime-sdk"}
	}
	root.AddCommand(commands...)
	return root
}

// Main runs root until it ends or is interrupted, and exits. A second interrupt kills the process.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, root))
}

// Run runs root, prints its error and returns the exit status.
func Run(ctx context.Context, root *cobra.Command) int {
	// An error that occurs before the command's own code runs is a usage error.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*exitError](err)
	switch {
	case !ok && !started:
		exit = &exitError{status: ExitUsage, err: fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())}
	case !ok:
		exit = &exitError{status: ExitFailed, err: err}
	case exit.err != nil:
		exit = &exitError{status: exit.status, err: err}
	}
	if exit.err != nil {
		root.PrintErrln("Error:", exit.err)
	}
	return exit.status
}
