package status

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
)

// put puts an object on a board, and returns the rows that change. The body has the rest of its metadata, and then other fields.
func put(g Gomega, b *board, kind, body string) []string {
	object := &unstructured.Unstructured{}
	text := "{apiVersion: cluster.x-k8s.io/v1beta2, kind: " + kind + ", metadata: {name: x, " + strings.ReplaceAll(body, "sdk/", objects.Group+"/") + "}"
	g.Expect(yaml.Unmarshal([]byte(text), object)).To(Succeed())
	return brief(b.set(objectKey{kind: object.GroupVersionKind().GroupKind(), name: "x"}, waitsOf(object)))
}

func brief(waits []wait) (rows []string) {
	for _, w := range waits {
		rows = append(rows, strings.TrimSpace(fmt.Sprintf("%s/%s %s %s %s", w.Kind, w.Name, w.State, w.Hook, w.Reason)))
	}
	return rows
}

const (
	deleted    = "deletionTimestamp: '2026-01-01T00:00:00Z', "
	createHeld = `annotations: {sdk/lifecycle-state: '{"createHeld":true}'}}`
	passed     = `annotations: {sdk/lifecycle-state: '{"deletePassed":true}'}}`
	blocked    = ", status: {conditions: [{type: LifecycleHooksPassed, status: 'False', reason: HookBlocked}]}"
)

// The manager writes no condition while it is down, or until the first call has ended.
func TestAHoldIsListedWithoutItsCondition(t *testing.T) {
	const drainHold = "annotations: {" + objects.DrainAnnotation + ": x}}"
	for _, tc := range []struct{ kind, body, want string }{
		{"Cluster", createHeld, "Cluster/x Waiting BeforeClusterCreate NotReported"},
		{"Cluster", createHeld + blocked, "Cluster/x Waiting BeforeClusterCreate HookBlocked"},
		{"Cluster", deleted + "finalizers: [sdk/lifecycle-hooks]}", "Cluster/x Waiting BeforeClusterDelete NotReported"},
		{"Cluster", deleted + "finalizers: [sdk/after-cluster-delete], " + passed, "Cluster/x Waiting AfterClusterDelete NotReported"},
		{"Cluster", deleted + "finalizers: [sdk/after-cluster-delete, cluster.cluster.x-k8s.io], " + passed, ""},
		{"Cluster", deleted + "finalizers: [cluster.cluster.x-k8s.io]}", ""},
		{"Cluster", "finalizers: [sdk/lifecycle-hooks]}", ""},
		{"Machine", "annotations: {sdk/before-machine-create: x}}", "Machine/x Waiting BeforeMachineCreate NotReported"},
		{"Machine", drainHold, ""},
		{"Machine", deleted + drainHold + ", status: {conditions: [{type: Deleting, reason: WaitingForPreDrainHook}]}", "Machine/x Waiting BeforeMachineDrain NotReported"},
	} {
		g := NewWithT(t)
		g.Expect(strings.Join(put(g, newBoard(), tc.kind, tc.body), "; ")).To(Equal(tc.want), tc.body)
	}
}

func TestAClusterHasOneRowForItsParts(t *testing.T) {
	g, b := NewWithT(t), newBoard()
	held := func(cluster string) string {
		return `annotations: {sdk/lifecycle-state: '{"held":{"hook":"BeforeWorkersUpgrade","to":"v1.34.0"}}'}}, spec: {clusterName: ` + cluster + "}"
	}
	g.Expect(put(g, b, "MachineDeployment", held("x"))).To(Equal([]string{"Cluster/x Waiting BeforeWorkersUpgrade NotReported"}))
	g.Expect(put(g, b, "MachinePool", held("x"))).To(BeEmpty())
	g.Expect(put(g, b, "Cluster", "}"+blocked)).To(Equal([]string{"Cluster/x Waiting BeforeWorkersUpgrade HookBlocked"}))
	g.Expect(put(g, b, "MachinePool", held("other"))).To(Equal([]string{"Cluster/other Waiting BeforeWorkersUpgrade NotReported"}))
	g.Expect(b.rows()).To(HaveLen(2))
	g.Expect(put(g, b, "MachinePool", "}")).To(Equal([]string{"Cluster/other Ended BeforeWorkersUpgrade"}))
	put(g, b, "Cluster", "}")
	g.Expect(put(g, b, "MachineDeployment", "}")).To(Equal([]string{"Cluster/x Ended BeforeWorkersUpgrade"}))
	g.Expect(b).To(Equal(newBoard()))
}

// These follow upstream's source. test/peer/lifecycle gets those of lifecycle hooks from its manager.
func TestUpstreamsMessages(t *testing.T) {
	const failed = `failed to call extension handler "h.ext": got failure response`
	for message, want := range map[string]string{
		`Cluster is deleting. Following hooks are blocking delete: BeforeClusterDelete: hook "BeforeClusterCreate" is blocking`: "BeforeClusterDelete []",
		`hook "BeforeClusterUpgrade" is blocking: not yet`:                                                                      "BeforeClusterUpgrade []",
		`failed to call extension handlers for hook "BeforeClusterCreate.hooks.runtime.cluster.x-k8s.io": ` + failed:            "BeforeClusterCreate [h.ext]",
		`failed to apply patches: failed to generate patches for patch "p": ` + failed:                                          "GeneratePatches [h.ext]",
		`validation of patch "p" failed: ` + failed:                                                                             "ValidateTopology [h.ext]",
		`failed to get upgrade plan from extension: ` + failed:                                                                  "GenerateUpgradePlan [h.ext]",
		`failed to generate patches for patch "inline": failed to render a template`:                                            " []",
		"Cluster is upgrading to v1.34.0":                                                                                       " []",
	} {
		got := upstreamWait(message)
		NewWithT(t).Expect(fmt.Sprint(got.Hook, " ", got.Handlers())).To(Equal(want), message)
	}
}

func TestLaterRowsLineUpAndStayText(t *testing.T) {
	g, out := NewWithT(t), &strings.Builder{}
	rows := &table{out: out}
	g.Expect(rows.print([]wait{{Namespace: "a-long-namespace", Kind: "Cluster", Name: "c", State: waiting}})).To(Succeed())
	g.Expect(rows.print([]wait{{Namespace: "a", Kind: "Cluster", Name: "\x1b", State: ended, Message: "one\ntwo"}})).To(Succeed())
	g.Expect(out.String()).To(Equal(`NAMESPACE          OBJECT      STATE     HOOK   HANDLERS   SINCE   MESSAGE
a-long-namespace   Cluster/c   Waiting   -      -          -       -
a                  Cluster/\x1b   Ended     -      -          -       one\ntwo
`))
}
