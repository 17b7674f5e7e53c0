// Package lifecycle tests lifecycle hooks beside stock Cluster API's running manager, the garbage collector and
// the namespace controller. Our manager is the real binary, under its own ServiceAccount. Only the providers are mocks.
package lifecycle
