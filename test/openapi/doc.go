// Package openapi checks the OpenAPI documents, and real traffic against them, with kin-openapi.
// It is a module of its own so that users of the SDK do not inherit that library's requirements.
package openapi
