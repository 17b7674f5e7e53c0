// Command localcert writes a certificate for loopback into a directory, unless the directory already has one.
package main

import (
	"fmt"
	"os"

	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "Usage: localcert DIRECTORY")
		os.Exit(2)
	}
	if err := certs.SelfSign(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}
