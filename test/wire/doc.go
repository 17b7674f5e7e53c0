// Package wire pins the bytes that our client and server exchange. The requests of the create, delete,
// initialized, cluster upgrade and control plane upgrade hooks were captured from upstream Cluster API v1.14.2.
package wire
