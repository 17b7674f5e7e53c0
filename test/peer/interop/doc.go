// Package interop tests our client against upstream's server, and upstream's client against our server.
package interop
