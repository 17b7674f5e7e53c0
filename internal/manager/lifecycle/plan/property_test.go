package plan

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// simulation lets a user, upstream Cluster API and the controller act on one Cluster in random order.
// The controller remembers nothing between two writes, so every step is also a crash and a restart.
type simulation struct {
	t   *testing.T
	rng *rand.Rand
	log []string

	world   World
	rejects bool
	gone    bool
	// planned is a write that was decided earlier. As on an API server, it fails if its object has changed since.
	planned   Step
	plannedOn World

	// What the user wants, and what really happened.
	wantsPaused            Paused
	parts                  map[PartID]*truth
	provisioned            bool
	agreed                 map[Operation]bool
	skipsAsked, skipsUsed  int
	optedOut, leftUnharmed bool
	moves                  int
}

// truth is what the simulation knows of a part, apart from what package plan stores on it.
type truth struct {
	rollingTo   string
	wantsPaused bool
	// needsHooks is false for a version that was set before the first boot, or is a rollback.
	needsHooks bool
	// agreed has the hooks that passed for the part's version since it was set.
	agreed HookSet
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{t: t, rng: rand.New(rand.NewPCG(seed, 1)), agreed: map[Operation]bool{}, parts: map[PartID]*truth{}}
	s.log = []string{fmt.Sprint("seed ", seed)}
	s.wantsPaused, s.rejects = pick(s, PausedAbsent, PausedAbsent, PausedFalse, PausedTrue), s.rng.IntN(3) == 0
	s.world = world(AdmitNewCluster(Cluster{Name: "c", Paused: s.wantsPaused, State: ClusterState{DeletePassed: true}}, true),
		plane(v1), group("a", v1), group("b", v1), with(group("pool", v1), func(p *Part) { p.Role = Pool }))
	if s.rng.IntN(3) == 0 {
		s.world.Handled &= HookSet(s.rng.Uint32()) | SetOf(BeforeClusterCreate, AfterControlPlaneInitialized, BeforeClusterDelete)
	}
	if s.rng.IntN(2) == 0 {
		s.world.Audited = HookSet(s.rng.Uint32()) & AllHooks
	}
	for _, p := range s.world.Parts {
		s.parts[p.PartID] = &truth{rollingTo: v1}
	}
	return s
}

func pick[T any](s *simulation, options ...T) T { return options[s.rng.IntN(len(options))] }

func (s *simulation) require(ok bool, promise string) {
	s.t.Helper()
	if !ok {
		s.t.Fatalf("broken: %s\nafter: %s\nworld: %+v", promise, strings.Join(s.log, " "), s.world)
	}
}

func (s *simulation) editCluster() {
	if s.world.Scope == Unmanaged {
		return
	}
	old := s.world.Cluster
	c, asksForPause := old, false
	switch pick(s, "pause", "replace", "replace", "forge", "skip") {
	case "pause":
		c.Paused = pick(s, PausedAbsent, PausedFalse, PausedTrue)
		s.wantsPaused, asksForPause = c.Paused, true
	case "replace":
		c.State, c.Finalizer, c.LastFinalizer, c.Paused, c.Skip, c.BlockMove = ClusterState{}, false, false, PausedAbsent, 0, Nobody
		s.wantsPaused = PausedAbsent
	case "forge":
		c.State, c.Restored = ClusterState{DeletePassed: true, Skipping: pick(s, create, remove, toV2)}, true
	case "skip":
		c.Skip = SetOf(pick(s, ClusterHooks...))
		s.skipsAsked++
	}
	s.world.Cluster = AdmitCluster(old, c, asksForPause)
}

