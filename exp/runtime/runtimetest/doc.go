// Package runtimetest joins the real client and the real server in memory, with no port or certificate.
//
// To test a controller, give it Env.Client and answer its calls with stubs. To test handlers, Serve their
// server and call it through Env.Client. Requests go through discovery, JSON, conversion, timeouts and
// failure policies as they do in a cluster.
package runtimetest
