apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: valid}
spec:
  topology:
    classRef: {name: valid}
    version: v1.34.0
    variables: [{name: proxy, value: {port: 1}}]
    workers:
      machineDeployments: [{class: general, name: web, variables: {overrides: [{name: size, value: large}]}}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: valid}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevClusterTemplate, name: valid}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: valid}
  workers:
    machineDeployments:
    - class: general
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: valid}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: valid}
    machinePools:
    - class: general
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: valid}
      infrastructure:
        templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: valid}
  variables:
  - {name: ruled, required: false, schema: {openAPIV3Schema: {type: string, x-kubernetes-validations: [{rule: "true"}]}}}
  - {name: size, required: false, schema: {openAPIV3Schema: {type: string, default: small, enum: [small, large]}}}
  - name: proxy
    required: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          url: {type: string}
          port: {type: integer, x-kubernetes-validations: [{rule: self != 22, message: not for SSH}]}
  patches:
  - name: proxy
    definitions:
    - selector:
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        matchResources: {machineDeploymentClass: {names: [general]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/port, valueFrom: {variable: proxy.port}}
  # More patches.
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevClusterTemplate
metadata: {name: valid}
spec: {template: {spec: {}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: valid}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata: {name: valid}
spec: {template: {}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: valid}
spec: {template: {spec: {}}}
