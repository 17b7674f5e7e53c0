// Command runtime-sdk is the Runtime SDK's controller-manager and its tools.
package main

import (
	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

func main() {
	cli.Main(cli.NewRoot())
}
