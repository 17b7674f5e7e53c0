package lookup

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

// Policies returns compiled policies, and compiles each generation once. It is safe for concurrent use.
type Policies struct {
	cache, live client.Reader

	mu       sync.Mutex
	compiled map[string]compiledPolicy

	// listing guards last, and allows one list of all policies at a time.
	listing *semaphore.Weighted
	last    snapshot
}

// snapshot is the result of one list of all policies.
type snapshot struct {
	started  time.Time
	policies []*decision.Policy
}

type compiledPolicy struct {
	uid        types.UID
	generation int64
	policy     *decision.Policy
}

// NewPolicies takes a reader that is served by a watch, and one that asks the API server.
func NewPolicies(cache, live client.Reader) *Policies {
	return &Policies{cache: cache, live: live, compiled: map[string]compiledPolicy{}, listing: semaphore.NewWeighted(1)}
}

// Cached returns the policies that the watch has delivered, which can be behind by any amount of time.
func (p *Policies) Cached(ctx context.Context) ([]*decision.Policy, error) {
	list := &policyv1.HookPolicyList{}
	if err := p.cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	policies := make([]*decision.Policy, len(list.Items))
	for i := range list.Items {
		policies[i] = p.Compile(&list.Items[i])
	}
	return policies, nil
}

// Stored returns the policies that the API server stores now. The caller must not change the slice.
// Concurrent callers share a list that started after they did.
func (p *Policies) Stored(ctx context.Context) ([]*decision.Policy, error) {
	called := time.Now()
	if err := p.listing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.listing.Release(1)
	if p.last.started.After(called) {
		return p.last.policies, nil
	}
	started, list := time.Now(), &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(policyv1.GroupVersion.WithKind("HookPolicyList"))
	if err := p.live.List(ctx, list); err != nil {
		return nil, err
	}
	policies, err := p.compileAll(ctx, list)
	if err != nil {
		return nil, err
	}
	p.last = snapshot{started, policies}
	return policies, nil
}

// compileAll reads the policies that it does not know yet, and forgets those that are not listed.
func (p *Policies) compileAll(ctx context.Context, list *metav1.PartialObjectMetadataList) ([]*decision.Policy, error) {
	policies, stored := make([]*decision.Policy, 0, len(list.Items)), map[string]bool{}
	for i := range list.Items {
		policy := p.known(&list.Items[i].ObjectMeta)
		if policy == nil {
			var err error
			if policy, err = p.Get(ctx, p.live, list.Items[i].Name); err != nil {
				return nil, err
			}
		}
		if policy != nil {
			policies, stored[policy.Name] = append(policies, policy), true
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.compiled, func(name string, _ compiledPolicy) bool { return !stored[name] })
	return policies, nil
}

// Get returns the policy that a reader has under a name, or nil.
func (p *Policies) Get(ctx context.Context, from client.Reader, name string) (*decision.Policy, error) {
	source := &policyv1.HookPolicy{}
	if err := from.Get(ctx, client.ObjectKey{Name: name}, source); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return p.Compile(source), nil
}

// Compile returns the compiled form of a stored policy.
func (p *Policies) Compile(source *policyv1.HookPolicy) *decision.Policy {
	if policy := p.known(&source.ObjectMeta); policy != nil {
		return policy
	}
	policy := decision.Compile(source)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.compiled[source.Name] = compiledPolicy{source.UID, source.Generation, policy}
	return policy
}

func (p *Policies) known(object *metav1.ObjectMeta) *decision.Policy {
	p.mu.Lock()
	defer p.mu.Unlock()
	if entry := p.compiled[object.Name]; entry.uid == object.UID && entry.generation == object.Generation {
		return entry.policy
	}
	return nil
}