func (s *simulation) editPart() {
	old := pick(s, append(s.world.Parts[:1:1], s.world.Parts...)...)
	if s.world.Scope == Unmanaged || old.Deleting {
		return
	}
	p, truth := old, s.parts[old.PartID]
	switch pick(s, "version", "version", "version", "version", "pause", "replace", "replace", "forge") {
	case "version":
		if p.Version = pick(s, v1, v2, v2, v3); p.Version != old.Version {
			s.editVersion(old, p)
			return
		}
	case "pause":
		p.Pause, truth.wantsPaused = SomeoneElse, true
	case "replace":
		p.Marks, truth.wantsPaused = Marks{}, false
	case "forge":
		p.State, p.Skipped = UpgradeState{Running: pick(s, planeAtV2, workersAtV2)}, AllHooks
	}
	s.world = s.world.With(KeepMarks(old, p))
}

// editVersion does what the webhook does.
func (s *simulation) editVersion(old, written Part) {
	change, err := AdmitVersion(s.world, old, written)
	if err != nil {
		return
	}
	s.require(s.world.Handled&upgradeHooks != 0 || !change.Part.IsHeld(), "audited hooks hold nothing")
	id, pauses := old.PartID, old.IsHeld() || change.MayPause && !s.rejects
	var agreed HookSet
	w, step := Attempt(s.world.With(change.Part), id, !pauses)
	for w.Part(id).IsHeld() && !pauses {
		if step.Action != Call || !w.Part(id).WaitsFor(step.Operation) || s.rng.IntN(4) == 0 {
			return // denied
		}
		s.checkNotEarly(w, step.Operation)
		agreed |= SetOf(step.Operation.Hook)
		w, step = Attempt(w.After(Pass(w, step.Operation)), id, true)
	}
	p, truth := w.Part(id), s.parts[id]
	s.require(p.Role != Pool || p.Pause != Us, "a MachinePool is never paused")
	s.require(p.Role != ControlPlane || old.IsHeld() || p.Pause != Us || slices.Equal(old.Running, []string{old.Version}) || len(old.Running) == 0 || old.Version < slices.Max(old.Running),
		"a control plane is never paused during a rollout")

	isRollback := p.Version < truth.rollingTo && slices.Contains(old.Running, p.Version)
	isCalledOff := old.IsHeld() && p.Version == old.State.Held.From
	truth.needsHooks = s.hasBooted() && !isRollback && !isCalledOff && !change.Rollback
	truth.agreed = agreed | p.Skipped
	for _, hook := range Hooks {
		if truth.agreed.Has(hook) {
			s.agreed[Operation{Hook: hook, To: p.Version}] = true
		}
	}
	s.world = s.world.With(p)
}

func (s *simulation) hasBooted() bool { return s.world.Cluster.Initialized || s.moves > 0 }

// upstream does whatever nothing keeps it from doing, and checks that it was entitled to.
func (s *simulation) upstream() {
	c := &s.world.Cluster
	c.UpstreamFinalizer = c.UpstreamFinalizer || !c.Deleting
	if c.Deleting && !c.Finalizer && !c.LastFinalizer && !c.UpstreamFinalizer {
		s.require(s.agreed[remove] || s.optedOut || s.leftUnharmed, "no Cluster goes away before BeforeClusterDelete")
		s.require(s.agreed[Operation{Hook: AfterClusterDelete}] || !s.world.Handled.Has(AfterClusterDelete) || s.optedOut || s.leftUnharmed, "AfterClusterDelete is not lost")
		s.gone = true
		return
	}
	s.world.Parts = slices.Clone(s.world.Parts)
	// The garbage collector does not respect a pause.
	if c.Deleting && s.provisioned && (s.world.Scope == Unmanaged || !GuardsParts(*c)) {
		s.require(s.agreed[remove] || s.optedOut || s.leftUnharmed, "nothing is torn down before BeforeClusterDelete")
		for i := range s.world.Parts {
			s.world.Parts[i].Deleting = true
		}
	}
	switch {
	case c.Paused == PausedTrue:
	case !s.provisioned:
		s.require(s.agreed[create] || s.optedOut, "nothing is provisioned before BeforeClusterCreate")
		s.provisioned, c.HasEndpoint = true, true
	case c.Deleting:
		c.UpstreamFinalizer = c.UpstreamFinalizer && slices.ContainsFunc(s.world.Parts, func(p Part) bool { return !p.Deleting || p.Pause != Nobody })
	default:
		for i := range s.world.Parts {
			s.rollOut(&s.world.Parts[i])
		}
	}
}

