// Package registry holds the handlers that exist now. Discovery writes it and the client reads it.
//
// It stores plain data, so a program without ExtensionConfigs can fill a registry itself with Load.
package registry
