// Package render proves that runtime-sdk render sends the requests, and prints the objects, that upstream Cluster API's
// manager sends and creates. The providers' CRDs have no schema here, because render does not apply their defaults.
package render
