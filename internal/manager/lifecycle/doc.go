// Package lifecycle has no code of its own. The packages below it call lifecycle hooks for Clusters without a ClusterClass:
//
//   - plan makes every decision, and does no I/O.
//   - objects reads what plan decides on from Kubernetes objects, and writes its decisions back.
//   - admission has the webhooks that set holds, and controller lifts them.
//   - calls builds the requests, gate runs them in the background, and report words their outcome.
//   - audit calls the extensions that must hold nothing.
//
// The tests here run the manager on a real API server, and play the providers by writing status.
package lifecycle
