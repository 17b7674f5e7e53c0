// Package moving tests that an extension can move from upstream Cluster API's server to this SDK's without changing its handlers.
package moving
