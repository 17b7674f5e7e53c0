// Package lifecycle tests lifecycle hooks as users meet them: beside upstream Cluster API's core, kubeadm and in-memory
// providers, the garbage collector and the namespace controller, and with the real kubectl, clusterctl and Helm.
// Every manager, ours included, is installed from its shipped manifests and runs under its own ServiceAccount.
// Only MachinePools and managed control planes, which have no in-memory provider, are mocks.
//
// To run one scenario, and keep the objects and logs of a failure:
//
//	go test ./lifecycle -run 'TestBesideUpstream/worker-only' -artifacts
//
// To test another build of the manager, set PEER_MANAGER_BINARY to its path.
package lifecycle
