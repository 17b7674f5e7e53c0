//go:build !linux

package lifecycle

// withOnlyLoopback has no network namespaces to use here.
func withOnlyLoopback(run func() int) int { return run() }
