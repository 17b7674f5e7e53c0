// Package server serves the handlers of a Runtime Extension. Register typed handlers with Handle, then call Start,
// or mount the Server as an http.Handler. The server answers Discovery automatically, converts between hook versions,
// and works with upstream Cluster API as well as with this SDK's client.
//
// HandleOwnTypes registers a handler that was written for upstream's server, without changing it.
// Server.Use wraps all handlers in interceptors, and Options.Metrics turns on request metrics.
// The package does not depend on controller-runtime, client-go or Prometheus.
package server
