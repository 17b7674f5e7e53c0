// Package loopback keeps a test away from the network. Upstream's managers listen on every interface.
package loopback
