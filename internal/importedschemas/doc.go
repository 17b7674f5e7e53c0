// Package importedschemas holds the OpenAPI definitions of the Kubernetes and Cluster API types that the
// built-in hooks carry: their structure, without their descriptions.
package importedschemas
