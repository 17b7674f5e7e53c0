// Package discovery keeps a runtime client's registry filled from the ExtensionConfigs of a cluster.
//
// Every replica loads the registry from the stored status and is then ready. It contacts no extension for that, so an
// extension that is down cannot keep the manager from starting. After that, an extension is asked for its handlers
// when its ExtensionConfig or CA Secret changes, about once a minute, and after one of its handlers answers 404.
//
// Until an extension has been discovered at its current address, calls for the objects that it selects fail with
// ErrNotReady, because it may have a blocking handler. This does not apply if it is paused or marked optional.
//
// Follow mode needs to get, list and watch extensionconfigs, and to create and patch events.k8s.io events.
// Own mode also patches extensionconfigs and their status, and gets, lists and watches secrets.
package discovery
