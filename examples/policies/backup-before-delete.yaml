# Back up a cluster before it is torn down. Velero must be installed in it.
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata:
  name: backup-before-delete
spec:
  hooks: [BeforeClusterDelete]
  # A Cluster that never came up has nothing to back up, and no kubeconfig.
  when: has(cluster.spec.controlPlaneEndpoint)
  steps:
  - name: backup
    job:
      namespace: hooks
      kubeconfig: true
      template:
        spec:
          template:
            spec:
              containers:
              - name: velero
                image: velero/velero:v1.17.0
                # These two values are a hash and a number, so they are safe to paste in.
                command: [/velero, backup, create, "final-$(HOOK_OPERATION_ID)-$(HOOK_ATTEMPT)", "--labels=before-delete=$(HOOK_OPERATION_ID)", --wait]
  # Velero's command succeeds even if the backup does not. Clusters that share a bucket also see each other's Backups.
  - name: completed
    check:
      objects:
        {in: Workload, apiVersion: velero.io/v1, kind: Backup, namespace: velero, selector: {matchExpressions: [{key: before-delete, operator: Exists}]}}
      expression: objects.exists(b, b.metadata.labels['before-delete'] == request.operationID && b.?status.?phase.orValue('') == 'Completed')
      message: the final backup is not Completed; see velero backup get
