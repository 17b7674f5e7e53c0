image:
  repository: ghcr.io/capi-runtime/runtime-sdk
  # The default is the chart's appVersion.
  tag: ""
imagePullSecrets: []

# Set this only in a cluster without upstream Cluster API. It adds the ExtensionConfig CRD, and the manager runs in Own mode.
standalone: false

# A key that is not set keeps the value of the release's manifest.
manager: {}
  # replicas: 3
  # extraArgs: [--watch-filter=team-a]
  # resources: {limits: {memory: 2Gi}}
  # extraVolumes: []
  # extraVolumeMounts: []
  # podAnnotations: {}
  # nodeSelector: {}
  # tolerations: []
  # affinity: {}
  # priorityClassName: ""

# The extension that serves HookPolicies. It also takes every key that manager takes.
policies:
  enabled: false
  # The chart creates and deletes this namespace, unless it is the release's.
  namespace: runtime-sdk-policy-system
  # Allows checks with `in: Workload` and Jobs with `kubeconfig: true` in every namespace. The extension can then read any Secret by name.
  kubeconfigs: false

# A ServiceMonitor and alerts for the Prometheus Operator, and a Grafana dashboard.
monitoring:
  enabled: false
  # The labels by which your Prometheus selects them.
  labels: {}
