// Package discovery keeps a runtime client's registry filled from the ExtensionConfigs of a cluster.
//
// Every replica loads the registry from stored status and is ready at once: no extension is contacted for that,
// and none can stop the manager. Extensions are then asked for their handlers when their ExtensionConfig or its
// CA Secret changes, about once a minute, and after a handler answers 404.
//
// Follow mode needs to get, list and watch extensionconfigs, and to create and patch events.k8s.io events.
// Own mode also patches extensionconfigs and their status, and gets, lists and watches secrets.
package discovery
