// Package scale measures the manager with many ExtensionConfigs, and render with many MachineDeployments. Run it with make bench.
package scale
