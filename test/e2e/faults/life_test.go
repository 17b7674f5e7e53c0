package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
)

var versions = []string{"v1.33.0", "v1.34.0", "v1.35.0"}

// life plays the user and the providers of one Cluster. It sees only what they would see: pauses and deletions.
type life struct {
	*run
	tenant     *harness.Tenant
	name, tier string
	upgrades   int
	// deletesEarly deletes the Cluster without waiting for its last upgrade to start.
	deletesEarly bool
	// annotates edits the Cluster while it is held.
	annotates bool
}

func newLife(r *run, name string, worker int, random *rand.Rand) *life {
	return &life{
		run: r, name: name, tenant: pick(random, r.namespaces...), tier: tiers[worker%len(tiers)],
		upgrades: random.IntN(len(versions)), deletesEarly: random.IntN(5) == 0, annotates: random.IntN(5) == 0,
	}
}

func mergePatch(format, key, value string) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, key, value))
}

func (l *life) objects() (*clusterv1.Cluster, *unstructured.Unstructured) {
	cluster := l.tenant.NewCluster(l.name)
	cluster.Labels = map[string]string{tierLabel: l.tier}
	return cluster, mockplane.For(cluster, versions[0])
}

func (l *life) live(ctx context.Context) {
	err := l.create(ctx)
	for i := 1; err == nil && i <= l.upgrades; i++ {
		err = l.upgrade(ctx, versions[i], l.deletesEarly && i == l.upgrades)
	}
	if err == nil {
		err = l.delete(ctx)
	}
	if err != nil {
		state, _ := l.tenant.Hooks(l.name)()
		l.t.Errorf("Cluster %s/%s did not finish: %v; it is %s", l.tenant.Namespace, l.name, err, state)
	}
}

// saw records that the Cluster has taken a step that became due at some time, and that hooks must have passed before.
func (l *life) saw(what string, due time.Time, version string, hooks ...string) {
	for _, hook := range hooks {
		l.history.addStep(step{
			what: what, operation: operation{l.name, hook, version}, namespace: l.tenant.Namespace, tier: l.tier, due: due, seen: time.Now(),
		})
	}
}

func (l *life) create(ctx context.Context) error {
	api, due := l.env.Client, time.Now()
	cluster, plane := l.objects()
	if err := retry(ctx, func() error {
		return errors.Join(client.IgnoreAlreadyExists(api.Create(ctx, plane.DeepCopy())), client.IgnoreAlreadyExists(api.Create(ctx, cluster.DeepCopy())))
	}); err != nil {
		return err
	}
	if err := retry(ctx, func() error {
		stored, err := l.tenant.Cluster(l.name)()
		if err != nil || !ptr.Deref(stored.Spec.Paused, false) {
			return err
		}
		if l.annotates {
			err = api.Patch(ctx, stored, mergePatch(`{"metadata":{"annotations":{%q:%q}}}`, "example.com/seen", time.Now().Format(time.TimeOnly)))
		}
		return errors.Join(errors.New("the Cluster is still paused"), err)
	}); err != nil {
		return err
	}
	l.saw("the Cluster was unpaused", due, "", beforeCreate)

	return l.finishRollout(ctx, "", []string{afterInitialized}, func() error {
		return errors.Join(api.Status().Patch(ctx, plane, mockplane.Runs(versions[0])), api.Status().Patch(ctx, cluster, mockplane.ClusterInitialized))
	})
}

func (l *life) upgrade(ctx context.Context, version string, abandon bool) error {
	api, due := l.env.Client, time.Now()
	_, plane := l.objects()
	// The write is denied for as long as a hook rejects it.
	if err := retry(ctx, func() error { return api.Patch(ctx, plane, mockplane.Want(version)) }); err != nil || abandon {
		return err
	}
	if err := retry(ctx, func() error {
		_, plane = l.objects()
		err := api.Get(ctx, client.ObjectKeyFromObject(plane), plane)
		if _, paused := plane.GetAnnotations()[clusterv1.PausedAnnotation]; paused {
			return fmt.Errorf("the upgrade to %s is still paused", version)
		}
		return err
	}); err != nil {
		return err
	}
	l.saw("the upgrade started", due, version, beforeUpgrade, beforePlaneUpgrade)
	return l.finishRollout(ctx, version, []string{afterPlaneUpgrade, afterUpgrade}, func() error {
		return api.Status().Patch(ctx, plane, mockplane.Runs(version))
	})
}

// finishRollout writes the status that makes hooks due. If the permanent extension selects the Cluster, it checks that
// they are called neither earlier nor never. Other Clusters go on at once, so that their steps overtake the hooks.
func (l *life) finishRollout(ctx context.Context, version string, hooks []string, writeStatus func() error) error {
	for _, hook := range hooks {
		if l.history.count(permanent, operation{l.name, hook, version}, passed, held, unusable) > 0 {
			return fmt.Errorf("%s %s was called before it was due", hook, version)
		}
	}
	if err := retry(ctx, writeStatus); err != nil || l.tier != permanentTier {
		return err
	}
	return retry(ctx, func() error {
		for _, hook := range hooks {
			if l.history.count(permanent, operation{l.name, hook, version}, passed) == 0 {
				return fmt.Errorf("%s %s has not passed", hook, version)
			}
		}
		return nil
	})
}

func (l *life) delete(ctx context.Context) error {
	api, due := l.env.Client, time.Now()
	cluster, plane := l.objects()
	if err := retry(ctx, func() error { return client.IgnoreNotFound(api.Delete(ctx, cluster)) }); err != nil {
		return err
	}
	if err := retry(ctx, func() error { return client.IgnoreNotFound(api.Delete(ctx, plane)) }); err != nil {
		return err
	}
	l.saw("the control plane was deleted", due, "", beforeDelete)
	if err := retry(ctx, func() error {
		if _, err := l.tenant.Cluster(l.name)(); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the Cluster still exists"), err)
		}
		return nil
	}); err != nil {
		return err
	}
	l.saw("the Cluster was removed", due, "", beforeDelete)
	return nil
}