func (s *simulation) rollOut(p *Part) {
	switch truth := s.parts[p.PartID]; {
	case p.Pause != Nobody:
	case p.Version != truth.rollingTo:
		needed, agreed := SetOf(BeforeClusterUpgrade, BeforeControlPlaneUpgrade), truth.agreed
		if p.Role != ControlPlane {
			if needed = SetOf(BeforeWorkersUpgrade); s.agreed[Operation{Hook: BeforeWorkersUpgrade, To: p.Version}] {
				agreed = needed
			}
		}
		s.require(s.optedOut || !truth.needsHooks || needed&s.world.Handled&^agreed == 0, "nothing is upgraded before its Before hooks")
		truth.rollingTo, p.Running = p.Version, append(slices.Clone(p.Running), p.Version)
	default:
		p.Running = []string{p.Version}
		s.world.Cluster.Initialized = s.world.Cluster.Initialized || p.Role == ControlPlane
	}
}

// move does what clusterctl move does, and goes on with the copy.
func (s *simulation) move() {
	w := s.world
	blocked := w.Cluster.BlockMove != Nobody || slices.ContainsFunc(w.Parts, func(p Part) bool { return p.BlockMove != Nobody })
	if blocked || w.Scope != Managed || !w.Cluster.Initialized || w.Cluster.Deleting || w.Cluster.Paused == PausedTrue {
		return
	}
	s.require(!slices.ContainsFunc(w.Parts, Part.IsHeld), "a held part is not moved")

	original := w
	settles := func() {
		for step, steps := Next(original), 0; step.Action != Rest; step, steps = Next(original), steps+1 {
			s.require(steps < 8 && (step.Action == WriteCluster || step.Action == WriteParts), "no hook is called or awaited for the original of a move")
			original = original.After(step)
		}
	}
	for _, p := range w.Parts {
		original = original.With(KeepMarks(p, with(p, func(p *Part) { p.Moving = true })))
	}
	if !original.Cluster.State.InitializedPending {
		settles()
	}
	original.Cluster = AdmitCluster(original.Cluster, with(original.Cluster, func(c *Cluster) { c.Moving = true }), false)
	s.require(!GuardsParts(original.Cluster), "the parts of a moved Cluster can be deleted")
	original.Cluster.Deleting = true
	s.require(!AdmitCluster(original.Cluster, with(original.Cluster, func(c *Cluster) { c.Finalizer = false }), false).Finalizer, "clusterctl can remove our finalizer")
	settles()
	s.require(!original.Cluster.Finalizer && !original.Cluster.LastFinalizer, "the original of a move goes away")

	s.world.Cluster = AdmitNewCluster(with(w.Cluster, func(c *Cluster) { c.Initialized = c.State.InitializedPending }), true)
	s.require(!s.world.Cluster.State.CreateHeld, "the copy is not held")
	s.planned, s.moves = Step{}, s.moves+1
}

// leave gives the Cluster a topology, which hands it over to upstream. The webhook allows that only while nothing is held.
func (s *simulation) leave() {
	if c := s.world.Cluster; s.world.Scope == Managed && HeldBy(c) == "" && !slices.ContainsFunc(s.world.Parts, Part.IsHeld) {
		s.world.Scope, s.world.Cluster, s.leftUnharmed = Unmanaged, ReleaseCluster(c), !c.Deleting
	}
}

