// Package render computes, with no cluster, the objects that upstream Cluster API creates for a Cluster with a ClusterClass,
// and the requests that it sends to extensions on the way. The tests in test/peer/render compare both with upstream's manager.
//
// Files become Inputs. A run then defaults and validates the variables, lays out one part for each template, applies
// the patches in order, and turns each patched template into its object.
package render
