package author_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
)

// recordingOne returns the TARGET of an extension with the one handler h, and a function that returns its latest request.
func recordingOne(t *testing.T, hook, answer string) (target string, lastRequest func() string) {
	bodies, mux := make(chan string, 100), http.NewServeMux()
	mux.Handle("/hooks.runtime.cluster.x-k8s.io/v1alpha1/discovery", says(mockext.Discovered(offer("h", hook))))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		says(answer)(w, r)
	})
	return serve(t, mux), func() (body string) {
		for len(bodies) > 0 {
			body = <-bodies
		}
		return body
	}
}

func updating(field, patch string) string {
	encoded, _ := json.Marshal([]byte(patch))
	return `{"status":"Success","` + field + `":{"patchType":"JSONMergePatch","patch":` + string(encoded) + `}}`
}

func TestCallSaysWhetherAMachineIsUpdatedInPlace(t *testing.T) {
	g := NewWithT(t)
	call := func(hook, answer, flags string) result {
		return run(t, "", "call", hook, flags, serve(t, single(hook, says(answer))))
	}
	version := updating("machinePatch", `{"spec":{"version":"v1.34.0"}}`)

	r := call("CanUpdateMachine", version, "")
	g.Expect(r).To(exit(0, "-  version: v1.33.0\n+  version: v1.34.0\n", "Machines are updated in place."))
	g.Expect(r.Out).NotTo(ContainSubstring("eyJ"))
	g.Expect(call("CanUpdateMachine", success, "--from v1.33.5")).To(exit(0, "h leaves this difference", "-  version: v1.33.5\n", "Machines are replaced: a difference remains in machine."))
	g.Expect(call("CanUpdateMachine", updating("machinePatch", `{"metadata":{"name":"x"}}`), "")).To(exit(0, "drops the change of h to machine: /metadata/name"))
	g.Expect(call("CanUpdateMachine", updating("machinePatch", `{`), "")).To(exit(1, "does not apply"))
	g.Expect(call("CanUpdateMachineSet", updating("machineSetPatch", `{"spec":{"template":{"spec":{"version":"v1.34.0"}}}}`), "")).To(exit(0, "updated in place"))
	g.Expect(call("CanUpdateMachine", version, "-o json")).To(exit(0, `"inPlace": true`, `"machinePatch"`))
}

func TestCallFromAVersion(t *testing.T) {
	g := NewWithT(t)
	planner, lastRequest := recordingOne(t, "GenerateUpgradePlan", `{"status":"Success","controlPlaneUpgrades":[{"version":"v1.33.0"},{"version":"v1.34.0"}]}`)
	g.Expect(run(t, "", "call GenerateUpgradePlan --from 1.32.4", planner)).To(exit(0, "- version: v1.33.0\n"))
	g.Expect(lastRequest()).To(ContainSubstring(`"fromControlPlaneKubernetesVersion":"v1.32.4"`))
	g.Expect(run(t, "", "call GenerateUpgradePlan --from v1.30.0", planner)).To(exit(1, "the plan is invalid"))
	g.Expect(run(t, "", "call GenerateUpgradePlan --from banana", planner)).To(exit(2, `--from "banana" is not a version`))
	g.Expect(run(t, "", "call GenerateUpgradePlan --from v1.35.0", planner)).To(exit(2, "no upgrade from v1.35.0 to v1.34.0"))
	g.Expect(run(t, "", "call", create, "--from v1.30.0", planner)).To(exit(2, "leave out --from"))

	gate, lastRequest := recordingOne(t, "BeforeClusterUpgrade", success)
	g.Expect(run(t, "", "call BeforeClusterUpgrade --from v1.30.2 --cluster", shop(t), gate)).To(exit(0))
	g.Expect(lastRequest()).To(And(
		ContainSubstring(`"controlPlaneUpgrades":[{"version":"v1.31.0"},{"version":"v1.32.0"},{"version":"v1.33.0"},{"version":"v1.34.1"}]`),
		ContainSubstring(`"workersUpgrades":[{"version":"v1.33.0"},{"version":"v1.34.1"}]`)))
	g.Expect(run(t, "", "call BeforeClusterUpgrade --cluster", shop(t), gate)).To(exit(0, "Note: The upgrade is assumed to start from v1.33.0."))
}

