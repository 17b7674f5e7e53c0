package render

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

const (
	infrastructureVersion = "infrastructure.cluster.x-k8s.io/v1beta2"
	bootstrapVersion      = "bootstrap.cluster.x-k8s.io/v1beta2"
)

// randomTopology is a valid Cluster with its ClusterClass and templates.
type randomTopology struct {
	*rand.Rand
	g Gomega

	cluster, class tree
	templates      []tree
	// selectors has one selector for each way to match a template.
	selectors []tree
	// defined has the variables that the class or an extension declares.
	defined []variable
}

func newRandomTopology(g Gomega, seed uint64) *randomTopology {
	r := &randomTopology{Rand: rand.New(rand.NewPCG(seed, 0)), g: g}
	spec, topology := tree{}, tree{"classRef": tree{"name": "random"}, "version": pick(r, "v1.33.2", "v1.34.0", "1.34.1")}
	r.class = tree{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": tree{"name": "random"}, "spec": spec}
	r.cluster = tree{
		"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster",
		"metadata": with(r.metadata(), tree{"name": pick(r, "a", "prod.eu", strings.Repeat("long", 14))}),
		"spec":     r.some(tree{"clusterNetwork": r.parse(`{serviceDomain: cluster.local, pods: {cidrBlocks: [192.0.2.0/24]}}`)}, tree{"topology": topology}),
	}
	spec["infrastructure"] = r.some(tree{"naming": tree{"template": "infra-{{ .random }}-of-{{ .cluster.name | len }}"}},
		r.template(infrastructureVersion, "DevClusterTemplate", tree{"infrastructureCluster": true}))
	spec["controlPlane"], topology["controlPlane"] = r.controlPlane()
	spec["workers"], topology["workers"] = r.workers()
	r.addPatches()
	r.setVariables()
	return r
}

func (r *randomTopology) objects() []*object {
	var manifests []string
	for _, o := range append([]tree{r.cluster, r.class}, r.templates...) {
		manifests = append(manifests, encode(o))
	}
	return decode(r.g, strings.Join(manifests, "\n---\n"))
}

func (r *randomTopology) controlPlane() (class, topology tree) {
	match, apiVersion := tree{"controlPlane": true}, "controlplane.cluster.x-k8s.io/v1beta2"
	kind := pick(r, "KubeadmControlPlaneTemplate", "OtherControlPlaneTemplate")
	class = r.some(tree{"naming": tree{"template": "plane-{{ .random }}"}}, with(r.machineFields(true), r.template(apiVersion, kind, match)))
	own := r.parse(`{machineTemplate: {metadata: {labels: {own: label}}, spec: {deletion: {nodeDrainTimeoutSeconds: 1}}}}`)
	if kind != "KubeadmControlPlaneTemplate" {
		own = r.parse(`{replicas: 5, machineTemplate: {nodeDeletionTimeout: 1s}}`)
	}
	r.some(own, child(r.templates[len(r.templates)-1], "spec", "template", "spec"))
	if r.IntN(4) > 0 {
		class["machineInfrastructure"] = r.template(infrastructureVersion, "DevMachineTemplate", match)
	}
	return class, r.some(r.parse(`{replicas: 3, rollout: {after: "2001-02-03T04:05:06Z"}}`), r.machineFields(true))
}

func (r *randomTopology) workers() (classes, topology tree) {
	classes, topology = tree{}, tree{}
	for _, kind := range []string{"machineDeployment", "machinePool"} {
		isPool, infrastructure, prefix, count := kind == "machinePool", "DevMachineTemplate", "md-", 1+r.IntN(3)
		options := `{minReadySeconds: 5, failureDomain: fd1, rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2}}}}`
		overrides := `{replicas: 2, minReadySeconds: 0, failureDomain: fd2, rollout: {after: "2001-02-03T04:05:06Z"}}`
		if isPool {
			infrastructure, prefix, count = "DevMachinePoolTemplate", "mp-", r.IntN(3)
			options, overrides = `{minReadySeconds: 5, failureDomains: [fd1]}`, `{replicas: 0, failureDomains: [fd2, fd3]}`
		}
		names := []string{"small-linux", "large-linux"}
		for _, name := range names {
			match := tree{kind + "Class": tree{"names": []string{pick(r, name, "*", "*-linux", name[:3]+"*")}}}
			class := with(r.machineFields(!isPool), tree{
				"class": name, "bootstrap": r.template(bootstrapVersion, "KubeadmConfigTemplate", match), "infrastructure": r.template(infrastructureVersion, infrastructure, match),
			})
			add(classes, kind+"s", r.some(with(r.parse(options), tree{"naming": tree{"template": "{{ ." + kind + ".topologyName }}-{{ .random }}"}}), class))
		}
		for i := range count {
			add(topology, kind+"s", r.some(r.parse(overrides), with(r.machineFields(!isPool), tree{"class": pick(r, names...), "name": fmt.Sprint(prefix, i)})))
		}
	}
	return classes, topology
}

// machineFields are those that a class and a topology can both set.
func (r *randomTopology) machineFields(withGatesAndTaints bool) tree {
	n := r.IntN(100)
	optional := r.parse(fmt.Sprintf(`{taints: [{key: example.com/t%d, effect: NoSchedule, propagation: Always}], readinessGates: [{conditionType: Gate%[1]d}]}`, n))
	if !withGatesAndTaints {
		clear(optional)
	}
	optional["deletion"] = r.some(tree{"nodeDrainTimeoutSeconds": n + 60, "nodeVolumeDetachTimeoutSeconds": 0}, tree{pick(r, "nodeDeletionTimeoutSeconds", "nodeDrainTimeoutSeconds"): n})
	return r.some(optional, tree{"metadata": r.metadata()})
}

func (r *randomTopology) metadata() tree {
	value := fmt.Sprint("v", r.IntN(100))
	return r.some(
		tree{"annotations": r.some(tree{"topology.cluster.x-k8s.io/defer-upgrade": ""}, tree{"example.com/note": value})},
		tree{"labels": r.some(tree{"example.com/team": value, "example.com/tier": value}, tree{"example.com/" + value: ""})})
}

// template adds a template, and returns the field that refers to it.
func (r *randomTopology) template(apiVersion, kind string, match tree) tree {
	name := fmt.Sprint("template-", len(r.templates))
	r.templates = append(r.templates, tree{
		"apiVersion": apiVersion, "kind": kind, "metadata": with(r.metadata(), tree{"name": name}),
		"spec": r.some(tree{"beside": true}, tree{"template": r.some(tree{"metadata": r.metadata()}, tree{"spec": tree{"base": name, "list": []string{"first"}}})}),
	})
	r.selectors = append(r.selectors, tree{"apiVersion": apiVersion, "kind": kind, "matchResources": match})
	return tree{"templateRef": tree{"apiVersion": apiVersion, "kind": kind, "name": name}}
}

// some copies about half of the optional fields into an object.
func (r *randomTopology) some(optional, into tree) tree {
	for _, name := range slices.Sorted(maps.Keys(optional)) {
		if r.IntN(2) == 0 {
			into[name] = optional[name]
		}
	}
	return into
}

func (r *randomTopology) parse(text string) (parsed tree) {
	r.g.Expect(yaml.Unmarshal([]byte(text), &parsed)).To(Succeed())
	return parsed
}

func pick[T any](r *randomTopology, choices ...T) T { return choices[r.IntN(len(choices))] }

func with(into, more tree) tree {
	maps.Copy(into, more)
	return into
}

func add(to tree, list string, element tree) { to[list] = append(elements(to, list), element) }

func elements(of tree, list string) []tree {
	found, _ := of[list].([]tree)
	return found
}

func child(of tree, path ...string) tree {
	for _, name := range path {
		of = of[name].(tree)
	}
	return of
}
