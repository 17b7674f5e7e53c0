//go:build unix && !linux

package apiserver

import "os/exec"

// startBoundToParent uses a watchdog, because macOS has no parent-death signal.
func startBoundToParent(cmd *exec.Cmd) (wait func(), err error) { return startWithWatchdog(cmd) }
