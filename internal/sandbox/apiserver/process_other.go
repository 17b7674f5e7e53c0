//go:build !unix

package apiserver

import (
	"errors"
	"os/exec"
)

func startBoundToParent(*exec.Cmd) (wait func(), err error) {
	return nil, errors.New("the sandbox runs only on Linux and macOS")
}
