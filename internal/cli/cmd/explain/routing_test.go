package explain

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/calls"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// standalone has one extension with a handler for hook, which our manager calls.
func standalone(hook plan.Hook) facts {
	config := runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: "ext", Labels: map[string]string{}, Annotations: map[string]string{}}}
	config.Spec.ClientConfig.URL = "https://example.com"
	config.Status.Handlers = []runtimev1.ExtensionHandler{{Name: "h.ext", RequestHook: hooks.HookReference{APIVersion: calls.Group(hook) + "/v1alpha1", Hook: string(hook)}}}
	return facts{
		cluster: &clusterv1.Cluster{}, configs: []runtimev1.ExtensionConfig{config}, installed: true,
		namespace: &metav1.ObjectMeta{Name: "ns", Labels: map[string]string{runtimev1.LifecycleHooksLabel: "enabled", runtimev1.MachineHooksLabel: "enabled"}},
	}
}

func TestRoutes(t *testing.T) {
	type change = func(*facts)
	var (
		besideUpstream = func(f *facts) { f.ownership.Upstream, f.ownership.OptIn = true, true }
		withClass      = func(f *facts) { f.cluster.Spec.Topology.ClassRef.Name = "class" }
		labelled       = func(f *facts) { f.configs[0].Labels[runtimev1.LifecycleHooksLabel] = "enabled" }
		notOptedIn     = func(f *facts) { f.namespace.SetLabels(nil) }
		undiscovered   = func(f *facts) { f.configs[0].Status.Handlers = nil }
		annotate       = func(key, value string) change { return func(f *facts) { f.configs[0].Annotations[key] = value } }
		moved          = func(f *facts) { f.configs[0].Status.Endpoint = "https://old.example.com" }
		unreachable    = func(f *facts) {
			f.configs[0].Status.Conditions = []metav1.Condition{{Type: runtimev1.DiscoveredCondition, Status: metav1.ConditionFalse, Message: "refused"}}
		}
		planeIn = func(group string) change {
			return func(f *facts) {
				f.cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: group, Kind: "SomeControlPlane", Name: "cp"}
			}
		}
		onCluster = func(key, value string) change {
			return func(f *facts) { f.cluster.Annotations = map[string]string{key: value} }
		}
		onlyProd = annotate(runtimev1.ObjectSelectorAnnotation, "env=prod")
	)
	const create, upgrade, drain = plan.BeforeClusterCreate, plan.BeforeClusterUpgrade, plan.BeforeMachineDrain
	for name, tc := range map[string]struct {
		hook    plan.Hook
		changes []change
		// want is the manager, and the handler or the reason.
		want, printed string
	}{
		"called":                     {create, nil, "runtime-sdk h.ext", "BeforeClusterCreate runtime-sdk h.ext"},
		"a class without upstream":   {create, []change{withClass}, "runtime-sdk h.ext", ""},
		"audited":                    {create, []change{annotate(runtimev1.AuditAnnotation, "true")}, "runtime-sdk h.ext", "h.ext (audit only)"},
		"not installed":              {create, []change{func(f *facts) { f.installed = false }}, " ManagerNotInstalled", "ext all hooks only this SDK's manager"},
		"not opted in":               {create, []change{notOptedIn}, " NamespaceNotOptedIn", "ext Cluster hooks namespace ns lacks the label"},
		"no label beside upstream":   {create, []change{besideUpstream}, "runtime-sdk MissingLabel", ""},
		"upstream came later":        {create, []change{func(f *facts) { f.ownership.Upstream = true }}, "runtime-sdk h.ext", ""},
		"a label beside upstream":    {create, []change{besideUpstream, labelled}, "runtime-sdk h.ext", ""},
		"an object selector":         {create, []change{onlyProd}, "runtime-sdk ObjectSelector", ""},
		"a malformed selector":       {create, []change{annotate(runtimev1.ObjectSelectorAnnotation, "a b")}, "runtime-sdk h.ext", "object-selector is malformed"},
		"not discovered":             {create, []change{undiscovered}, "runtime-sdk NotDiscovered", "the hook waits until it is"},
		"optional":                   {create, []change{undiscovered, annotate(runtimev1.OptionalAnnotation, "true")}, "runtime-sdk NotDiscovered", "goes on without it"},
		"upstream needs no label":    {create, []change{besideUpstream, withClass, notOptedIn}, "upstream h.ext", ""},
		"and ignores annotations":    {create, []change{besideUpstream, withClass, onlyProd}, "upstream h.ext", "Upstream's manager ignores the annotation"},
		"and lacks a hook":           {plan.AfterClusterDelete, []change{besideUpstream, withClass}, " HookNotInUpstream", ""},
		"some Machines":              {drain, []change{onlyProd}, "runtime-sdk h.ext", "h.ext (Machines with env in (prod))"},
		"Machines beside upstream":   {drain, []change{besideUpstream, withClass, labelled}, "runtime-sdk Unknown", "BeforeMachineDrain runtime-sdk perhaps some of ext"},
		"a new address":              {create, []change{moved}, "runtime-sdk NotDiscovered", "BeforeClusterCreate runtime-sdk waits for the discovery of ext"},
		"optional at a new address":  {create, []change{moved, annotate(runtimev1.OptionalAnnotation, "true")}, "runtime-sdk h.ext", ""},
		"upstream does not discover": {create, []change{besideUpstream, labelled, undiscovered}, "runtime-sdk Unknown", "perhaps some of ext"},
		"upstream cannot discover":   {create, []change{besideUpstream, labelled, undiscovered, unreachable}, "runtime-sdk NotDiscovered", "waits until it is: refused"},
		"being deleted":              {create, []change{func(f *facts) { f.configs[0].DeletionTimestamp = new(metav1.Now()) }}, "runtime-sdk Deleting", ""},
		"an upgrade":                 {upgrade, []change{planeIn("controlplane.cluster.x-k8s.io")}, "runtime-sdk h.ext", ""},
		"no control plane":           {upgrade, nil, "runtime-sdk ControlPlaneNotHeld", "no controlPlaneRef"},
		"another API group":          {upgrade, []change{planeIn("rke.cattle.io")}, "runtime-sdk ControlPlaneNotHeld", "do not hold the upgrade or deletion"},
		"an added API group":         {upgrade, []change{planeIn("rke.cattle.io"), func(f *facts) { f.groups = []string{"rke.cattle.io"} }}, "runtime-sdk h.ext", ""},
		"skip-hook":                  {create, []change{onCluster(runtimev1.SkipHookAnnotation, "BeforeClusterCreate")}, "runtime-sdk h.ext", "passes BeforeClusterCreate once"},
		"a blocking annotation":      {create, []change{onCluster(clusterv1.BeforeClusterUpgradeHookAnnotationPrefix+"/x", "")}, "runtime-sdk h.ext", "is not called until"},
		"an override for nobody":     {create, []change{annotate(runtimev1.HandlerOverridesAnnotation, `[{"name": "typo"}]`)}, "runtime-sdk h.ext", "no handler typo"},
		"a namespace selector": {create, []change{func(f *facts) {
			f.configs[0].Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "prod"}}
		}}, "runtime-sdk NamespaceSelector", "(tier=prod) does not match namespace ns"},
		"only other hooks": {create, []change{func(f *facts) { f.configs[0].Status.Handlers[0].RequestHook.Hook = "GeneratePatches" }}, "runtime-sdk NoHandler", "ext all hooks it has no handler"},
	} {
		t.Run(name, func(t *testing.T) {
			g, f := NewWithT(t), standalone(tc.hook)
			for _, change := range tc.changes {
				change(&f)
			}
			r := report{Hooks: f.routes(), Notes: f.notes()}
			route := r.Hooks[slices.Index(plan.Hooks, tc.hook)]
			got := route.Manager
			for _, h := range route.Handlers {
				got += " " + h.Name
			}
			for _, l := range route.LeftOut {
				got += " " + l.Reason
			}
			g.Expect(got).To(Equal(tc.want))
			var out strings.Builder
			g.Expect(r.print(&out)).To(Succeed())
			g.Expect(strings.Join(strings.Fields(out.String()), " ")).To(ContainSubstring(tc.printed))
		})
	}
}
