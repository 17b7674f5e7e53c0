package registry_test

import (
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
)

func extension(name string, hookNames ...string) registry.Extension {
	e := registry.Extension{Name: name, URL: "https://ext.example"}
	for i, hook := range hookNames {
		e.Handlers = append(e.Handlers, registry.Handler{
			Name: "h" + strconv.Itoa(i), Hook: runtimecatalog.GroupVersionHook{Group: hooks.Group, Version: "v" + strconv.Itoa(i), Hook: hook},
		})
	}
	return e
}

func snapshot(g Gomega, r *registry.Registry) *registry.Snapshot {
	s, err := r.Snapshot()
	g.Expect(err).NotTo(HaveOccurred())
	return s
}

func entry(g Gomega, r *registry.Registry, name string) *registry.Entry {
	e, ok := snapshot(g, r).Get(name)
	g.Expect(ok).To(BeTrue())
	return e
}

func names(entries iter.Seq[*registry.Entry]) (all []string) {
	for e := range entries {
		all = append(all, e.Name)
	}
	return all
}

func TestOnlyALoadThatWorksMakesItReady(t *testing.T) {
	g := NewWithT(t)
	r := registry.New()
	g.Expect(r.Set(extension("early"))).To(Succeed())
	g.Expect(r.Load(extension("fine"), extension(""))).NotTo(Succeed())
	g.Expect(r.Load(extension("twice", "A"), extension("twice"))).To(MatchError(ContainSubstring("listed twice")))
	g.Expect(r.Snapshot()).Error().To(MatchError(registry.ErrNotReady))

	g.Expect(r.Load(extension("b"), extension("a"))).To(Succeed())
	g.Expect(names(snapshot(g, r).All())).To(Equal([]string{"a", "b", "early"}))
}

func TestARejectedUpdateKeepsTheOldEntry(t *testing.T) {
	g := NewWithT(t)
	r := registry.New()
	g.Expect(r.Load(extension("ext", "A"))).To(Succeed())
	old := entry(g, r, "ext")
	invalid := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Near"}}}

	for want, spoil := range map[string]func(*registry.Extension){
		"not of the form https://": func(e *registry.Extension) { e.URL = "http://user:secret@ext.example" },
		"namespaceSelector":        func(e *registry.Extension) { e.NamespaceSelector = invalid },
		"objectSelector":           func(e *registry.Extension) { e.ObjectSelector = invalid },
		"unknown coverage":         func(e *registry.Extension) { e.Coverage = 9 },
		"more than 512":            func(e *registry.Extension) { e.Handlers = make([]registry.Handler, 513) },
		"be a DNS-1123 label":      func(e *registry.Extension) { e.Handlers[0].Name = "a.b" },
		"used twice":               func(e *registry.Extension) { e.Handlers[0].Name = e.Handlers[1].Name },
		"needs a group":            func(e *registry.Extension) { e.Handlers[0].Hook.Version = "" },
		"timeout":                  func(e *registry.Extension) { e.Handlers[0].Timeout = time.Minute },
		"failurePolicy":            func(e *registry.Extension) { e.Handlers[0].FailurePolicy = "ignore" },
	} {
		update := extension("ext", "B", "C")
		spoil(&update)
		g.Expect(r.Set(update)).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("secret")))))
		g.Expect(entry(g, r, "ext")).To(BeIdenticalTo(old))
	}
}

func TestAnEntryIsACopyWithDefaults(t *testing.T) {
	g := NewWithT(t)
	r := registry.New()
	e := extension("ext", "A")
	e.CABundle, e.Settings, e.ObjectSelector = []byte("ca"), map[string]string{"k": "v"}, &metav1.LabelSelector{MatchLabels: map[string]string{"k": "v"}}
	g.Expect(r.Load(e)).To(Succeed())
	g.Expect(e.Handlers[0].Timeout).To(BeZero())

	e.CABundle[0], e.Settings["k"], e.ObjectSelector.MatchLabels["k"], e.Handlers[0].Name = 'x', "x", "x", "x"

	stored := entry(g, r, "ext")
	g.Expect(stored.CABundle).To(BeEquivalentTo("ca"))
	g.Expect([]map[string]string{stored.Settings, stored.ObjectSelector.MatchLabels}).To(HaveEach(HaveKeyWithValue("k", "v")))
	g.Expect(stored.Handlers).To(ConsistOf(registry.Handler{Name: "h0", Hook: e.Handlers[0].Hook, Timeout: 10 * time.Second, FailurePolicy: hooks.FailurePolicyFail}))
}

