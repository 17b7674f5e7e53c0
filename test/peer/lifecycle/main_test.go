package lifecycle

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

const (
	stockBinaryVariable = "PEER_STOCK_BINARY"
	stockModuleVariable = "PEER_STOCK_MODULE"
	assetsVariable      = "KUBEBUILDER_ASSETS"
)

func TestMain(m *testing.M) {
	// The subtests mostly wait for controllers, so the number of cores is the wrong limit. -parallel still wins.
	_ = flag.Set("test.parallel", "32")
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	SetDefaultConsistentlyDuration(2 * time.Second)
	SetDefaultConsistentlyPollingInterval(250 * time.Millisecond)
	if err := fetch(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// Stock's webhooks listen on every interface.
	os.Exit(withOnlyLoopback(m.Run))
}

// fetch does all that may need the network, and leaves the results in the environment.
func fetch() error {
	if os.Getenv(stockBinaryVariable) != "" {
		return nil
	}
	if _, err := goCommand("-C", kit.Root(), "list", "-deps", "."); err != nil {
		return err
	}
	for variable, args := range map[string][]string{
		stockBinaryVariable: {"tool", "-n", "sigs.k8s.io/cluster-api/core"},
		stockModuleVariable: {"list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api"},
		assetsVariable:      {"-C", kit.Root(), "run", "./hack/controlplane"},
	} {
		if os.Getenv(variable) != "" {
			continue
		}
		value, err := goCommand(args...)
		if err != nil {
			return err
		}
		if err := os.Setenv(variable, value); err != nil {
			return err
		}
	}
	return nil
}

func goCommand(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.TrimSpace(string(output)), nil
}

type scenario struct {
	name string
	run  func(*testing.T, *rig)
}

func TestBesideStock(t *testing.T) {
	r := startRig(t)
	t.Run("running", func(t *testing.T) {
		for _, s := range []scenario{
			{"quota before create", quotaBeforeCreate},
			{"add-on before and conformance after an upgrade", hooksAroundUpgrade},
			{"backup before plain deletion", backupBefore(deletePlainly)},
			{"backup before foreground deletion", backupBefore(deleteInForeground)},
			{"backup before namespace deletion", backupBefore(deleteNamespace)},
			{"pruning children first", pruningChildrenFirst},
			{"no handler applies", noHandlerApplies},
			{"one extension for both managers", oneExtensionForBoth},
			{"edits during a create hold", editsDuringCreateHold},
			{"edits during an upgrade hold", editsDuringUpgradeHold},
			{"pointing a Cluster away from its parts", pointingAway},
			{"labelling a part with a decoy Cluster", decoyCluster},
			{"pause of a user on a control plane", usersPauseOnControlPlane},
			{"gaining a topology", gainingTopology},
			{"opting in late", optingInLate},
			{"opting out", optingOut},
			{"release while the manager runs", releaseWhileRunning},
			{"move", moveBetweenNamespaces},
			{"move annotation needs permission", moveNeedsPermission},
			{"refused Cluster is deleted", refusedClusterIsDeleted},
			{"namespace of a refused Cluster is deleted", refusedNamespaceIsDeleted},
			{"deleted during an upgrade hold", deletedDuringUpgradeHold},
			{"skip-hook", skipHook},
		} {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				s.run(t, r)
			})
		}
	})
	// These stop a manager, so each runs alone.
	for _, s := range []scenario{
		{"stock restarts beside a foreign hook", stockRestartsBesideForeignHook},
		{"killed at each step", killedAtEachStep},
		{"our manager is down", ourManagerIsDown},
	} {
		t.Run(s.name, func(t *testing.T) { s.run(t, r) })
	}
	NewWithT(t).Expect(r.ours.output()).NotTo(MatchRegexp(`forbidden: User "system:serviceaccount:`), "config/rbac/role.yaml must be enough")
}
