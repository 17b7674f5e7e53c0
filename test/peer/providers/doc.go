// Package providers has no code. Its module pins the programs of upstream Cluster API that the lifecycle tests run,
// which keeps their dependencies out of the other modules.
package providers
