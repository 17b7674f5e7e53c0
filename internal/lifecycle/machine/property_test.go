package machine

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// simulation lets a user, Cluster API and the controller act on one Cluster in random order.
// The controller remembers nothing between two writes, so every step is also a crash and a restart.
type simulation struct {
	t   *testing.T
	rng *rand.Rand
	log []string

	world   World
	gone    bool
	workers string
	// planned is a write that was decided earlier. As on an API server, it fails if its object has changed since.
	planned   *Step
	plannedOn World

	// What the user wants, and what really happened.
	wantsPaused             Paused
	wantsPlanePaused        bool
	provisioned             bool
	rollingTo               string
	agreed                  map[Operation]bool
	skipsAsked, skipsSpent  int
	optedOut, upgradeIsOwed bool
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{t: t, rng: rand.New(rand.NewPCG(seed, 1)), workers: "v1", rollingTo: "v1", agreed: map[Operation]bool{}}
	s.log = []string{fmt.Sprint("seed ", seed)}
	s.wantsPaused = pick(s, PausedAbsent, PausedFalse, PausedTrue)
	s.world.Cluster = AdmitNewCluster(Cluster{Paused: s.wantsPaused, State: ClusterState{DeletePassed: true}})
	s.world.ControlPlane = ControlPlane{Version: "v1"}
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
	if s.optedOut {
		return
	}
	old := s.world.Cluster
	c, asksForPause := old, false
	switch pick(s, "pause", "replace", "forge", "skip") {
	case "pause":
		c.Paused = pick(s, PausedAbsent, PausedFalse, PausedTrue)
		s.wantsPaused, asksForPause = c.Paused, true
	case "replace":
		c.State, c.Finalizer, c.Paused, c.Skip = ClusterState{}, false, PausedAbsent, ""
		s.wantsPaused = PausedAbsent
	case "forge":
		c.State = ClusterState{DeletePassed: true, Skipping: pick(s, create, remove, toV2)}
	case "skip":
		c.Skip = pick(s, Hooks...)
		s.skipsAsked++
	}
	s.world.Cluster = AdmitCluster(old, c, asksForPause)
}

func (s *simulation) editControlPlane() {
	old := s.world.ControlPlane
	if s.optedOut || old.Deleting {
		return
	}
	p := old
	switch pick(s, "version", "version", "pause", "replace", "forge") {
	case "version":
		p.Version = pick(s, "v1", "v2", "v3")
	case "pause":
		p.Pause, s.wantsPlanePaused = PausedByUser, true
	case "replace":
		p.State, p.Pause, s.wantsPlanePaused = UpgradeState{}, NotPaused, false
	case "forge":
		p.State = UpgradeState{Running: planeAtV2}
	}
	s.world.ControlPlane = AdmitControlPlane(old, p, "c", s.world.Cluster)
	if s.world.Cluster.State.CreateHeld {
		s.rollingTo, s.workers = p.Version, p.Version
	}
}

// clusterAPI does whatever nothing keeps it from doing, and checks that it was entitled to.
func (s *simulation) clusterAPI() {
	c, p := &s.world.Cluster, &s.world.ControlPlane
	if !c.Deleting {
		c.StockFinalizer = true
	}
	if c.Deleting && !c.Finalizer && !c.StockFinalizer {
		s.gone = true
		return
	}
	// The garbage collector heeds no pause.
	if c.Deleting && s.provisioned && (s.optedOut || !GuardsParts(*c)) {
		s.require(s.agreed[remove] || s.optedOut, "nothing is torn down before BeforeClusterDelete")
		p.Deleting = true
	}
	switch {
	case c.Paused == PausedTrue:
	case !s.provisioned:
		s.require(s.agreed[create] || s.optedOut, "nothing is provisioned before BeforeClusterCreate")
		s.provisioned = true
	case c.Deleting:
		c.StockFinalizer = c.StockFinalizer && (!p.Deleting || p.Pause != NotPaused)
	case p.Pause != NotPaused:
	case p.Version != s.rollingTo:
		s.require(s.optedOut || s.agreedTo(BeforeClusterUpgrade, p.Version) && s.agreedTo(BeforeControlPlaneUpgrade, p.Version),
			"nothing is upgraded before both Before hooks")
		s.rollingTo, p.Running = p.Version, append(slices.Clone(p.Running), p.Version)
	case !slices.Equal(p.Running, []string{p.Version}) || !c.Initialized:
		p.Running, c.Initialized = []string{p.Version}, true
	default:
		s.workers = p.Version
	}
}

func (s *simulation) agreedTo(hook Hook, version string) bool {
	for op := range s.agreed {
		if op.Hook == hook && op.To == version {
			return true
		}
	}
	return false
}

