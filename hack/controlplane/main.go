// Command controlplane fetches etcd, kube-apiserver and kubectl if they are missing, and prints their folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/capi-runtime/runtime-sdk/internal/controlplane"
)

func main() {
	dir, err := fetch()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
	fmt.Println(dir)
}

func fetch() (string, error) {
	env, err := controlplane.New(context.Background(), os.Stderr)
	if err != nil {
		return "", err
	}
	if !env.DownloadBinaryAssets {
		return env.BinaryAssetsDirectory, nil
	}
	// envtest downloads only as part of starting.
	_, err = env.Start()
	return filepath.Dir(env.ControlPlane.KubectlPath), errors.Join(err, env.Stop())
}
