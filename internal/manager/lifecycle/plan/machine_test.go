package plan

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAdmitNewMachine(t *testing.T) {
	all := SetOf(MachineHooks...)
	for name, tc := range map[string]struct {
		machine HookedMachine
		handled HookSet
		want    MachineMarks
	}{
		"held at create, and by nothing else": {handled: all, want: MachineMarks{Holds: createHook, Pause: Us}},
		"paused by its author":                {HookedMachine{MachineMarks: MachineMarks{Pause: SomeoneElse}}, all, MachineMarks{Holds: createHook, Pause: SomeoneElse}},
		"moved or restored":                   {HookedMachine{Provisioned: true}, all, MachineMarks{Holds: deletionHooks}},
		"in a MachinePool":                    {HookedMachine{InPool: true}, all, MachineMarks{Holds: deletionHooks}},
		"only the termination":                {handled: SetOf(BeforeMachineTerminate), want: MachineMarks{Holds: SetOf(BeforeMachineTerminate)}},
		"the drain also keeps the server":     {handled: SetOf(BeforeMachineDrain), want: MachineMarks{Holds: deletionHooks}},
		"a copy with marks, and no handler":   {machine: HookedMachine{MachineMarks: MachineMarks{Holds: all, Pause: Us}}},
	} {
		NewWithT(t).Expect(AdmitNewMachine(tc.machine, tc.handled)).To(Equal(tc.want), name)
	}
}

func TestAnUndiscoveredExtensionNeitherAddsNorRemovesAHold(t *testing.T) {
	held := HookedMachine{MachineMarks: MachineMarks{Holds: SetOf(BeforeMachineTerminate)}}
	NewWithT(t).Expect(NextForMachine(MachineWorld{Machine: held, Handled: deletionHooks})).To(BeZero())
}

// machineLife lets a user, upstream Cluster API, an operator and the controller act on one Machine in random order.
type machineLife struct {
	*WithT
	rng   *rand.Rand
	log   []string
	world MachineWorld

	// owed has the hooks that had a handler from the moment that counts for each, and have not passed since.
	owed, passed                     HookSet
	userPaused, skipsDrain           bool
	drained, deletedWhileHeld, ended bool
}

func (l *machineLife) require(ok bool, promise string) {
	l.Expect(ok).To(BeTrue(), func() string {
		return fmt.Sprintf("%s\nafter: %s\nworld: %+v", promise, strings.Join(l.log, " "), l.world)
	})
}

func (l *machineLife) edit() {
	old := l.world.Machine
	m := old
	switch l.rng.IntN(8) {
	case 0:
		m.Pause, l.userPaused = SomeoneElse, true
	case 1:
		m.Skip = SetOf(MachineHooks[l.rng.IntN(3)])
	case 2:
		m.Holds = SetOf(MachineHooks...)
	default:
		m.MachineMarks, l.userPaused = MachineMarks{}, false
	}
	if l.world.Machine = m; l.world.Scope == Managed {
		l.world.Machine.MachineMarks = AdmitMachine(old, m)
	}
}

func (l *machineLife) remove() {
	m := &l.world.Machine
	if m.Deleting {
		return
	}
	if l.deletedWhileHeld = m.Holds.Has(BeforeMachineCreate); l.world.Scope == Managed && !l.deletedWhileHeld {
		m.MachineMarks = AdmitMachineDeletion(*m, l.world.Handled)
		l.owed |= l.world.Handled & deletionHooks
	}
	m.Deleting = true
}

func (l *machineLife) upstream() {
	switch m := &l.world.Machine; {
	case m.Pause != Nobody:
	case !m.Deleting:
		l.require(!l.owed.Has(BeforeMachineCreate), "nothing is provisioned before BeforeMachineCreate")
		m.Provisioned = true
	case m.Provisioned && !l.skipsDrain && m.Holds.Has(BeforeMachineDrain):
		l.require(l.world.Scope == Unmanaged || m.Holds.Has(BeforeMachineTerminate), "the server is kept while the drain waits")
		m.Awaited = BeforeMachineDrain
	case m.Provisioned && !l.skipsDrain && !l.drained:
		l.require(!l.owed.Has(BeforeMachineDrain), "nothing is drained before BeforeMachineDrain")
		m.Awaited, l.drained = "", true
	case m.Holds.Has(BeforeMachineTerminate):
		l.require(!l.deletedWhileHeld || l.world.Scope == Unmanaged, "a Machine that was deleted during the create hold does not wait unpaused")
		m.Awaited = BeforeMachineTerminate
	default:
		l.require(!l.owed.Has(BeforeMachineTerminate), "nothing is terminated before BeforeMachineTerminate")
		l.ended = true
	}
}

