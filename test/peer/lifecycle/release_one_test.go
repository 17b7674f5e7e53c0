package lifecycle

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

// The first release, with its own manifests, leaves a Cluster at each of its holds. This release then takes over.
func holdsOfReleaseOne(t *testing.T, r *rig, awaitTurn func()) {
	upgrading := newSite(t, r)
	upgrading.provision(workersManifest(oldVersion, oldTemplate))
	awaitTurn()

	creating := upgrading.neighbour("creating")
	upgraded, deleting := upgrading.neighbour("upgraded").managed(), upgrading.neighbour("deleting").managed()
	before := upgrading.machines()
	r.withReleaseOne(t, func() {
		creating.block(beforeCreate)
		upgrading.block(beforePlaneUpgrade)
		upgraded.block(afterPlaneUpgrade)
		deleting.block(beforeDelete)
		creating.createCluster()
		upgrading.setVersion(newVersion)
		upgraded.provision()
		deleting.provision()
		upgraded.setVersion(newVersion)
		deletePlainly(deleting)
		creating.awaitBlocked(beforeCreate)
		upgrading.awaitBlocked(beforePlaneUpgrade)
		upgraded.awaitBlocked(afterPlaneUpgrade)
		deleting.awaitBlocked(beforeDelete)
	})

	parts := deleting.guardedParts()
	upgrading.patch(deploymentKind, workersVersionPatch(newVersion))
	upgrading.Expect(upgrading.expectHeldAt(beforePlaneUpgrade)).To(Equal(before))
	upgrading.unblock(beforePlaneUpgrade)
	creating.awaitRetries(beforeCreate)
	creating.expectUnprovisioned()
	creating.unblock(beforeCreate)
	deleting.awaitRetries(beforeDelete)
	deleting.expectIntact(parts)
	deleting.unblock(beforeDelete)
	upgraded.awaitRetries(afterPlaneUpgrade)
	upgraded.unblock(afterPlaneUpgrade)

	deleting.awaitGone()
	deleting.Expect(deleting.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized, beforeDelete}))
	upgraded.awaitPassed(afterUpgrade)
	upgraded.Expect(upgraded.hooksCalled()).To(Equal(lifeWithoutWorkers[:6]))
	creating.awaitPassed(afterInitialized)
	creating.awaitPlane(run(1, oldVersion))
	creating.Expect(creating.cluster(creating).Spec.Paused).To(BeNil())
	creating.Expect(creating.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized}))
	upgrading.awaitPassed(afterUpgrade)
	upgrading.Expect(upgrading.machines()).To(And(HaveField("Plane", run(1, newVersion)), HaveField("Workers", run(1, newVersion))))
	upgrading.Expect(sequence(upgrading.calls())[2:]).To(Equal(upgradeSequence(oldVersion, newVersion)))
}

// withReleaseOne puts the first release in place of this one while use runs.
func (r *rig) withReleaseOne(t *testing.T, use func()) {
	r.ours.Stop()
	options := r.ours.Options
	installed := r.install(t, programs.ReleaseOne.Config, options.Webhooks)
	r.prune(t, r.installed, installed)
	options.Binary = programs.ReleaseOne.Binary
	releaseOne := kit.NewManager(t, options)
	releaseOne.Launch()
	defer func() {
		releaseOne.Stop()
		r.prune(t, installed, r.install(t, ourConfig(), options.Webhooks))
		r.ours.Start(t)
	}()
	releaseOne.WaitReady(t)
	use()
}
