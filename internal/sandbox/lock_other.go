//go:build !unix

package sandbox

import (
	"errors"
	"os"
)

func lock(*os.File) error { return errors.New("the sandbox runs only on Linux and macOS") }
