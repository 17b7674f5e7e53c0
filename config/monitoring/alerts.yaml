apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: runtime-sdk
spec:
  groups:
  - name: runtime-sdk
    rules:
    - alert: RuntimeSDKManagerDown
      expr: absent(up{job="runtime-sdk"} == 1)
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: No replica of the Runtime SDK manager answers, so its webhooks refuse what they guard.

    - alert: RuntimeExtensionUnreachable
      expr: min by (extension) (capi_runtime_sdk_extension_discovered) == 0
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: Discovery of {{ $labels.extension }} fails. Run kubectl describe extensionconfig {{ $labels.extension }}.

    - alert: RuntimeExtensionFailuresIgnored
      # A series is born at 1, and increase() misses that first skipped gate: the second half catches it.
      expr: |
        sum by (extension, hook) (increase(capi_runtime_sdk_ignored_errors_total[15m])) > 0
        or
        sum by (extension, hook) (capi_runtime_sdk_ignored_errors_total unless capi_runtime_sdk_ignored_errors_total offset 15m) > 0
      labels: {severity: warning}
      annotations:
        summary: "{{ $labels.hook }} went on without an answer from {{ $labels.extension }}, under failurePolicy Ignore."

    - alert: RuntimeExtensionHookUnsupported
      expr: max by (extension) (capi_runtime_sdk_unsupported_handlers) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: "{{ $labels.extension }} has handlers for a hook or version that the manager lacks."

    - alert: RuntimeExtensionHookDeprecated
      expr: max by (extension, hook, version) (capi_runtime_sdk_deprecated_handlers) > 0
      for: 1h
      labels: {severity: info}
      annotations:
        summary: "{{ $labels.extension }} uses {{ $labels.hook }} at {{ $labels.version }}, which is deprecated."

    - alert: ClusterBlockedByHook
      expr: max by (hook) (capi_runtime_sdk_longest_block_seconds) > 3600
      labels: {severity: warning}
      annotations:
        summary: "{{ $labels.hook }} has held a Cluster or a Machine for over an hour. Its condition LifecycleHooksPassed says why."

    - alert: MachineDeletionBlockedByHook
      expr: max by (hook) (capi_runtime_sdk_longest_block_seconds{hook=~"BeforeMachineDrain|BeforeMachineTerminate"}) > 900
      labels: {severity: warning}
      annotations:
        summary: "{{ $labels.hook }} has held a Machine for over 15 minutes, which delays repairs and rollouts. The Machine's condition LifecycleHooksPassed says why."

    - alert: ClusterRepairBlockedByHook
      expr: max(capi_runtime_sdk_repair_blocked_clusters) > 0
      for: 1m
      labels: {severity: critical}
      annotations:
        summary: "A hook holds an upgrade, and the hold prevents the repair of a Machine. The Cluster's condition LifecycleHooksPassed has the reason RepairBlocked, and says how to end the hold."
