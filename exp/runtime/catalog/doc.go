// Package catalog records which hooks exist: their request and response types, how those convert
// between versions, and their OpenAPI definitions.
//
// A hook is declared as an empty function, whose name is the hook's name and whose parameters are its types:
//
//	func BeforeBackup(*BeforeBackupRequest, *BeforeBackupResponse) {}
//
// Each version's package registers its hooks with a Builder, and a program adds the versions that it supports to a Catalog.
package catalog
