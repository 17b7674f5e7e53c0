// Package e2e tests the binary and the library against a real etcd and kube-apiserver.
package e2e
