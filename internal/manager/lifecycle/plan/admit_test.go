package plan

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAdmitNewCluster(t *testing.T) {
	running := Cluster{Name: "c", UpstreamFinalizer: true, HasEndpoint: true}
	heldWithEndpoint := with(held, func(c *Cluster) { c.HasEndpoint = true })
	for name, tc := range map[string]struct {
		written Cluster
		mayMove bool
		want    Cluster
	}{
		"a new Cluster is held, whoever creates it": {Cluster{Name: "c", UpstreamFinalizer: true, State: ClusterState{DeletePassed: true}}, true, held},
		"a running one that is restored is not":     {running, true, with(running, func(c *Cluster) { c.Finalizer, c.LastFinalizer = true, true })},
		"unless its creator may not move":           {running, false, with(heldWithEndpoint, func(c *Cluster) { c.Restored = true })},
		"the copy of a held one is held as before":  {heldWithEndpoint, true, heldWithEndpoint},
		"so is that of a restored one":              {restored, true, restored},
	} {
		NewWithT(t).Expect(AdmitNewCluster(tc.written, tc.mayMove)).To(Equal(tc.want), name)
	}
}

func TestAdmitCluster(t *testing.T) {
	g := NewWithT(t)
	deleted := with(restored, deleting, func(c *Cluster) { c.BlockMove, c.Stored = Us, "text" })
	stripped := Cluster{Name: "c", UpstreamFinalizer: true, HasEndpoint: true, Deleting: true}
	g.Expect(AdmitCluster(deleted, stripped, false)).To(Equal(deleted), "all our marks come back")

	moving := with(stripped, func(c *Cluster) { c.Moving = true })
	g.Expect(AdmitCluster(deleted, moving, false)).To(Equal(moving), "but not on the original of a move")

	unpaused := AdmitCluster(held, with(held, func(c *Cluster) { c.Paused = PausedFalse }), false)
	g.Expect(unpaused.State.UserPaused).To(Equal(PausedFalse))
	g.Expect(AdmitCluster(held, unpaused, true)).To(Equal(unpaused), "the webhook may be called again with its own result")
}

func TestWhatHoldsACluster(t *testing.T) {
	passed, moving := func(c *Cluster) { c.State.DeletePassed = true }, func(c *Cluster) { c.Moving = true }
	for name, tc := range map[string]struct {
		cluster Cluster
		heldBy  Hook
		guards  bool
	}{
		"running":                      {live, "", true},
		"held at create":               {held, BeforeClusterCreate, false},
		"restored and held":            {restored, BeforeClusterCreate, true},
		"deleted":                      {with(live, deleting), BeforeClusterDelete, true},
		"deleted while held at create": {with(held, deleting), BeforeClusterDelete, false},
		"deleted, and the hook passed": {with(live, deleting, passed), AfterClusterDelete, false},
		"a forged pass":                {with(live, passed), "", true},
		"deleted by a move":            {with(live, deleting, moving), "", false},
	} {
		g := NewWithT(t)
		g.Expect(HeldBy(tc.cluster)).To(Equal(tc.heldBy), name)
		g.Expect(GuardsParts(tc.cluster)).To(Equal(tc.guards), name)
	}
}

