package lifecycle

func mockPlaneManifest(version string) string {
	return `
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: MockControlPlane
metadata: {name: NAME}
spec: {version: ` + version + `}
`
}

func poolManifest(version string) string {
	return `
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
      version: ` + version + `
      bootstrap: {dataSecretName: bootstrap}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MockMachinePool, name: NAME}
`
}

const (
	mockInfraManifest = `
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: MockCluster
metadata: {name: NAME}
spec: {}
`
	mockClassManifest = `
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
	mockClassyManifest = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: NAME}
spec:
  topology: {classRef: {name: class}, version: ` + oldVersion + `}
`
)