func (l *machineLife) reconcile(extensionsAgree bool) {
	step := NextForMachine(l.world)
	if step.Call && extensionsAgree {
		l.require(l.world.Scope == Managed && l.world.Handled.Has(step.Hook) && !l.deletedWhileHeld, "only a hook that applies is called")
		l.require(step.Hook != BeforeMachineTerminate || l.drained || l.skipsDrain || !l.world.Machine.Provisioned, "BeforeMachineTerminate comes after the drain")
		step = PassMachine(l.world, step.Hook)
	}
	if step.Write {
		l.require(!l.passed.Has(step.Hook), "a hook passes once")
		l.require(!step.Marks.Skip.Has(step.Hook), "a skip is used up")
		l.world.Machine.MachineMarks, l.owed, l.passed = step.Marks, l.owed&^SetOf(step.Hook), l.passed|SetOf(step.Hook)
	}
	l.require(!l.userPaused || l.world.Machine.Pause == SomeoneElse, "the user's pause is never lifted")
}

func (l *machineLife) setHandlers() {
	l.world.Handled = SetOf(MachineHooks...) & HookSet(l.rng.Uint32()|l.rng.Uint32())
	l.world.Served = l.world.Handled & HookSet(l.rng.Uint32()|l.rng.Uint32())
	l.owed &= l.world.Handled
}

func (l *machineLife) step() {
	n := l.rng.IntN(100)
	l.log = append(l.log, fmt.Sprint(n))
	switch {
	case n < 35:
		l.reconcile(l.rng.IntN(3) == 0)
	case n < 75:
		l.upstream()
	case n < 90:
		l.edit()
	case n < 94:
		l.remove()
	case n < 99:
		l.setHandlers()
	default:
		l.world.Scope, l.owed = Unmanaged, 0
	}
}

func TestPromisesForMachinesHoldInAnyOrder(t *testing.T) {
	reached := map[Hook]int{}
	for seed := range uint64(2000) {
		l := &machineLife{WithT: NewWithT(t), rng: rand.New(rand.NewPCG(seed, 2)), log: []string{fmt.Sprint("seed ", seed)}}
		l.setHandlers()
		l.world.Machine.MachineMarks = AdmitNewMachine(l.world.Machine, l.world.Handled)
		l.owed, l.skipsDrain = l.world.Handled&createHook, l.rng.IntN(4) == 0
		for steps := l.rng.IntN(60); steps > 0 && !l.ended; steps-- {
			l.step()
		}

		if m := &l.world.Machine; l.userPaused {
			m.Pause, l.userPaused = Nobody, false
			m.MachineMarks = AdmitMachine(*m, *m)
		}
		settle := func() {
			for i := 0; i < 8 && !l.ended; i++ {
				l.reconcile(true)
				l.upstream()
			}
		}
		settle()
		if m := l.world.Machine; !m.Deleting {
			l.require(m.Provisioned, "the create hold is released")
			allowed := m.holding(l.world.Handled & deletionHooks).Holds
			l.require(l.world.Scope == Unmanaged && m.Holds == 0 || m.Holds&^allowed == 0 && l.world.Served&deletionHooks&^m.Holds == 0, "the holds follow the handlers")
			l.remove()
			settle()
		}
		l.require(l.ended, "a deleted Machine goes away")
		for _, hook := range MachineHooks {
			if l.passed.Has(hook) {
				reached[hook]++
			}
		}
	}
	NewWithT(t).Expect(reached).To(And(HaveLen(len(MachineHooks)), HaveEach(BeNumerically(">", 200))), "too few runs reached a hook to mean much")
}
