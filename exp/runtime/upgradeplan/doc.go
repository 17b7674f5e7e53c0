// Package upgradeplan builds and validates the response of the GenerateUpgradePlan hook.
//
// A handler calls Generate with the Kubernetes versions that it has images for. A handler that chooses its own steps,
// or a controller that calls the hook, uses Validate, which accepts the same plans as upstream Cluster API.
package upgradeplan
