package plan

import (
	"testing"

	. "github.com/onsi/gomega"
)

func calls(op Operation) Step        { return Step{Action: Call, Operation: op} }
func writes(c Cluster) Step          { return Step{Action: WriteCluster, Cluster: c} }
func writesParts(parts ...Part) Step { return Step{Action: WriteParts, Parts: parts} }

func waits(op Operation, what ...string) Step {
	return Step{Action: Wait, Operation: op, WaitingFor: what}
}

func passesUnasked(op Operation, parts ...Part) Step {
	return Step{Action: WriteParts, Parts: parts, Operation: op, Unasked: true}
}

type nextCases map[string]struct {
	world World
	want  Step
}

func (cases nextCases) run(t *testing.T) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(Next(tc.world)).To(Equal(tc.want)) })
	}
}

func TestNextForTheCluster(t *testing.T) {
	blocksMove := func(c *Cluster) { c.BlockMove = Us }
	deletePassed := func(c *Cluster) { c.State.DeletePassed = true }
	heldPlane := plane(v2, v1).held(toV2)
	nextCases{
		"a running Cluster rests":                 {world(live), Step{}},
		"one from before the opt-in gets no hook": {world(Cluster{Initialized: true}), writes(Cluster{Initialized: true, Finalizer: true, LastFinalizer: true})},
		"a new Cluster is asked about":            {world(held), calls(create)},
		"another manager's is left alone":         {world(held, with(heldPlane, func(p *Part) { p.Deleting = true })).in(Foreign), Step{}},
		"opting out releases the create hold":     {world(held).in(Unmanaged), writes(Cluster{Name: "c", UpstreamFinalizer: true})},
		"opting out keeps the user's pause":       {world(AdmitNewCluster(Cluster{Paused: PausedTrue}, false)).in(Unmanaged), writes(Cluster{Paused: PausedTrue})},
		"opting out releases the parts first": {
			world(live, heldPlane, group("a", v2).held(workersToV2)).in(Unmanaged), writesParts(plane(v2, v1), group("a", v2)),
		},
		"opting out keeps a part's own pause": {
			world(live, with(heldPlane, func(p *Part) { p.Pause = SomeoneElse })).in(Unmanaged),
			writesParts(with(plane(v2, v1), func(p *Part) { p.Pause = SomeoneElse })),
		},
		"the initialised hook waits for its cause": {world(Cluster{Finalizer: true, LastFinalizer: true, State: ClusterState{InitializedPending: true}}), Step{}},
		"and then is called": {
			world(with(live, func(c *Cluster) { c.State.InitializedPending = true })), calls(Operation{Hook: AfterControlPlaneInitialized}),
		},

		"a deleted Cluster first blocks a move":       {world(with(live, deleting)), writes(with(live, deleting, blocksMove))},
		"unless nothing can hold it":                  {world(with(live, deleting)).handling(), calls(remove)},
		"and is then asked about":                     {world(with(live, deleting, blocksMove)), calls(remove)},
		"its upgrade stays held meanwhile":            {world(with(live, deleting, blocksMove), heldPlane), calls(remove)},
		"a pass that predates the deletion is forged": {world(with(live, deletePassed)), writes(live)},
		"one that is held at create is asked too":     {world(with(held, deleting, blocksMove)), calls(remove)},
		"and goes away paused": {
			world(with(held, deleting, deletePassed)),
			writes(with(held, deleting, deletePassed, func(c *Cluster) { c.Finalizer, c.UpstreamFinalizer = false, false })),
		},
		"also after opting out": {
			world(with(held, deleting)).in(Unmanaged),
			writes(with(held, deleting, func(c *Cluster) { c.Finalizer, c.LastFinalizer, c.UpstreamFinalizer = false, false, false })),
		},
		"a restored one is unpaused, for upstream to tear it down": {
			world(with(restored, deleting, deletePassed)),
			writes(with(restored, deleting, deletePassed, func(c *Cluster) { c.Finalizer, c.Paused, c.State.CreateHeld = false, PausedAbsent, false })),
		},
		"one that release one held is found to be restored by its servers": {
			world(with(restored, deleting, func(c *Cluster) { c.Restored = false })).having(Machine{Provisioned: true}).in(Unmanaged), writes(with(restored, deleting)),
		},
		"a deleted part is unpaused": {
			world(live, with(heldPlane, func(p *Part) { p.Deleting = true })), writesParts(with(plane(v2, v1), func(p *Part) { p.Deleting = true })),
		},

		"a moved Cluster goes with no call":                    {world(Cluster{Finalizer: true, Moving: true, Deleting: true}), writes(Cluster{Moving: true, Deleting: true})},
		"and keeps its finalizer until then":                   {world(Cluster{Finalizer: true, Moving: true}), Step{}},
		"clusterctl may strip a moved part":                    {world(live, with(heldPlane, func(p *Part) { p.Moving, p.BlockMove = true, Nobody })), Step{}},
		"a restored one stays marked until its status is back": {world(with(restored, func(c *Cluster) { *c = liftCreateHold(*c) })), Step{}},
		"a moved part stays as it is":                          {world(live, with(heldPlane, func(p *Part) { p.Moving, p.Deleting = true, true })), Step{}},

		"a skip is used first": {
			world(with(held, func(c *Cluster) { c.Skip = SetOf(BeforeClusterCreate, BeforeClusterDelete) })),
			Step{Action: WriteCluster, Operation: create, Skipped: SetOf(BeforeClusterCreate),
				Cluster: with(held, func(c *Cluster) { c.State.Skipping, c.Skip = create, SetOf(BeforeClusterDelete) })},
		},
		"and then passes the hook":              {world(with(live, func(c *Cluster) { c.State.Skipping = toV2 }), heldPlane), writesParts(plane(v2, v1).held(planeToV2))},
		"but not the one after it":              {world(with(live, func(c *Cluster) { c.State.Skipping = toV2 }), plane(v2, v1).held(planeToV2)), writes(live)},
		"a skip of another hook waits for that": {world(with(held, func(c *Cluster) { c.Skip = SetOf(BeforeClusterDelete) })), calls(create)},
		"a skip that a webhook used is taken off": {
			world(with(live, func(c *Cluster) { c.Skip = SetOf(BeforeClusterUpgrade) }), with(plane(v2), func(p *Part) { p.Skipped = SetOf(BeforeClusterUpgrade) })),
			Step{Action: WriteCluster, Cluster: live, Skipped: SetOf(BeforeClusterUpgrade)},
		},
	}.run(t)
}