// decide plans the controller's next write, and reports whether there is one.
func (s *simulation) decide(extensionsAgree bool) bool {
	w := s.world
	if running := w.ControlPlane.State.Running; running.Exists() && running.To != s.workers {
		w.WorkersBehind = []string{"workers"}
	}
	step := Next(w)
	if op := step.Operation; step.Action == Call && extensionsAgree {
		s.require(op.Hook != AfterControlPlaneInitialized || w.Cluster.Initialized, "AfterControlPlaneInitialized is not early")
		s.require(op.Hook != AfterControlPlaneUpgrade || slices.Equal(slices.Compact(slices.Clone(w.ControlPlane.Running)), []string{op.To}), "AfterControlPlaneUpgrade is not early")
		s.require(op.Hook != AfterClusterUpgrade || s.workers == op.To, "AfterClusterUpgrade is not early")
		s.agreed[op] = true
		step = Pass(w, op)
	}
	s.planned, s.plannedOn = nil, s.world
	if step.Action == WriteCluster || step.Action == WriteControlPlane {
		s.planned = &step
	}
	return s.planned != nil
}

func (s *simulation) write() {
	step := s.planned
	s.planned = nil
	switch {
	case step == nil:
	case step.Action == WriteCluster && s.plannedOn.Cluster == s.world.Cluster:
		s.world.Cluster = step.Cluster
		if step.SpendsSkip {
			s.agreed[step.Operation] = true
			s.skipsSpent++
		}
	case step.Action == WriteControlPlane && reflect.DeepEqual(s.plannedOn.ControlPlane, s.world.ControlPlane):
		if was, is := s.world.ControlPlane.State.Held, step.ControlPlane.State; was.Exists() && !is.Held.Exists() && is.Running.Exists() {
			// What was agreed for an earlier visit to this version does not count for this one.
			delete(s.agreed, Operation{Hook: AfterClusterUpgrade, To: was.To})
			s.upgradeIsOwed = true
		}
		s.world.ControlPlane = step.ControlPlane
	}
}

func (s *simulation) step() {
	action := pick(s, "decide", "decide", "decide", "write", "write", "write", "stock", "stock", "stock", "cluster", "plane", "rare")
	s.log = append(s.log, action)
	switch action {
	case "decide":
		s.decide(s.rng.IntN(3) > 0)
	case "write":
		s.write()
	case "stock":
		s.clusterAPI()
	case "cluster":
		s.editCluster()
	case "plane":
		s.editControlPlane()
	case "rare":
		if n := s.rng.IntN(40); n < 2 {
			s.world.Cluster.Deleting = true
		} else if n == 2 {
			s.world.Scope, s.optedOut = Unmanaged, true
		}
	}
	s.checkPauses()
}

func (s *simulation) checkPauses() {
	s.require(s.wantsPaused != PausedTrue || s.world.Cluster.Paused == PausedTrue, "the user's pause of the Cluster is never lifted")
	s.require(!s.wantsPlanePaused || s.world.ControlPlane.Pause == PausedByUser, "the user's pause of the control plane is never lifted")
	s.require(s.skipsSpent <= s.skipsAsked, "a skip passes one hook")
}

// finish lets the extensions agree to everything, and checks what is left.
func (s *simulation) finish() {
	for round := 0; round < 40 && !s.gone; round++ {
		for writes := 0; s.decide(true); writes++ {
			s.require(writes < 16, "the controller comes to rest")
			s.write()
			s.checkPauses()
		}
		s.clusterAPI()
	}
	c, p := s.world.Cluster, s.world.ControlPlane
	userHolds := s.wantsPaused == PausedTrue || s.wantsPlanePaused
	if c.Deleting {
		s.require(!c.Finalizer && (s.gone || userHolds), "a deleted Cluster goes away")
		return
	}
	s.require(c.Paused == s.wantsPaused && p.Pause != PausedByUs && !p.State.Held.Exists(), "every hold is released")
	s.require(c.Finalizer != s.optedOut, "the finalizer is there only while the namespace has opted in")
	if userHolds || s.optedOut {
		return
	}
	s.require(c.State == ClusterState{} && p.State == UpgradeState{}, "no state is left")
	s.require(s.agreed[Operation{Hook: AfterControlPlaneInitialized}], "AfterControlPlaneInitialized is not lost")
	s.require(!s.upgradeIsOwed || s.agreedTo(AfterControlPlaneUpgrade, p.Version) && s.agreedTo(AfterClusterUpgrade, p.Version), "the After hooks of the last upgrade are not lost")
}

func TestPromisesHoldInAnyOrder(t *testing.T) {
	reached := map[Hook]int{}
	for seed := range uint64(1500) {
		s := newSimulation(t, seed)
		for range s.rng.IntN(150) {
			if !s.gone {
				s.step()
			}
		}
		s.finish()
		for op := range s.agreed {
			reached[op.Hook]++
		}
	}
	for _, hook := range Hooks {
		if reached[hook] < 100 {
			t.Errorf("only %d runs reached %s, too few to mean much", reached[hook], hook)
		}
	}
}
