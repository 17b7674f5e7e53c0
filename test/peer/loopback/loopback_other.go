//go:build !linux

package loopback

// Only has no network namespaces to use here.
func Only(run func() int) int { return run() }
