# What the manager needs in Follow mode. It cannot write ExtensionConfigs or read Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
  - apiGroups: [runtime.cluster.x-k8s.io]
    resources: [extensionconfigs]
    verbs: [get, list, watch]
  # A label on the CRD picks the mode.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [extensionconfigs.runtime.cluster.x-k8s.io]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters/status, machines/status]
    verbs: [patch]
  # To hold workers and Machines, to tell when they are upgraded,
  # and to discard those of a Cluster that is deleted while held at create.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinepools, machinesets, machines]
    verbs: [get, list, watch, patch, delete]
  # To release the upgrade hold, whatever the provider. Those for AKS and GKE have their control planes in the second group.
  - apiGroups: [controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [get, list, watch, patch]
  # To discard the infrastructure of a Machine that is deleted while held at create.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [delete]
  # Lets its writes past its own webhooks.
  - apiGroups: [sdk.runtime.cluster.x-k8s.io]
    resources: [lifecyclehooks]
    verbs: [manage]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
  # To check who may skip a hook, move a Cluster or read metrics.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
