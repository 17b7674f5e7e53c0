package rollout_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

func TestPredict(t *testing.T) {
	type object struct {
		group string
		role  rollout.Role
		kind  string
	}
	var (
		kubeadm    = object{rollout.ControlPlane, rollout.Owner, "KubeadmControlPlane"}
		other      = object{rollout.ControlPlane, rollout.Owner, "OtherControlPlane"}
		deployment = object{rollout.MachineDeployment, rollout.Owner, "MachineDeployment"}
		template   = object{rollout.MachineDeployment, rollout.Bootstrap, "ConfigTemplate"}
		pool       = object{rollout.MachinePool, rollout.Infrastructure, "Pool"}
	)
	config := func(fields string) string { return "spec: {kubeadmConfigSpec: {" + fields + "}}" }
	const first, others = "initConfiguration: {skipPhases: [a]}", "joinConfiguration: {skipPhases: [a]}"
	for name, c := range map[string]struct {
		object
		before, after string
		want          rollout.Effect
	}{
		"a template's spec":            {template, "spec: {a: 1}", "spec: {a: 2}", rollout.Replaced},
		"a template's own labels":      {template, "spec: {}", "spec: {}, metadata: {labels: {a: b}}", rollout.Kept},
		"the labels inside a template": {template, "spec: {}", "spec: {template: {metadata: {labels: {a: b}}}}", rollout.Replaced},
		"a template's version":         {template, "apiVersion: a/v1, spec: {a: 1}", "apiVersion: a/v2, spec: {b: 1}", rollout.MayBeReplaced},
		"a pool's spec":                {pool, "spec: {a: 1}", "spec: {a: 2}", rollout.MayBeReplaced},
		"replicas and timeouts":        {deployment, "spec: {}", "spec: {replicas: 2, template: {spec: {minReadySeconds: 1}}}", rollout.Kept},
		"a failure domain":             {deployment, "spec: {}", "spec: {template: {spec: {failureDomain: a}}}", rollout.Replaced},
		"the strategy OnDelete":        {deployment, "spec: {}", "spec: {rollout: {strategy: {type: OnDelete}}, template: {spec: {version: v2}}}", rollout.MayBeReplaced},
		"a new rollout time":           {deployment, "spec: {}", "spec: {rollout: {after: soon}}", rollout.Replaced},
		"a rollout time that is gone":  {deployment, "spec: {rollout: {after: soon}}", "spec: {}", rollout.Kept},

		"a file":                         {kubeadm, config(""), config("files: [{path: a}]"), rollout.Replaced},
		"the DNS image":                  {kubeadm, config(""), config("clusterConfiguration: {dns: {imageTag: a}}"), rollout.Kept},
		"defaults and empty values":      {kubeadm, config(""), config(`format: cloud-config, files: [], clusterConfiguration: {imageRepository: ""}`), rollout.Kept},
		"only the first Machine's part":  {kubeadm, config(""), config(first), rollout.MayBeReplaced},
		"only the other Machines' part":  {kubeadm, config(""), config(others), rollout.MayBeReplaced},
		"both parts":                     {kubeadm, config(""), config(first + ", " + others), rollout.Replaced},
		"no taints instead of kubeadm's": {kubeadm, config(""), config("joinConfiguration: {nodeRegistration: {taints: []}}"), rollout.MayBeReplaced},
		"remediation":                    {kubeadm, "spec: {}", "spec: {remediation: {maxRetry: 1}}", rollout.Kept},

		"an earlier renewal of certificates": {kubeadm, "spec: {}", "spec: {rollout: {before: {certificatesExpiryDays: 300}}}", rollout.MayBeReplaced},
		"the same at v1beta1":                {kubeadm, "spec: {}", "spec: {rolloutBefore: {certificatesExpiryDays: 300}}", rollout.MayBeReplaced},
		"a rollout time at v1beta1":          {kubeadm, "spec: {}", "spec: {rolloutAfter: soon}", rollout.Replaced},

		"another provider's field for Machines":      {other, "spec: {}", "spec: {machineTemplate: {spec: {image: b}}}", rollout.MayBeReplaced},
		"a reference that the class does not manage": {other, "spec: {}", "spec: {machineTemplate: {infrastructureRef: {name: b}}}", rollout.MayBeReplaced},
		"another provider's timeouts":                {other, "spec: {}", "spec: {machineTemplate: {nodeDrainTimeout: 1s, spec: {deletion: {nodeDrainTimeoutSeconds: 1}}}}", rollout.Kept},
		"another provider's field":                   {other, "spec: {a: 1}", "spec: {a: 2}", rollout.MayBeReplaced},
		"another provider's replicas":                {other, "spec: {}", "spec: {replicas: 5, machineTemplate: {metadata: {labels: {a: b}}}}", rollout.Kept},
		"a managed control plane's version":          {other, "spec: {version: v1}", "spec: {version: v2}", rollout.MayBeReplaced},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			parse := func(fields string) (value jsondiff.Object) {
				g.Expect(yaml.Unmarshal([]byte("{kind: "+c.kind+", "+fields+"}"), &value)).To(Succeed())
				return value
			}
			change := rollout.Change{Place: rollout.Place{Group: rollout.Group{Kind: c.group}, Role: c.role}, Before: parse(c.before), After: parse(c.after)}
			g.Expect(rollout.Predict([]rollout.Change{change})).To(HaveExactElements(HaveField("Effect", c.want)))
		})
	}
}