func TestWatchersHearOnlyOfChanges(t *testing.T) {
	g := NewWithT(t)
	r := registry.New()
	var heard []string
	r.OnChange(func(name string) {
		_, exists := snapshot(g, r).Get(name)
		heard = append(heard, name+"="+strconv.FormatBool(exists))
	})
	same := extension("a", "A", "B")
	slices.Reverse(same.Handlers)

	g.Expect(r.Load(extension("a", "A", "B"))).To(Succeed())
	g.Expect(r.Set(same)).To(Succeed())
	g.Expect(r.Set(extension("a", "A"))).To(Succeed())
	r.Remove("unknown")
	r.Remove("a")

	g.Expect(heard).To(Equal([]string{"a=true", "a=true", "a=false"}))
}

func TestUndiscoveredFollowsCoverage(t *testing.T) {
	g := NewWithT(t)
	r := registry.New()
	g.Expect(r.Load(
		registry.Extension{Name: "all"},
		registry.Extension{Name: "upstream", Coverage: registry.StockHooks},
		registry.Extension{Name: "none", Coverage: registry.NoHooks, URL: "a broken address holds all the same"},
	)).To(Succeed())
	s := snapshot(g, r)

	g.Expect(names(s.Undiscovered(hooks.Group, "beforeclustercreate"))).To(Equal([]string{"none"}))
	g.Expect(names(s.Undiscovered(hooks.Group, "Novel"))).To(Equal([]string{"none", "upstream"}))
	g.Expect(names(s.Undiscovered("other.example.com", "BeforeClusterCreate"))).To(Equal([]string{"none", "upstream"}))
}

// Writers change their own names at random, and compare with a map. Readers check that every snapshot's indexes agree.
func TestSnapshotsStayConsistentUnderConcurrentChange(t *testing.T) {
	hookNames := []string{"A", "a", "B", "C"}
	r := registry.New()
	NewWithT(t).Expect(r.Load()).To(Succeed())
	var writers, readers sync.WaitGroup
	var done atomic.Bool
	// Only the test's own goroutine may stop it.
	g := NewGomega(func(message string, _ ...int) { t.Error(message) })

	for seed := range uint64(3) {
		writers.Go(func() {
			random, prefix := rand.New(rand.NewPCG(seed, 0)), strconv.FormatUint(seed, 10)+"-"
			model := map[string]int{}
			for range 500 {
				e := extension(prefix+strconv.Itoa(random.IntN(8)), hookNames[random.IntN(3):][:random.IntN(3)]...)
				e.Coverage = registry.Coverage(random.IntN(3))
				before := snapshot(g, r)
				listed := names(before.All())
				if random.IntN(3) == 0 {
					r.Remove(e.Name)
					delete(model, e.Name)
				} else {
					g.Expect(r.Set(e)).To(Succeed())
					model[e.Name] = len(e.Handlers)
				}
				own := map[string]int{}
				for e := range snapshot(g, r).All() {
					if strings.HasPrefix(e.Name, prefix) {
						own[e.Name] = len(e.Handlers)
					}
				}
				g.Expect(maps.Equal(own, model)).To(BeTrue(), "seed %d: %v is not %v", seed, own, model)
				g.Expect(names(before.All())).To(Equal(listed), "a snapshot never changes")
			}
		})
	}
	for _, hook := range hookNames[1:] {
		readers.Go(func() {
			for !done.Load() {
				s := snapshot(g, r)
				var serving, undiscovered []*registry.Entry
				for e := range s.All() {
					if slices.ContainsFunc(e.Handlers, func(h registry.Handler) bool { return strings.EqualFold(h.Hook.Hook, hook) }) {
						serving = append(serving, e)
					}
					if e.Coverage != registry.AllHooks {
						undiscovered = append(undiscovered, e)
					}
				}
				g.Expect(slices.IsSorted(names(s.All()))).To(BeTrue())
				g.Expect(slices.Equal(slices.Collect(s.Serving(hooks.Group, hook)), serving)).To(BeTrue())
				g.Expect(slices.Equal(slices.Collect(s.Undiscovered(hooks.Group, hook)), undiscovered)).To(BeTrue())
			}
		})
	}
	writers.Wait()
	done.Store(true)
	readers.Wait()
}
