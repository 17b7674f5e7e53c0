apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: managed}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.example.com/v1beta2, kind: CloudClusterTemplate, name: cloud}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: plane}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.example.com/v1beta2, kind: CloudMachineTemplate, name: server}
  workers:
    machineDeployments:
    - class: general
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: worker}
      infrastructure:
        templateRef: {apiVersion: infrastructure.example.com/v1beta2, kind: CloudMachineTemplate, name: server}
    machinePools:
    - class: general
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: worker}
      infrastructure:
        templateRef: {apiVersion: infrastructure.example.com/v1beta2, kind: CloudMachinePoolTemplate, name: pool}
  variables:
  - name: size
    schema:
      openAPIV3Schema: {type: string, default: small, enum: [small, medium, large]}
  - name: region
    required: true
    schema:
      openAPIV3Schema:
        type: string
        x-kubernetes-validations: [{rule: self == oldSelf, message: cannot change}]
  patches:
  - name: size
    definitions:
    - selector:
        apiVersion: infrastructure.example.com/v1beta2
        kind: CloudMachineTemplate
        matchResources: {machineDeploymentClass: {names: ["gen*"]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/size, valueFrom: {variable: size}}
      - {op: add, path: /spec/template/spec/image, valueFrom: {template: "{{ .region }}/{{ .builtin.machineDeployment.version }}"}}
  # More patches.
---
apiVersion: infrastructure.example.com/v1beta2
kind: CloudClusterTemplate
metadata: {name: cloud}
spec: {template: {spec: {network: default}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: plane}
spec: {template: {spec: {kubeadmConfigSpec: {preKubeadmCommands: [date]}}}}
---
apiVersion: infrastructure.example.com/v1beta2
kind: CloudMachineTemplate
metadata: {name: server}
spec: {template: {spec: {disk: 20}}}
---
apiVersion: infrastructure.example.com/v1beta2
kind: CloudMachinePoolTemplate
metadata: {name: pool}
spec: {template: {spec: {spot: false}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: worker}
spec: {template: {spec: {}}}
