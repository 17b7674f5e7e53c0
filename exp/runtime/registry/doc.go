// Package registry holds the handlers that exist now. Discovery writes it and the client reads it.
//
// It deals in plain data, so a program with no ExtensionConfigs can fill one by hand with Load.
package registry
