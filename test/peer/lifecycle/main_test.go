package lifecycle

import (
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"sigs.k8s.io/cluster-api/runtime-sdk-peer/loopback"
)

func TestMain(m *testing.M) {
	flag.Parse()
	// Scenarios wait for each other, so all must be able to start. The schedule limits how many of them work at once.
	_ = flag.Set("test.parallel", "100")
	if os.Getenv("GOMEGA_DEFAULT_EVENTUALLY_TIMEOUT") == "" {
		SetDefaultEventuallyTimeout(5 * time.Minute)
	}
	SetDefaultEventuallyPollingInterval(time.Second)
	SetDefaultConsistentlyDuration(2 * time.Second)
	SetDefaultConsistentlyPollingInterval(time.Second)
	if err := fetchPrograms(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// The servers that the tests start are short of CPU, not of memory.
	_ = os.Setenv("GOGC", "300")
	// Upstream's webhooks and in-memory workload clusters listen on every interface.
	os.Exit(loopback.Only(m.Run))
}

func TestBesideUpstream(t *testing.T) {
	r := startRig(t, nil)
	t.Cleanup(func() {
		NewWithT(t).Expect(logLines(r.ours, `forbidden: User "system:serviceaccount:`)).To(BeEmpty(), "config/rbac must be enough")
	})
	schedule, withMachines := &schedule{t: t, rig: r}, newQueue(7)

	// The longest come first.
	schedule.share(withMachines, []scenario{
		{"Machine hooks", machineHooksInOneLife(plainCluster)},
		{"Machine hooks, with a ClusterClass", machineHooksInOneLife(classCluster)},
		{"reject mode with Helm and kubectl", rejectModeWithEachTool},
		{"version edits during repairs", versionEditsDuringRepairs},
		{"one apply, control plane first", oneApply(controlPlaneFirst)},
		{"one apply, workers first", oneApply(workersFirst)},
		{"one apply, with a ClusterClass", oneApplyWithClusterClass},
		{"second minor, rollback and edit during a rollout", unusualVersionEdits},
		{"worker-only change, then deletion during a hold", workerOnlyChangeThenDeletion},
		{"create gate, pruning and plain deletion", createGateThenDeletion},
		{"version corrected before the first boot, then foreground deletion", correctedVersionThenDeletion},
		{"namespace deletion", namespaceDeletion},
	})
	// These run no Machines.
	schedule.share(newQueue(3), []scenario{
		{"managed control plane and MachinePool", managedUpgrade},
		{"no handler applies", noHandlerApplies},
		{"one extension for both managers", oneExtensionForBoth},
		{"edits during an upgrade hold", editsDuringUpgradeHold},
		{"pointing a Cluster away from its parts", pointingAway},
		{"labelling a part with a decoy Cluster", decoyCluster},
		{"pause of a user on a control plane", usersPauseOnControlPlane},
		{"gaining a topology", gainingTopology},
		{"opting in late", optingInLate},
		{"opting out", optingOut},
		{"release while the manager runs", releaseWhileRunning},
		{"move annotation needs permission", moveNeedsPermission},
		{"refused Cluster is deleted", refusedClusterIsDeleted},
		{"namespace of a refused Cluster is deleted", refusedNamespaceIsDeleted},
		{"skip-hook", skipHook},
	})
	schedule.takeTurns(withMachines, []exclusiveScenario{
		{"upstream restarts beside a foreign hook", upstreamRestartsBesideForeignHook},
		{"killed at each step", killedAtEachStep},
		{"holds of release one", holdsOfReleaseOne},
		{"our manager is down", ourManagerIsDown},
		// This one takes the in-memory provider away for good.
		{"clusterctl move and restore", moveAndRestore},
	})
}
