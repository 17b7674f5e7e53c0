// Package server is the extension's side of the protocol. Register typed handlers with Handle, then call Start,
// or mount the Server as an http.Handler. It answers Discovery by itself, converts between hook versions,
// and serves stock Cluster API as well as this SDK's client.
//
// It depends on neither controller-runtime nor client-go.
package server
