package faults

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
)

const (
	tierLabel = "example.com/tier"
	teamLabel = "example.com/team"
	// permanent is the name and the address of an ExtensionConfig that is never edited. It selects permanentTier.
	permanent     = "permanent"
	permanentTier = "a"
)

var (
	tiers = []string{permanentTier, "b", "c"}
	teams = []string{"x", "y"}
)

// editor is the only writer of ExtensionConfigs and of the labels of namespaces, so the history has every revision.
type editor struct {
	*run
	current   revision
	addresses int
}

func newEditor(r *run) *editor {
	e := &editor{run: r, current: revision{configs: map[string]config{}, teams: map[string]string{}}}
	ctx, cancel := context.WithTimeout(r.t.Context(), finishTimeout)
	defer cancel()
	e.create(ctx, permanent, config{address: permanent, tier: permanentTier})
	return e
}

func namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// edit waits for a while, and then makes one change.
func (e *editor) edit(ctx context.Context, random *rand.Rand) {
	time.Sleep(between(random, 0, 3*time.Second))
	e.addresses++
	name := pick(random, "one", "two", "three")
	old, exists := e.current.configs[name]
	next := config{
		address: fmt.Sprint(name, e.addresses), server: random.IntN(len(offers)),
		tier: pick(random, append(tiers, "", "")...), team: pick(random, append(teams, "", "")...),
	}
	switch action := pick(random, "selectors", "selectors", "url", "recreate", "delete", "namespace"); {
	case action == "namespace":
		e.label(ctx, pick(random, e.namespaces...).Namespace, pick(random, teams...))
	case !exists:
		e.create(ctx, name, next)
	case action == "selectors":
		old.tier, old.team = next.tier, next.team
		e.update(ctx, name, old)
	case action == "url":
		old.address, old.server = next.address, next.server
		e.update(ctx, name, old)
	default:
		e.store(ctx, func() error { return e.env.Client.Delete(ctx, e.object(name, old)) }, func(r revision) { delete(r.configs, name) })
		if action == "recreate" {
			e.create(ctx, name, next)
		}
	}
}

func (e *editor) object(name string, c config) *runtimev1.ExtensionConfig {
	selector := func(key, value string) *metav1.LabelSelector {
		if value == "" {
			return nil
		}
		return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
	}
	mock := e.servers[c.server].mock
	return &runtimev1.ExtensionConfig{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"sdk.runtime.cluster.x-k8s.io/lifecycle-hooks": "enabled"}},
		Spec: runtimev1.ExtensionConfigSpec{
			ClientConfig:   runtimev1.ClientConfig{URL: mock.URL() + "/" + c.address, CABundle: mock.CA()},
			ObjectSelector: selector(tierLabel, c.tier), NamespaceSelector: selector(teamLabel, c.team),
		},
	}
}

func (e *editor) create(ctx context.Context, name string, c config) {
	e.store(ctx, func() error { return e.env.Client.Create(ctx, e.object(name, c)) }, func(r revision) { r.configs[name] = c })
}

func (e *editor) update(ctx context.Context, name string, c config) {
	patch := client.MergeFrom(e.object(name, e.current.configs[name]))
	e.store(ctx, func() error { return e.env.Client.Patch(ctx, e.object(name, c), patch) }, func(r revision) { r.configs[name] = c })
}

func (e *editor) label(ctx context.Context, name, team string) {
	e.store(ctx, func() error {
		return e.env.Client.Patch(ctx, namespace(name), mergePatch(`{"metadata":{"labels":{%q:%q}}}`, teamLabel, team))
	}, func(r revision) { r.teams[name] = team })
}

// store repeats a write until it succeeds, since the webhook may be down, and records the revision that it makes.
func (e *editor) store(ctx context.Context, write func() error, change func(revision)) {
	next := revision{configs: maps.Clone(e.current.configs), teams: maps.Clone(e.current.teams)}
	change(next)
	if err := retry(ctx, func() error {
		next.sent = time.Now()
		return write()
	}); err != nil {
		e.t.Errorf("an edit never succeeded: %v", err)
	}
	next.stored = time.Now()
	e.current = next
	e.history.addRevision(next)
}
