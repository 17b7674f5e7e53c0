// Package openapi checks the OpenAPI documents, and real traffic against them, with kin-openapi.
package openapi
