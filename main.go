// Command runtime-sdk is the Runtime SDK's controller-manager and its tools.
package main

import (
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/call"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/check"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/diff"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/discover"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/manager"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/newproject"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/openapi"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/preflight"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/release"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/rules"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/sandbox"
	"github.com/capi-runtime/runtime-sdk/internal/cmd/version"
)

func main() {
	cli.Main(cli.NewRoot(
		manager.New(),
		call.New(),
		check.New(),
		diff.New(),
		discover.New(),
		newproject.New(),
		openapi.New(),
		preflight.New(),
		release.New(),
		rules.New(),
		sandbox.New(),
		version.New(),
	))
}
