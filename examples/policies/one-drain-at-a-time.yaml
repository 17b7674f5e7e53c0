# Drain one Machine of a Cluster at a time, and only at night. A Machine that has failed is replaced at any time.
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata:
  name: one-drain-at-a-time
spec:
  hooks: [BeforeMachineDrain]
  when: request.cause == 'Other'
  steps:
  - name: my-turn
    check:
      objects: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine}
      expression: >-
        !objects.exists(m, m.spec.clusterName == cluster.metadata.name && has(m.metadata.deletionTimestamp) &&
          m.metadata.deletionTimestamp + m.metadata.name < request.machine.metadata.deletionTimestamp + request.machine.metadata.name)
      message: another Machine of this Cluster was deleted first, and is not gone yet
      # Timestamps have whole seconds, so a Machine that is deleted a moment later can still get ahead.
      for: 5s
  - name: night
    window: {start: "23:00", duration: 5h, timeZone: America/New_York}
