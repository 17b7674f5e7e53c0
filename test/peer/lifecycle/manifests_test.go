package lifecycle

import "fmt"

const (
	oldVersion    = "v1.33.0"
	newVersion    = "v1.34.0"
	newestVersion = "v1.34.1"
)

// machineTemplate is one of the DevMachineTemplates that every Cluster has.
type machineTemplate string

const (
	oldTemplate machineTemplate = "NAME-old"
	// A Machine of newTemplate exists for a while before it has a Node.
	newTemplate machineTemplate = "NAME-new"
	// A Machine of brokenTemplate never boots.
	brokenTemplate machineTemplate = "NAME-broken"
)

// In manifests, NAME stands for the Cluster's name, and PLANE_KIND and INFRA_KIND for the kinds that it refers to.
const (
	clusterManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: NAME}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: INFRA_KIND, name: NAME}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: PLANE_KIND, name: NAME}
`
	infraManifest = templatesManifest + `---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevCluster
metadata: {name: NAME, annotations: {example.com/note: the provider panics on a DevCluster without annotations}}
spec: {backend: {inMemory: {}}}
`
	templatesManifest = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata: {name: NAME-old}
spec: {template: {spec: {backend: {inMemory: {vm: {provisioning: {startupDuration: 0s}}}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata: {name: NAME-new}
spec: {template: {spec: {backend: {inMemory: {vm: {provisioning: {startupDuration: 4s}}}}}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata: {name: NAME-broken}
spec: {template: {spec: {backend: {inMemory: {vm: {provisioning: {startupDuration: 24h}}}}}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: NAME}
spec: {template: {spec: {format: cloud-config}}}
`
	// Only a Machine that a test annotates is unhealthy.
	healthCheckManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: NAME-all}
spec:
  clusterName: NAME
  selector: {matchLabels: {cluster.x-k8s.io/cluster-name: NAME}}
  checks: {nodeStartupTimeoutSeconds: 0}
`
	restoredMachineManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: restored}
spec:
  clusterName: NAME
  providerID: in-memory://restored
  bootstrap: {dataSecretName: bootstrap}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachine, name: restored}
`
	classManifest = templatesManifest + `---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevClusterTemplate
metadata: {name: NAME}
spec: {template: {spec: {backend: {inMemory: {}}}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: NAME}
spec: {template: {spec: {kubeadmConfigSpec: {format: cloud-config}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: NAME}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevClusterTemplate, name: NAME}
  controlPlane:
    naming: {template: NAME}
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: NAME}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: NAME-old}
  workers:
    machineDeployments:
      - class: worker
        rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: NAME}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: NAME-old}
`
	classyManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: NAME}
spec:
  topology:
    classRef: {name: NAME}
    version: ` + oldVersion + `
    controlPlane: {replicas: 1}
    workers: {machineDeployments: [{class: worker, name: workers, replicas: 1}]}
`
)

// planeManifest leaves the number of Machines at its default of one.
func planeManifest(version string, template machineTemplate) string {
	return fmt.Sprintf(`
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: NAME}
spec:
  version: %s
  kubeadmConfigSpec: {format: cloud-config}
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachineTemplate, name: %s}
`, version, template)
}

func workersManifest(version string, template machineTemplate) string {
	return namedWorkersManifest("NAME", version, template)
}

// namedWorkersManifest has one worker. A rollout deletes it before it creates the next, so one that starts too early does visible harm.
func namedWorkersManifest(name, version string, template machineTemplate) string {
	return fmt.Sprintf(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: %[1]s}
spec:
  clusterName: NAME
  replicas: 1
  selector: {matchLabels: {group: %[1]s}}
  rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}
  template:
    metadata: {labels: {group: %[1]s}}
    spec:
      clusterName: NAME
      version: %[2]s
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: NAME}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachineTemplate, name: %[3]s}
`, name, version, template)
}

func workersVersionPatch(version string) string {
	return `{"spec":{"template":` + versionPatch(version) + `}}`
}

// planePatch changes a KubeadmControlPlane's version and template in one write.
func (s *site) planePatch(version string, template machineTemplate) string {
	return s.render(fmt.Sprintf(`{"spec":{"version":%q,"machineTemplate":{"spec":{"infrastructureRef":{"name":%q}}}}}`, version, template))
}
