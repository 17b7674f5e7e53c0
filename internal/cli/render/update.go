package render

import (
	"github.com/blang/semver/v4"

	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

// noteForbiddenUpdates names the differences from the older inputs that upstream does not accept for an existing Cluster.
func (r *run) noteForbiddenUpdates(objects []Object) {
	const prefix = "Cluster API rejects this update: "
	for _, change := range Changes(r.older, &Result{Objects: objects}) {
		from, to := jsontree.StringAt(change.Before, "kind"), jsontree.StringAt(change.After, "kind")
		if from != "" && to != "" && from != to && (change.Group.Kind != rollout.MachineDeployment || change.Role != rollout.Bootstrap) {
			r.notef(prefix+"%s cannot become %s.", from, to)
		}
	}
	// Both versions have been validated.
	from, _ := semver.ParseTolerant(r.older.cluster.Spec.Topology.Version)
	to, _ := semver.ParseTolerant(r.layout.cluster.Spec.Topology.Version)
	from.Pre, to.Pre = nil, nil
	class := r.in.Class.Spec
	switch {
	case to.LT(from):
		r.notef(prefix+"the version cannot go down from v%s to v%s.", from, to)
	case to.Minor > from.Minor+1 && len(class.KubernetesVersions) == 0 && class.Upgrade.External.GenerateUpgradePlanExtension == "":
		r.notef(prefix+"to go from v%s to v%s at once, the ClusterClass needs kubernetesVersions or an extension that plans upgrades.", from, to)
	}
}