func TestAdmitVersion(t *testing.T) {
	idle, heldAtV2, failing := plane(v1, v1), plane(v2, v1).held(planeToV2), plane(v2, v1, v2).owing(planeAtV2)
	pool := with(group("a", v1, v1), func(p *Part) { p.Role = Pool })
	paused := func(p Part) Change { return Change{Part: p, MayPause: true} }
	at := func(version string) func(*Part) { return func(p *Part) { p.Version = version } }
	unstarted := Cluster{Name: "c", HasEndpoint: true, State: ClusterState{InitializedPending: true}}
	workers, emptied := group("a", v1, v1), with(group("a", v2, v2), func(p *Part) { p.Nodes = 0 })
	rollingWorkers := with(workers, func(p *Part) { p.Changing = true })
	changing, up := with(idle, func(p *Part) { p.Changing = true }), with(idle, func(p *Part) { p.Initialized = true })
	for name, tc := range map[string]struct {
		world World
		to    string
		want  Change
	}{
		"a new version is held":                          {world(live, idle), v2, paused(plane(v2, v1).held(toV2))},
		"so is that of workers":                          {world(live, group("a", v1, v1)), v2, paused(group("a", v2, v1).held(workersToV2))},
		"a pool cannot be paused":                        {world(live, pool), v2, Change{Part: with(pool, at(v2)).held(workersToV2)}},
		"nor can a busy control plane":                   {world(live, changing), v2, Change{Part: with(changing, at(v2)).held(toV2)}},
		"nor one with a failed Machine":                  {world(live, idle).having(machine(idle, v1, func(m *Machine) { m.Failed = true })), v2, Change{Part: plane(v2, v1).held(toV2)}},
		"nor one with a Machine that is going":           {world(live, idle).having(machine(idle, v1, func(m *Machine) { m.Deleting = true })), v2, Change{Part: plane(v2, v1).held(toV2)}},
		"nor one with a Machine that is coming":          {world(live, idle).having(machine(idle, v1, noNode)), v2, Change{Part: plane(v2, v1).held(toV2)}},
		"nor one that is rolling out":                    {world(live, failing), "v1.32.1", Change{Part: with(failing, at("v1.32.1")).held(Operation{BeforeClusterUpgrade, v2, "v1.32.1"})}},
		"nor one whose worker has failed":                {world(live, idle, workers).having(machine(workers, v1, func(m *Machine) { m.Failed = true })), v2, Change{Part: plane(v2, v1).held(toV2)}},
		"nor one whose workers roll out":                 {world(live, idle, rollingWorkers), v2, Change{Part: plane(v2, v1).held(toV2)}},
		"nor those workers themselves":                   {world(live, rollingWorkers), v2, Change{Part: with(rollingWorkers, at(v2)).held(workersToV2)}},
		"workers can roll back with no old Machine left": {world(live, emptied.owing(workersAtV2)), v1, Change{Part: with(emptied, at(v1)), Rollback: true}},
		"a version between the old and the new one is an upgrade": {
			world(live, group("a", v3, v1, v3).owing(Operation{Hook: AfterWorkersUpgrade, To: v3})), v2,
			Change{Part: group("a", v2, v1, v3).owing(Operation{Hook: AfterWorkersUpgrade, To: v3}).held(Operation{BeforeWorkersUpgrade, v3, v2})},
		},
		"but not once that upgrade has arrived": {world(live, emptied.due(workersAtV2)), v1, paused(with(emptied, at(v1)).due(workersAtV2).held(Operation{BeforeWorkersUpgrade, v2, v1}))},
		"but not once they have their Nodes":    {world(live, group("a", v2, v2).owing(workersAtV2)), v1, paused(group("a", v1, v2).owing(workersAtV2).held(Operation{BeforeWorkersUpgrade, v2, v1}))},
		"with no handler nothing is held":       {world(live, idle).handling(BeforeClusterDelete), v3, Change{Part: plane(v3, v1)}},
		"nor before the first boot":             {world(unstarted, plane(v1)), v3, Change{Part: plane(v3)}},
		"the control plane knows of that first": {world(unstarted, up), v2, paused(with(up, at(v2)).held(toV2))},
		"a moved Cluster has no status yet":     {world(Cluster{Name: "c", HasEndpoint: true}, plane(v1)), v2, paused(plane(v2).held(toV2))},
		"nor has a restored one":                {world(restored, plane(v1)), v2, paused(plane(v2).held(toV2))},
		"a provider's suffix is no upgrade":     {world(live, idle), v1 + "+k0s.0", paused(plane(v1+"+k0s.0", v1))},
		"going back calls it off":               {world(live, heldAtV2), v1, Change{Part: idle}},
		"a second edit starts over":             {world(live, heldAtV2), "v1.32.1", paused(plane("v1.32.1", v1).held(Operation{BeforeClusterUpgrade, v1, "v1.32.1"}))},
		"a rollback is not held":                {world(live, failing), v1, Change{Part: plane(v1, v1, v2), Rollback: true}},
		"a version that nothing runs is":        {world(live, plane(v2, v2)), v1, paused(plane(v1, v2).held(Operation{BeforeClusterUpgrade, v2, v1}))},
		"and so is trying again":                {world(live, plane(v1, v1, v2)), v2, paused(plane(v2, v1, v2).held(toV2))},
		"a first version upgrades what runs":    {world(live, plane("", v1)), v2, paused(plane(v2, v1).held(toV2))},
		"workers may leave out a minor version": {world(live, group("a", v1, v1)), v3, paused(group("a", v3, v1).held(Operation{BeforeWorkersUpgrade, v1, v3}))},
	} {
		t.Run(name, func(t *testing.T) {
			old := tc.world.Parts[0]
			written := with(old, at(tc.to), func(p *Part) { p.Marks, p.Status = Marks{State: UpgradeState{Running: clusterAtV2}}, Status{} })
			if held := tc.want.Part.State.Held; held != old.State.Held {
				tc.want.Upgrade = held
			}
			NewWithT(t).Expect(AdmitVersion(tc.world, old, written)).To(Equal(tc.want))
		})
	}

	for _, old := range []Part{heldAtV2, failing, plane(v2).held(toV2)} {
		_, err := AdmitVersion(world(live, old), old, with(old, at(v3)))
		NewWithT(t).Expect(err).To(MatchError("Plane p still runs v1.31.0, so v1.33.0 would skip a minor version: finish the upgrade to the next one first"))
	}
}

