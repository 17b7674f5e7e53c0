// Package scale measures the manager with many ExtensionConfigs on a real API server. Run it with make bench.
package scale
