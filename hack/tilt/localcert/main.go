// Command localcert writes a certificate for loopback into a folder, unless that has one.
package main

import (
	"fmt"
	"os"

	"github.com/capi-runtime/runtime-sdk/internal/certs"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "Usage: localcert FOLDER")
		os.Exit(2)
	}
	if err := certs.SelfSign(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}
