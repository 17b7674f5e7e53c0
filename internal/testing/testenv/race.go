//go:build race

package testenv

import "os"

// RaceEnabled reports whether the test, and with it every binary from Build, runs under the race detector.
const RaceEnabled = true

// By default a program under the race detector sleeps for a second before it exits. Child processes inherit this setting.
func init() {
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
}
