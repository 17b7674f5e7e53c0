package explain

import (
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// notes returns what else decides who is called.
func (f facts) notes() []string {
	manager, _ := f.managerOf(plan.BeforeClusterCreate)
	notes := f.clusterNotes(manager)
	_, hasWatchLabel := f.cluster.Labels[clusterv1.WatchLabel]
	for i := range f.configs {
		config := &f.configs[i]
		hasWatchLabel = hasWatchLabel || config.Labels[clusterv1.WatchLabel] != ""
		for _, problem := range extensionconfig.AnnotationProblems(config) {
			notes = append(notes, fmt.Sprintf("On ExtensionConfig %s, %s.", config.Name, problem))
		}
		if extensionconfig.WasDiscovered(config) {
			for _, unused := range extensionconfig.UnusedOverrides(config, extensionconfig.StoredHandlers(config)) {
				notes = append(notes, fmt.Sprintf("On ExtensionConfig %s, %s in its status.", config.Name, unused))
			}
		}
		for _, key := range []string{runtimev1.AuditAnnotation, runtimev1.ObjectSelectorAnnotation, runtimev1.HandlerOverridesAnnotation} {
			if _, set := config.Annotations[key]; set && manager == upstream {
				notes = append(notes, fmt.Sprintf("Upstream's manager ignores the annotation %s of ExtensionConfig %s.", key, config.Name))
			}
		}
	}
	if hasWatchLabel {
		notes = append(notes, "This assumes that no manager runs with --watch-filter. One that does skips objects without its value of the label "+clusterv1.WatchLabel+".")
	}
	return notes
}

// clusterNotes returns what the Cluster itself changes about its hooks.
func (f facts) clusterNotes(manager string) []string {
	var notes []string
	view, _ := objects.ReadCluster(f.cluster) // status reports damaged state
	if manager != "" && view.UpgradeBlockedBy != "" {
		notes = append(notes, fmt.Sprintf("BeforeClusterUpgrade is not called until these annotations are removed from the Cluster: %s.", view.UpgradeBlockedBy))
	}
	if manager != ours {
		return notes
	}
	if view.Skip != 0 {
		notes = append(notes, fmt.Sprintf("The annotation %s passes %s once without a call.", runtimev1.SkipHookAnnotation, view.Skip))
	}
	return append(notes, f.groups.Unheld(f.cluster)...)
}