func TestMarksOfAPart(t *testing.T) {
	g := NewWithT(t)
	heldPlane, moving := plane(v2).held(toV2), with(plane(v2), func(p *Part) { p.Moving = true })
	g.Expect(KeepMarks(heldPlane, plane(v2))).To(Equal(heldPlane), "a replace gets the hold back")
	g.Expect(KeepMarks(plane(v2), heldPlane)).To(Equal(plane(v2)), "a stale manifest brings back none")
	g.Expect(KeepMarks(heldPlane, moving)).To(Equal(moving), "clusterctl may strip the original")

	claims := group("a", v3).owing(workersAtV2).held(workersToV2)
	g.Expect(AdmitNewPart(claims, true)).To(Equal(claims))
	g.Expect(AdmitNewPart(claims, false)).To(Equal(group("a", v3).held(workersToV2)), "or it would vouch for other groups")

	g.Expect(heldPlane.RecordsUpgrade()).To(BeTrue())
	g.Expect(plane(v2).owing(planeAtV2).RecordsUpgrade()).To(BeTrue())
	for _, p := range []Part{plane(v2), plane(v3).held(toV2), plane(v3).owing(planeAtV2), with(heldPlane, func(p *Part) { p.Pause = Nobody })} {
		g.Expect(p.RecordsUpgrade()).To(BeFalse(), "%+v", p)
	}
}

func TestAttempt(t *testing.T) {
	g := NewWithT(t)
	heldPlane := plane(v2, v1).held(toV2)
	attempt := func(w World, useSkips bool) (Part, Step) {
		after, step := Attempt(w, heldPlane.PartID, useSkips)
		return after.Part(heldPlane.PartID), step
	}

	part, step := attempt(world(live, heldPlane).handling(BeforeControlPlaneUpgrade), false)
	g.Expect(part).To(Equal(plane(v2, v1).held(planeToV2)))
	g.Expect(step).To(Equal(calls(planeToV2)))

	part, _ = attempt(world(live, heldPlane).handling(AfterClusterUpgrade), false)
	g.Expect(part).To(Equal(plane(v2, v1).owing(planeAtV2)), "After hooks need no pause")

	both := SetOf(BeforeClusterUpgrade, BeforeControlPlaneUpgrade)
	skipping := world(with(live, func(c *Cluster) { c.Skip = both }), heldPlane)
	part, _ = attempt(skipping, true)
	g.Expect(part).To(Equal(with(plane(v2, v1).owing(planeAtV2), func(p *Part) { p.Skipped = both })))
	part, _ = attempt(skipping, false)
	g.Expect(part).To(Equal(heldPlane), "a paused part leaves the skips to the controller")
}