func TestNextInAnUpgrade(t *testing.T) {
	const cp, md = "the control plane", "MachineDeployment a"
	rolling, arrived := plane(v2, v1, v2), plane(v2, v2)
	heldGroup, rollingGroup := group("a", v2, v1).held(workersToV2), group("a", v2, v1).owing(workersAtV2)
	hosted, skipsWorkers := with(arrived, func(p *Part) { p.Hosted = true }), with(live, func(c *Cluster) { c.Skip = SetOf(BeforeWorkersUpgrade) })
	annotated := with(live, func(c *Cluster) { c.UpgradeBlockedBy = "key" })
	nextCases{
		"a hold of release one gets its missing marks": {
			world(live, with(plane(v2).held(toV2), func(p *Part) { p.BlockMove = Nobody })), writesParts(plane(v2).held(toV2)),
		},
		"a held upgrade is asked about":       {world(live, plane(v2, v1).held(toV2), heldGroup), calls(toV2)},
		"an annotation blocks it":             {world(annotated, plane(v2, v1).held(toV2)).handling(), Step{Action: Blocked, Operation: toV2}},
		"but not the next hook":               {world(annotated, plane(v2, v1).held(planeToV2)), calls(planeToV2)},
		"a rollout is waited for":             {world(live, rolling.owing(planeAtV2), heldGroup), waits(planeAtV2, cp)},
		"no reported version is not upgraded": {world(live, plane(v2).owing(planeAtV2)), waits(planeAtV2, cp)},
		"nor is a Machine without a Node":     {world(live, arrived.owing(planeAtV2)).having(machine(arrived, v2, noNode)), waits(planeAtV2, cp)},
		"nor one that is still to go down":    {world(live, plane(v2, v3).owing(planeAtV2)).having(machine(arrived, v3)), waits(planeAtV2, cp)},
		"a finished rollout is recorded":      {world(live, arrived.owing(planeAtV2), heldGroup).having(machine(arrived, v2)), writesParts(arrived.due(planeAtV2))},
		"and then reported":                   {world(live, arrived.due(planeAtV2), heldGroup), calls(planeAtV2)},
		"hosted Machines need no Node":        {world(live, hosted.owing(planeAtV2)).having(machine(hosted, v2, noNode)), writesParts(hosted.due(planeAtV2))},

		"then come the workers":                 {world(live, arrived.owing(clusterAtV2), heldGroup), calls(workersToV2)},
		"workers alone are asked about":         {world(live, arrived, heldGroup), calls(workersToV2)},
		"also without a control plane":          {world(live, heldGroup), calls(workersToV2)},
		"or with one that reports nothing":      {world(live, plane(v2), heldGroup), calls(workersToV2)},
		"workers ahead of it wait":              {world(live, plane(v1, v1), heldGroup).handling(BeforeClusterUpgrade), waits(workersToV2, cp)},
		"as do those with a hook of their own":  {world(live, rolling, heldGroup).handling(BeforeWorkersUpgrade), waits(workersToV2, cp)},
		"the others go with the control plane":  {world(live, rolling, heldGroup).handling(BeforeClusterUpgrade), passesUnasked(workersToV2, rollingGroup)},
		"a second group is not asked about":     {world(live, arrived, heldGroup, group("b", v2, v1).owing(workersAtV2)), passesUnasked(workersToV2, rollingGroup)},
		"groups start from the lowest version":  {world(live, arrived, group("b", v2).held(Operation{BeforeWorkersUpgrade, "v1.31.5", v2}), heldGroup), calls(workersToV2)},
		"and the lowest target comes first":     {world(live, arrived, group("b", v3).held(Operation{BeforeWorkersUpgrade, v1, v3}), heldGroup), calls(workersToV2)},
		"workers are waited for":                {world(live, arrived.owing(clusterAtV2), rollingGroup), waits(workersAtV2, md)},
		"so is a group that was not changed":    {world(live, arrived.owing(clusterAtV2), group("a", v1)), waits(clusterAtV2, md)},
		"unless it is scaled to zero":           {world(live, arrived.owing(clusterAtV2), with(group("a", v1), func(p *Part) { p.Replicas = 0 })), writesParts(arrived.due(clusterAtV2))},
		"a Machine in no group is waited for":   {world(live, arrived.owing(clusterAtV2)).having(Machine{Name: "m", Running: v1}), waits(clusterAtV2, "Machine m")},
		"a group between two Machines is too":   {world(live, with(group("a", v2).owing(workersAtV2), func(p *Part) { p.Nodes = 0 })), waits(workersAtV2, md)},
		"and one whose Machine has no Node yet": {world(live, with(group("a", v2, v2).owing(workersAtV2), func(p *Part) { p.Nodes = 0 })).having(machine(heldGroup, v2, noNode)), waits(workersAtV2, md)},
		"or is still to go down":                {world(live, group("a", v2, v3).owing(workersAtV2)).having(machine(heldGroup, v3)), waits(workersAtV2, md)},
		"or is being deleted": {
			world(live, with(group("a", v2, v2).owing(workersAtV2), func(p *Part) { p.Nodes = 0 })).having(machine(heldGroup, v2, func(m *Machine) { m.Deleting = true })), waits(workersAtV2, md),
		},
		"the workers' hook precedes the last": {world(live, arrived.owing(clusterAtV2), group("a", v2, v2).owing(workersAtV2)), writesParts(group("a", v2, v2).due(workersAtV2))},
		"workers that are ahead have arrived": {world(live, arrived.owing(clusterAtV2), group("a", v3, v3)), writesParts(arrived.due(clusterAtV2))},

		"nothing is awaited for a hook with no handler":                 {world(live, rolling.owing(planeAtV2)).handling(), passesUnasked(planeAtV2, rolling.owing(clusterAtV2))},
		"the last hook still waits for everything":                      {world(live, rolling.owing(clusterAtV2), group("a", v1)).handling(AfterClusterUpgrade), waits(clusterAtV2, cp, md)},
		"an upgrade that arrived goes before the next":                  {world(live, plane(v3, v2).owing(clusterAtV2).held(toV3)), writesParts(plane(v3, v2).due(clusterAtV2).held(toV3))},
		"also if a worker is replaced meanwhile":                        {world(live, plane(v3, v2).due(clusterAtV2).held(toV3), with(group("a", v2), func(p *Part) { p.Nodes = 0 })), calls(clusterAtV2)},
		"a group that is kept behind shows no hook that has no handler": {world(live, group("a", v2, v2).owing(workersAtV2), group("b", v1)).handling(BeforeWorkersUpgrade), Step{}},
		"a skip lets no workers get a minor version ahead":              {world(skipsWorkers, plane(v1, v1), heldGroup), waits(workersToV2, cp)},
		"one that cannot arrive is overtaken":                           {world(live, plane(v3, v1, v2).owing(planeAtV2).held(toV3)), calls(toV3)},
	}.run(t)
}

