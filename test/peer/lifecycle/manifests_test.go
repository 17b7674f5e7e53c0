package lifecycle

const (
	oldVersion    = "v1.33.0"
	newVersion    = "v1.34.0"
	newestVersion = "v1.34.1"
)

// In manifests, NAME stands for the Cluster's name.
const (
	clusterManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: NAME}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MockCluster, name: NAME}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: MockControlPlane, name: NAME}
`
	planeManifest = `
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: MockControlPlane
metadata: {name: NAME}
spec: {version: ` + oldVersion + `}
`
	infraManifest = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: MockCluster
metadata: {name: NAME}
spec: {}
`
	// No Machine ever gets a Node, so a rollout must not wait for one.
	deploymentManifest = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: MockMachineTemplate
metadata: {name: NAME}
spec: {template: {spec: {}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: NAME}
spec:
  clusterName: NAME
  replicas: 1
  selector: {}
  rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}
  template:
    spec:
      clusterName: NAME
      version: ` + oldVersion + `
      bootstrap: {dataSecretName: bootstrap}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MockMachineTemplate, name: NAME}
`
	poolManifest = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: MockMachinePool
metadata: {name: NAME}
spec: {}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: NAME}
spec:
  clusterName: NAME
  replicas: 1
  template:
    spec:
      clusterName: NAME
      version: ` + oldVersion + `
      bootstrap: {dataSecretName: bootstrap}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MockMachinePool, name: NAME}
`
	restoredMachineManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: restored}
spec:
  clusterName: NAME
  providerID: mock://restored
  bootstrap: {dataSecretName: bootstrap}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MockMachine, name: restored}
`
	classManifest = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: MockClusterTemplate
metadata: {name: class}
spec: {template: {spec: {zone: unpatched}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: MockControlPlaneTemplate
metadata: {name: class}
spec: {template: {spec: {zone: unpatched}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: class}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: MockClusterTemplate, name: class}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: MockControlPlaneTemplate, name: class}
  patches:
    - name: zone
      external: {generatePatchesExtension: zone.gates}
`
	classyManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: NAME}
spec:
  topology: {classRef: {name: class}, version: ` + oldVersion + `}
`
)
