// Command runtime-sdk is the Runtime SDK's controller-manager and its tools.
package main

import (
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/call"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/check"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/diff"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/discover"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/explain"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/keepwebhooks"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/manager"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/newproject"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/openapi"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/policy"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/preflight"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/release"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/render"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/rules"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/sandbox"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/status"
	"github.com/capi-runtime/runtime-sdk/internal/cli/cmd/version"
)

func main() {
	cli.Main(cli.NewRoot(
		manager.New(),
		call.New(),
		check.New(),
		diff.New(),
		discover.New(),
		explain.New(),
		keepwebhooks.New(),
		newproject.New(),
		openapi.New(),
		policy.New(),
		preflight.New(),
		release.New(),
		render.New(),
		rules.New(),
		sandbox.New(),
		status.New(),
		version.New(),
	))
}
