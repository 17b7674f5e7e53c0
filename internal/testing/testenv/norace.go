//go:build !race

package testenv

// RaceEnabled reports whether the test, and with it every binary from Build, runs under the race detector.
const RaceEnabled = false
