package machine

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	create      = Operation{Hook: BeforeClusterCreate}
	remove      = Operation{Hook: BeforeClusterDelete}
	toV2        = Operation{Hook: BeforeClusterUpgrade, From: "v1", To: "v2"}
	planeToV2   = Operation{Hook: BeforeControlPlaneUpgrade, From: "v1", To: "v2"}
	planeAtV2   = Operation{Hook: AfterControlPlaneUpgrade, To: "v2"}
	clusterAtV2 = Operation{Hook: AfterClusterUpgrade, To: "v2"}
	toV3        = Operation{Hook: BeforeClusterUpgrade, From: "v2", To: "v3"}

	live = Cluster{Finalizer: true, StockFinalizer: true, Initialized: true}
	held = AdmitNewCluster(Cluster{StockFinalizer: true})
)

func with(c Cluster, change func(*Cluster)) Cluster {
	change(&c)
	return c
}

func deleting(c *Cluster) { c.Deleting = true }

func plane(pause Pause, held, running Operation, versions ...string) ControlPlane {
	return ControlPlane{State: UpgradeState{Cluster: "c", Held: held, Running: running}, Pause: pause, Running: versions}
}

func TestNext(t *testing.T) {
	var none Operation
	calls := func(op Operation) Step { return Step{Action: Call, Operation: op} }
	writes := func(c Cluster) Step { return Step{Action: WriteCluster, Cluster: c} }
	waits := func(op Operation, what string) Step {
		return Step{Action: Wait, Operation: op, WaitingFor: []string{what}}
	}
	for name, tc := range map[string]struct {
		world World
		want  Step
	}{
		"a running Cluster rests":                      {World{Cluster: live}, Step{}},
		"one from before the opt-in gets no hook":      {World{Cluster: Cluster{Initialized: true}}, writes(Cluster{Initialized: true, Finalizer: true})},
		"a new Cluster is asked about":                 {World{Cluster: held}, calls(create)},
		"another manager's is left alone":              {World{Scope: Foreign, Cluster: held}, Step{}},
		"opting out releases the create hold":          {World{Scope: Unmanaged, Cluster: held}, writes(Cluster{StockFinalizer: true})},
		"opting out keeps the user's pause":            {World{Scope: Unmanaged, Cluster: AdmitNewCluster(Cluster{Paused: PausedTrue})}, writes(Cluster{Paused: PausedTrue})},
		"opting out releases the control plane first":  {World{Scope: Unmanaged, Cluster: live, ControlPlane: plane(PausedByUs, toV2, none)}, Step{Action: WriteControlPlane}},
		"opting out keeps the control plane's own one": {World{Scope: Unmanaged, ControlPlane: plane(PausedByUser, toV2, none)}, Step{Action: WriteControlPlane, ControlPlane: ControlPlane{Pause: PausedByUser}}},
		"a refused Cluster goes away paused": {
			World{Cluster: with(held, deleting)},
			writes(Cluster{State: held.State, Paused: PausedTrue, Deleting: true}),
		},
		"also after opting out": {
			World{Scope: Unmanaged, Cluster: with(held, deleting)},
			writes(Cluster{State: held.State, Paused: PausedTrue, Deleting: true}),
		},
		"the initialised hook waits for its cause": {World{Cluster: Cluster{Finalizer: true, State: ClusterState{InitializedPending: true}}}, Step{}},
		"and then is called": {
			World{Cluster: with(live, func(c *Cluster) { c.State.InitializedPending = true })},
			calls(Operation{Hook: AfterControlPlaneInitialized}),
		},
		"a deleted Cluster is asked about":            {World{Cluster: with(live, deleting)}, calls(remove)},
		"its upgrade stays held meanwhile":            {World{Cluster: with(live, deleting), ControlPlane: plane(PausedByUs, toV2, none)}, calls(remove)},
		"a pass that predates the deletion is forged": {World{Cluster: with(live, func(c *Cluster) { c.State.DeletePassed = true })}, writes(live)},
		"a deleted control plane is unpaused": {
			World{Cluster: live, ControlPlane: ControlPlane{State: UpgradeState{Held: toV2}, Pause: PausedByUs, Deleting: true}},
			Step{Action: WriteControlPlane, ControlPlane: ControlPlane{Deleting: true}},
		},
		"a moved Cluster goes with no call": {
			World{Cluster: Cluster{Finalizer: true, Moving: true, Deleting: true}},
			writes(Cluster{Moving: true, Deleting: true}),
		},
		"a held upgrade is asked about":       {World{Cluster: live, ControlPlane: plane(PausedByUs, toV2, none, "v1")}, calls(toV2)},
		"a rollout is waited for":             {World{Cluster: live, ControlPlane: plane(NotPaused, none, planeAtV2, "v1", "v2")}, waits(planeAtV2, "the control plane")},
		"no reported version is not upgraded": {World{Cluster: live, ControlPlane: plane(NotPaused, none, planeAtV2)}, waits(planeAtV2, "the control plane")},
		"a finished rollout is reported":      {World{Cluster: live, ControlPlane: plane(NotPaused, none, planeAtV2, "v2")}, calls(planeAtV2)},
		"workers are waited for": {
			World{Cluster: live, ControlPlane: plane(NotPaused, none, clusterAtV2, "v2"), WorkersBehind: []string{"md"}},
			waits(clusterAtV2, "md"),
		},
		"an upgrade that arrived goes before the next": {World{Cluster: live, ControlPlane: plane(PausedByUs, toV3, clusterAtV2, "v2")}, calls(clusterAtV2)},
		"one that cannot arrive is overtaken":          {World{Cluster: live, ControlPlane: plane(PausedByUs, toV3, planeAtV2, "v1", "v2")}, calls(toV3)},
		"a skip is spent first": {
			World{Cluster: with(held, func(c *Cluster) { c.Skip = BeforeClusterCreate })},
			Step{Action: WriteCluster, Cluster: with(held, func(c *Cluster) { c.State.Skipping = create }), Operation: create, SpendsSkip: true},
		},
		"and then passes the hook": {
			World{Cluster: with(live, func(c *Cluster) { c.State.Skipping = toV2 }), ControlPlane: plane(PausedByUs, toV2, none)},
			Step{Action: WriteControlPlane, ControlPlane: plane(PausedByUs, planeToV2, none)},
		},
		"but not the one after it": {
			World{Cluster: with(live, func(c *Cluster) { c.State.Skipping = toV2 }), ControlPlane: plane(PausedByUs, planeToV2, none)},
			writes(live),
		},
		"a skip of another hook waits for that": {World{Cluster: with(held, func(c *Cluster) { c.Skip = BeforeClusterDelete })}, calls(create)},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(Next(tc.world)).To(Equal(tc.want)) })
	}
}