func (s *simulation) checkNotEarly(w World, op Operation) {
	reached := func(role func(Role) bool) bool {
		return !slices.ContainsFunc(w.Parts, func(p Part) bool { return role(p.Role) && len(p.Running) > 0 && slices.Min(p.Running) < op.To })
	}
	plane, workers := reached(func(r Role) bool { return r == ControlPlane }), reached(func(r Role) bool { return r != ControlPlane })
	if slices.ContainsFunc(w.Parts, func(p Part) bool { return p.Arrived && p.State.Running == op }) {
		return // it was checked when it became due
	}
	switch op.Hook {
	case AfterControlPlaneInitialized:
		s.require(w.Cluster.Initialized, "AfterControlPlaneInitialized is not early")
	case AfterClusterDelete:
		s.require(w.Cluster.Deleting && !w.Cluster.UpstreamFinalizer && s.agreed[remove], "AfterClusterDelete is not early")
	case AfterControlPlaneUpgrade:
		s.require(plane, "AfterControlPlaneUpgrade is not early")
	case BeforeWorkersUpgrade:
		isPending := w.Parts[0].State.Running.Hook == AfterControlPlaneUpgrade && w.Handled.Has(AfterControlPlaneUpgrade)
		s.require(plane && !w.Parts[0].IsHeld() && !isPending, "BeforeWorkersUpgrade comes after the control plane")
	case AfterWorkersUpgrade:
		s.require(workers, "AfterWorkersUpgrade is not early")
	case AfterClusterUpgrade:
		s.require(plane && workers, "AfterClusterUpgrade is not early")
	}
}

// decide plans the controller's next write, and reports whether there is one.
func (s *simulation) decide(extensionsAgree bool) bool {
	step := Next(s.world)
	s.require(s.world.Scope != Foreign || step.Action == Rest, "another manager's Cluster is left alone")
	s.require(s.world.Scope == Managed || step.Action != Call, "only a managed Cluster gets hooks")
	if op := step.Operation; step.Action == Call && extensionsAgree {
		s.require(s.world.Handled.Has(op.Hook), "nobody is asked about a hook with no handler")
		s.checkNotEarly(s.world, op)
		s.agree(op)
		step = Pass(s.world, op)
	}
	for _, p := range step.Parts {
		if p.Arrived {
			s.checkNotEarly(s.world, p.State.Running)
		}
	}
	s.planned, s.plannedOn = step, s.world
	return step.Action == WriteCluster || step.Action == WriteParts
}

func (s *simulation) agree(op Operation) {
	s.agreed[Operation{Hook: op.Hook, To: op.To}] = true
	for _, p := range s.world.Parts {
		if p.Version == op.To {
			s.parts[p.PartID].agreed |= SetOf(op.Hook)
		}
	}
}

// write carries out the planned step. Of several parts, it may write only some.
func (s *simulation) write(mayCrash bool) {
	step := s.planned
	s.planned = Step{}
	if step.Action == WriteCluster && s.plannedOn.Cluster == s.world.Cluster {
		s.world.Cluster = step.Cluster
		if step.Skipped != 0 && step.Operation.Exists() {
			s.agree(step.Operation)
			s.skipsUsed++
		}
	}
	// A skip that was used stays good for its operation, also if the part has been edited back and forth since.
	if skipping := s.plannedOn.Cluster.State.Skipping; skipping.Exists() && step.Action == WriteParts {
		s.agree(skipping)
	}
	for _, p := range step.Parts {
		if !reflect.DeepEqual(s.plannedOn.Part(p.PartID), s.world.Part(p.PartID)) || mayCrash && s.rng.IntN(8) == 0 {
			return
		}
		s.world = s.world.With(p)
	}
}

func (s *simulation) step() {
	action := pick(s, "decide", "decide", "decide", "write", "write", "write", "upstream", "upstream", "upstream", "cluster", "part", "part", "rare")
	s.log = append(s.log, action)
	switch action {
	case "decide":
		s.decide(s.rng.IntN(3) > 0)
	case "write":
		s.write(true)
	case "upstream":
		s.upstream()
	case "cluster":
		s.editCluster()
	case "part":
		s.editPart()
		s.planned.Parts = nil // the edit may have restored an earlier content, but has a new resource version
	case "rare":
		s.rareEvent()
	}
	s.checkPauses()
}