func TestOnePassServesEveryGroupOfThatVersion(t *testing.T) {
	later := group("c", v3).held(Operation{BeforeWorkersUpgrade, v1, v3})
	w := world(live, group("a", v2).held(workersToV2), group("b", v2).held(workersToV2), later)
	NewWithT(t).Expect(Pass(w, workersToV2)).To(Equal(writesParts(group("a", v2).owing(workersAtV2), group("b", v2).owing(workersAtV2))))
}

func TestBlockedRepairs(t *testing.T) {
	paused, workers := with(plane(v2, v1).held(toV2), func(p *Part) { p.Replicas = 1 }), group("a", v1, v1)
	failed, going := func(m *Machine) { m.Failed = true }, func(m *Machine) { m.Deleting = true }
	for name, tc := range map[string]struct {
		world World
		want  []string
	}{
		"all is well":                        {world(live, paused, workers).having(machine(paused, v1), machine(workers, v1)), nil},
		"a control plane Machine has failed": {world(live, paused).having(machine(paused, v1, failed)), []string{"Machine m"}},
		"or is being deleted":                {world(live, paused).having(machine(paused, v1, going)), []string{"Machine m"}},
		"a worker has failed":                {world(live, paused, workers).having(machine(paused, v1), machine(workers, v1, failed)), []string{"Machine m"}},
		"or is gone":                         {world(live, paused, workers).having(machine(paused, v1)), []string{"MachineDeployment a"}},
		"held workers are still repaired":    {world(live, plane(v2, v2), workers.held(workersToV2)).having(machine(workers, v1, failed)), nil},
		"but kubeadm cannot join them to a newer control plane": {
			world(live, plane(v2, v2), with(workers.held(workersToV2), func(p *Part) { p.UsesKubeadm = true })).having(machine(workers, v1, failed)), []string{"Machine m"},
		},
		"a deleted Cluster needs no repair": {world(with(live, deleting), paused).having(machine(paused, v1, going)), nil},
		"a managed service has no Machines": {world(live, paused), nil},
	} {
		NewWithT(t).Expect(BlockedRepairs(tc.world)).To(Equal(tc.want), name)
	}
}

func TestOvertaken(t *testing.T) {
	g := NewWithT(t)
	before := plane(v3, v1, v2).owing(planeAtV2).held(Operation{BeforeControlPlaneUpgrade, v2, v3})
	after := Pass(world(live, before), before.State.Held).Parts[0]
	for want, w := range map[Operation]World{planeAtV2: world(live), clusterAtV2: world(live).handling(AfterClusterUpgrade), {}: world(live).handling()} {
		lost, isLost := Overtaken(w, before, after)
		g.Expect(isLost).To(Equal(want.Exists()))
		g.Expect(!isLost || lost == want).To(BeTrue(), "%v", lost)
	}
	_, isLost := Overtaken(world(live), before, Pass(world(live, before), planeAtV2).Parts[0])
	g.Expect(isLost).To(BeFalse())
}