func TestAdmitControlPlane(t *testing.T) {
	var none Operation
	at := func(version string, p ControlPlane) ControlPlane {
		p.Version = version
		return p
	}
	heldAtV2 := at("v2", plane(PausedByUs, planeToV2, none))
	for name, tc := range map[string]struct {
		cluster            Cluster
		old, written, want ControlPlane
	}{
		"a new version is held":             {live, ControlPlane{Version: "v1"}, ControlPlane{Version: "v2"}, at("v2", plane(PausedByUs, toV2, none))},
		"the user's pause is kept":          {live, ControlPlane{Version: "v1"}, ControlPlane{Version: "v2", Pause: PausedByUser}, at("v2", plane(PausedByUser, toV2, none))},
		"a leading v is no upgrade":         {live, ControlPlane{Version: "1"}, ControlPlane{Version: "v1"}, ControlPlane{Version: "v1"}},
		"nor is an edit before provision":   {held, ControlPlane{Version: "v1"}, ControlPlane{Version: "v2"}, ControlPlane{Version: "v2"}},
		"a replace gets the hold back":      {live, heldAtV2, ControlPlane{Version: "v2"}, heldAtV2},
		"reverting releases it":             {live, heldAtV2, at("v1", heldAtV2), ControlPlane{Version: "v1"}},
		"a stale manifest brings back none": {live, ControlPlane{Version: "v2"}, heldAtV2, ControlPlane{Version: "v2"}},
		"a second edit starts over": {
			live, heldAtV2, at("v3", heldAtV2),
			at("v3", plane(PausedByUs, Operation{Hook: BeforeClusterUpgrade, From: "v1", To: "v3"}, none)),
		},
		"a first version is an upgrade from the running one": {
			live, ControlPlane{Running: []string{"v1"}}, ControlPlane{Version: "v2"}, at("v2", plane(PausedByUs, toV2, none)),
		},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(AdmitControlPlane(tc.old, tc.written, "c", tc.cluster)).To(Equal(tc.want))
		})
	}
}

func TestSatisfies(t *testing.T) {
	for running, want := range map[string]bool{
		"v1.33.1": true, "1.33.1": true, "v1.33.1+rke2r1": true, "v1.33.1-eks-4": true,
		"v1.33.10": false, "v1.33.1-rc.1": false, "v1.33": false, "": false,
	} {
		NewWithT(t).Expect(Satisfies(running, "v1.33.1")).To(Equal(want), running)
	}
	NewWithT(t).Expect(Satisfies("v1.33.4", "v1.33")).To(BeTrue())
}

// These strings are on users' objects: a later release has to read them.
func TestStoredFormat(t *testing.T) {
	g := NewWithT(t)
	var cluster ClusterState
	g.Expect(json.Unmarshal([]byte(`{"createHeld":true,"userPaused":"true","initializedPending":true,"deletePassed":true,"skipping":{"hook":"BeforeClusterCreate"}}`), &cluster)).To(Succeed())
	g.Expect(cluster).To(Equal(ClusterState{CreateHeld: true, UserPaused: PausedTrue, InitializedPending: true, DeletePassed: true, Skipping: create}))

	var upgrade UpgradeState
	g.Expect(json.Unmarshal([]byte(`{"cluster":"c","held":{"hook":"BeforeClusterUpgrade","from":"v2","to":"v3"},"running":{"hook":"AfterClusterUpgrade","to":"v2"}}`), &upgrade)).To(Succeed())
	g.Expect(upgrade).To(Equal(UpgradeState{Cluster: "c", Held: toV3, Running: clusterAtV2}))
}
