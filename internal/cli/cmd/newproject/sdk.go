package newproject

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
)

const sdkModule = "github.com/capi-runtime/runtime-sdk"

var release = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[a-z]+\.?\d*)?$`)

// sdk is the version of the SDK that a project builds against.
type sdk struct {
	Module string
	// Version is empty if this program is not a release. go mod tidy then picks the latest release.
	Version string
	// Path is the directory of a checkout. The project copies its requirements and sums, so it builds without a network.
	Path, Requirements string
	sums               []byte
}

func findSDK(checkout string) (sdk, error) {
	if checkout == "" {
		found := sdk{Module: sdkModule}
		if info, ok := debug.ReadBuildInfo(); ok && release.MatchString(info.Main.Version) {
			found.Version = info.Main.Version
		}
		return found, nil
	}
	path, pathErr := filepath.Abs(checkout)
	goMod, modErr := os.ReadFile(filepath.Join(path, "go.mod"))
	sums, sumErr := os.ReadFile(filepath.Join(path, "go.sum"))
	requirements, isSDK := strings.CutPrefix(strings.ReplaceAll(string(goMod), "\r\n", "\n"), "module "+sdkModule+"\n")
	if errors.Join(pathErr, modErr, sumErr) != nil || !isSDK {
		return sdk{}, cli.Usagef("--sdk-path %s is not a checkout of the SDK: name the directory with the go.mod and go.sum of %s", checkout, sdkModule)
	}
	return sdk{Module: sdkModule, Version: "v0.0.0", Path: filepath.ToSlash(path), Requirements: strings.TrimLeft(requirements, "\n"), sums: sums}, nil
}
