package policy

import (
	"flag"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockplane"
	"github.com/capi-runtime/runtime-sdk/internal/testing/policyrig"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

const (
	beforeCreate  = "BeforeClusterCreate"
	beforeUpgrade = "BeforeClusterUpgrade"
	afterUpgrade  = "AfterClusterUpgrade"
	beforeDelete  = "BeforeClusterDelete"

	oldVersion, newVersion = "v1.33.4", "v1.34.1"
	passed                 = policyrig.Passed
)

func TestMain(m *testing.M) {
	flag.Parse()
	_ = flag.Set("test.parallel", "8") // the scenarios mostly wait
	m.Run()
}

func startRig(t testing.TB, replicas int) *policyrig.Rig {
	binary := testenv.Build(t, ".")
	env := testenv.Start(t, testenv.WithCRDs(manifests.ClusterCRD(), manifests.ExtensionConfigCRD(), mockplane.CRD(), mockplane.CRDOf(clusterv1.GroupVersion.WithKind("Machine"))))
	return policyrig.Start(t, env, binary, replicas)
}

type scenario func(*testing.T, *policyrig.Site)

func TestExtension(t *testing.T) {
	rig := startRig(t, 2)
	rig.CreateExtensionConfig(t)
	t.Run("together", func(t *testing.T) {
		for name, run := range map[string]scenario{
			"bad policies are refused":            badPoliciesAreRefused,
			"a bad policy that is stored blocks":  storedWithoutTheWebhook,
			"examples are accepted":               examplesAreAccepted,
			"tenants and approvers":               tenantsAndApprovers,
			"an approval is for one operation":    approvalIsForOneOperation,
			"ten Clusters and a quota":            tenClustersAndAQuota,
			"one drain at a time":                 oneDrainAtATime,
			"errors never pass":                   errorsNeverPass,
			"audit mode":                          auditMode,
			"a slow check in audit mode":          slowAudit,
			"a hook that cannot block":            hookThatCannotBlock,
			"status warns of uncovered Clusters":  statusWarns,
			"unsafe kubeconfigs":                  unsafeKubeconfigs,
			"a forged Job":                        forgedJob,
			"a refused Job":                       refusedJob,
			"a Job that could not start for long": jobThatCouldNotStartForLong,
			"the namespace of a Job is deleted":   namespaceOfJobIsDeleted,
			"an edit after a Pod succeeded":       partlyRunJob(`{"succeeded":1}`, `{}`),
			"an edit after an init container ran": partlyRunJob(`{}`, `{"initContainerStatuses":[{"name":"init","state":{"terminated":{"exitCode":0}}}]}`),
			"the deletion of a Job is refused":    deletionOfJobIsRefused,
			"a canceled Job loses its namespace":  namespaceIsDeletedWhileJobIsCanceled,
			"a policy that no longer applies":     policyThatNoLongerApplies,
			"an upgrade without its After hook":   upgradeWithoutItsAfterHook,
			"a slot that no call takes":           slotThatNoCallTakes,
			"an approval long after a rejection":  approvalLongAfterARejection,
			"slots are freed":                     slotsAreFreed,
			"checks between calls":                checksBetweenCalls,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				run(t, rig.NewSite(t))
			})
		}
	})
	t.Run("delayed watches", func(t *testing.T) { delayedWatches(t, rig.NewSite(t)) })
	t.Run("an unchanged block writes nothing", func(t *testing.T) { unchangedBlock(t, rig.NewSite(t)) })
	t.Run("canceling a suspended Job", func(t *testing.T) { suspendedJobIsCanceledDuringAConflict(t, rig.NewSite(t)) })
	t.Run("canceling a started Job", func(t *testing.T) { startedJobIsCanceledDuringAConflict(t, rig.NewSite(t)) })
	t.Run("canceling a Job that starts meanwhile", func(t *testing.T) { jobStartsWhileItIsCanceled(t, rig.NewSite(t)) })
	t.Run("twenty Clusters, two slots and crashes", func(t *testing.T) { twentyClusters(t, rig.NewSite(t)) })
}