func TestCallSendsAMachine(t *testing.T) {
	g := NewWithT(t)
	target, lastRequest := recordingOne(t, sdkhooks.GroupVersion.String()+"/BeforeMachineDrain", success)
	sent := func() (request sdkhooks.BeforeMachineDrainRequest) {
		g.Expect(json.Unmarshal([]byte(lastRequest()), &request)).To(Succeed())
		return request
	}
	g.Expect(run(t, prodCluster, "call BeforeMachineDrain --cluster -", target)).To(exit(0, "Note: The Machine is a sample."))
	sample := sent()
	g.Expect(sample).To(And(HaveField("Cause", sdkhooks.DeletionCauseOther), HaveField("Machine.Spec.ClusterName", "prod"),
		HaveField("Machine.Status.NodeRef.Name", "fake-node"), HaveField("Machine.DeletionTimestamp", Not(BeNil()))))

	const machine = `---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: web-1, uid: u1}
spec: {clusterName: prod}
status: {nodeRef: {name: node-1}, conditions: [{type: HealthCheckSucceeded, status: "False"}, {type: OwnerRemediated, status: "False"}]}
`
	g.Expect(run(t, prodCluster+machine, "call BeforeMachineDrain --cluster -", target)).To(And(exit(0), Not(exit(0, "Note:"))))
	g.Expect(sent()).To(And(HaveField("Cause", sdkhooks.DeletionCauseRemediation), HaveField("Machine.Name", "web-1"),
		HaveField("Machine.Status.NodeRef.Name", "node-1"), HaveField("OperationID", Not(Equal(sample.OperationID)))))
	g.Expect(run(t, prodCluster+machine+machine, "call BeforeMachineDrain --cluster -", target)).To(exit(2, "holds 2 Machines"))
	g.Expect(run(t, prodCluster+strings.Replace(machine, "prod", "test", 1), "call BeforeMachineDrain --cluster -", target)).To(exit(2, "belongs to Cluster default/test"))
}

func TestCallAHookOfOnesOwn(t *testing.T) {
	g := NewWithT(t)
	const document, group = "--openapi ../../examples/node-maintenance/openapi.yaml", "hooks.maintenance.example.com"
	target, lastRequest := recordingOne(t, group+"/v1/BeforeCordon", `{"status":"Success","retryAfterSeconds":7,"reason":"Busy","message":"\u001b[2J","pods":2}`)

	g.Expect(run(t, "", "call before-cordon --setting a=b", document, target)).To(exit(3, `BeforeCordon: Blocked for 7s (Busy): h: \x1b[2J`, "pods: 2", "Note: The request has made-up values"))
	g.Expect(lastRequest()).To(MatchJSON(`{"apiVersion":"` + group + `/v1","kind":"BeforeCordonRequest","settings":{"a":"b"},"nodeName":"fake"}`))
	g.Expect(run(t, "{apiVersion: "+group+"/v1, kind: BeforeCordonRequest, nodeName: n1}", "call BeforeCordon --request -", document, target)).To(exit(3))
	g.Expect(lastRequest()).To(ContainSubstring(`"nodeName":"n1"`))

	g.Expect(run(t, "{apiVersion: "+group+"/v1alpha1, kind: BeforeCordonRequest, node: n1}", "call BeforeCordon --request -", document, target)).To(exit(2, "can convert it"))
	g.Expect(run(t, "{apiVersion: "+group+"/v1, kind: BeforeCordonRequest, node: n1}", "call BeforeCordon --request -", document, target)).To(exit(2, "nodeName"))
	g.Expect(run(t, "", "call BeforeDrain", document, target)).To(exit(2, `which have ["BeforeCordon"]`))
	for answer, cause := range map[string]string{
		`{"status":"Failure","message":"no"}`: "Failed: h: no", `{"retryAfterSeconds":5}`: "neither Success nor Failure",
		`{"status":"Success","retryAfterSeconds":-1}`: "is negative", `<html>`: "no usable answer",
	} {
		target, _ := recordingOne(t, group+"/v1/BeforeCordon", answer)
		g.Expect(run(t, "", "call BeforeCordon", document, target)).To(exit(1, cause))
	}
}
