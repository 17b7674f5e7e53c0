# A patch that removes the word "marker" from a template, or adds it, shows whether upstream keeps that change.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: one, namespace: default}
spec:
  topology:
    classRef: {name: class}
    version: v1.34.0
    controlPlane: {}
    workers:
      machineDeployments: [{name: a, class: deployment}]
      machinePools: [{name: b, class: pool}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: class, namespace: default}
spec:
  infrastructure:
    templateRef: &template {apiVersion: example.com/v1, kind: ThingTemplate, name: thing}
  controlPlane:
    templateRef: *template
    machineInfrastructure: {templateRef: *template}
  workers:
    machineDeployments: [{class: deployment, bootstrap: {templateRef: *template}, infrastructure: {templateRef: *template}}]
    machinePools: [{class: pool, bootstrap: {templateRef: *template}, infrastructure: {templateRef: *template}}]
---
apiVersion: example.com/v1
kind: ThingTemplate
metadata: {name: thing, namespace: default}
spec:
  template:
    spec: {existing: marker}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com, labels: {cluster.x-k8s.io/v1beta2: v1}}
spec: {group: example.com, names: {kind: Thing}}