func (s *simulation) rareEvent() {
	switch n := s.rng.IntN(80); {
	case n < 3:
		s.world.Cluster.Deleting = true
	case n == 3 && s.world.Scope != Unmanaged:
		s.world.Scope, s.optedOut = Unmanaged, true
	case n == 4:
		s.leave()
	case n < 16:
		s.move()
	case n < 24 && s.world.Scope == Managed:
		// A second manager, with another watch filter, has a look.
		s.world.Scope = Foreign
		s.decide(true)
		s.world.Scope = Managed
	}
}

func (s *simulation) checkPauses() {
	s.require(s.wantsPaused != PausedTrue || s.world.Cluster.Paused == PausedTrue, "the user's pause of the Cluster is never lifted")
	for _, p := range s.world.Parts {
		s.require(!s.parts[p.PartID].wantsPaused || p.Pause == SomeoneElse, "the user's pause of a part is never lifted")
	}
	s.require(s.skipsUsed <= s.skipsAsked, "a skip passes one hook")
}

// runToRest lets the extensions agree to everything.
func (s *simulation) runToRest() {
	for round := 0; round < 16 && !s.gone; round++ {
		for writes := 0; s.decide(true); writes++ {
			s.require(writes < 32, "the controller comes to rest")
			s.write(false)
			s.checkPauses()
		}
		s.upstream()
	}
}

// finish has the user lift their pauses and bring every part to one version, and checks what is left.
func (s *simulation) finish() {
	for i, p := range s.world.Parts {
		p.Pause, s.parts[p.PartID].wantsPaused = Nobody, false
		s.world = s.world.With(settle(KeepMarks(s.world.Parts[i], p)))
	}
	s.runToRest()
	if s.world.Cluster.Deleting {
		s.require(!s.world.Cluster.Finalizer && (s.gone || s.wantsPaused == PausedTrue), "a deleted Cluster goes away")
		return
	}
	isManaged, isRunning := s.world.Scope == Managed, s.wantsPaused != PausedTrue
	s.require(s.world.Cluster.Paused == s.wantsPaused, "the create hold is released")
	s.require(s.world.Cluster.Finalizer == isManaged && s.world.Cluster.LastFinalizer == isManaged, "the finalizers are there only while the Cluster is managed")
	if isManaged && !isRunning {
		return
	}
	for _, version := range []string{v2, v3} {
		for i := range s.world.Parts {
			for tries := 0; isManaged && s.world.Parts[i].Version < version; tries++ {
				s.require(tries < 40, "a rejected write is accepted in the end")
				s.editVersion(s.world.Parts[i], with(s.world.Parts[i], func(p *Part) { p.Version = version }))
				s.runToRest()
			}
		}
	}
	s.require(!slices.ContainsFunc(s.world.Parts, Part.IsMarked) && s.world.Cluster.State == ClusterState{}, "every hold is released, and no state is left")
	s.require(!isManaged || s.agreed[Operation{Hook: AfterControlPlaneInitialized}], "AfterControlPlaneInitialized is not lost")
	for _, p := range s.world.Parts {
		owed := []Hook{AfterWorkersUpgrade}
		if p.Role == ControlPlane {
			owed = []Hook{AfterControlPlaneUpgrade, AfterClusterUpgrade}
		}
		for _, hook := range owed {
			s.require(!isManaged || !s.parts[p.PartID].needsHooks || !s.world.Handled.Has(hook) || s.agreed[Operation{Hook: hook, To: v3}],
				"the After hooks of the last upgrade are not lost")
		}
	}
}

func TestPromisesHoldInAnyOrder(t *testing.T) {
	reached, moves := map[Hook]int{}, 0
	for seed := range uint64(1000) {
		s := newSimulation(t, seed)
		for range s.rng.IntN(250) {
			if !s.gone {
				s.step()
			}
		}
		s.finish()
		for op := range s.agreed {
			reached[op.Hook]++
		}
		moves += s.moves
	}
	for _, hook := range ClusterHooks {
		if reached[hook] < 100 {
			t.Errorf("only %d runs reached %s, too few to mean much", reached[hook], hook)
		}
	}
	if moves < 100 {
		t.Errorf("only %d Clusters were moved, too few to mean much", moves)
	}
}
