# Upgrade production Clusters two at a time, once every staging Cluster has been available at that version for a day.
# For Clusters without a ClusterClass, use reject mode (docs/policies.md): a paused control plane does not repair itself.
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata:
  name: staging-before-production
spec:
  hooks: [BeforeClusterUpgrade]
  clusterSelector:
    matchLabels: {env: production}
  steps:
  - name: staging-first
    check:
      objects: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, allNamespaces: true, selector: {matchLabels: {env: staging}}}
      # For Clusters without a ClusterClass, read the version from their Machines or their control planes.
      expression: >-
        objects.all(c, isTrue(c, 'Available') && isTrue(c, 'TopologyReconciled') && !isTrue(c, 'RollingOut') &&
          semver(c.spec.topology.version, true).compareTo(semver(request.toKubernetesVersion, true)) >= 0)
      messageExpression: "'not every staging Cluster is available at ' + request.toKubernetesVersion"
      for: 24h
  - name: two-at-a-time
    limit: {max: 2}
