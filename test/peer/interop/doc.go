// Package interop tests our client against stock's server, and stock's client against our server.
package interop
