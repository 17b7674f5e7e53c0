// Command apiserver fetches etcd, kube-apiserver and kubectl if they are missing, and prints their directory.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/capi-runtime/runtime-sdk/internal/sandbox/apiserver"
)

func main() {
	dir, err := apiserver.Locate(context.Background(), os.Stderr)
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
	fmt.Println(dir)
}
