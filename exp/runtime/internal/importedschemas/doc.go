// Package importedschemas holds the OpenAPI definitions of the Kubernetes and Cluster API types that the
// built-in hooks use. The definitions have no descriptions.
package importedschemas
