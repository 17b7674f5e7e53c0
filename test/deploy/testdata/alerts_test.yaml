rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- name: the manager is down only when no replica is up
  interval: 1m
  input_series:
  - {series: 'up{job="runtime-sdk", pod="a"}', values: 0x30}
  - {series: 'up{job="runtime-sdk", pod="b"}', values: 1x10 0x19}
  alert_rule_test:
  - {eval_time: 14m, alertname: RuntimeSDKManagerDown}
  - eval_time: 17m
    alertname: RuntimeSDKManagerDown
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations: {summary: "No replica of the Runtime SDK manager answers, so its webhooks refuse what they guard."}

- name: an outage that one replica sees counts, a blip does not
  interval: 1m
  input_series:
  - {series: 'capi_runtime_sdk_extension_discovered{extension="quota", pod="a"}', values: 1 0x10 1x5}
  - {series: 'capi_runtime_sdk_extension_discovered{extension="quota", pod="b"}', values: 1x17}
  - {series: 'capi_runtime_sdk_extension_discovered{extension="blip", pod="a"}', values: 1x4 0x2 1x9}
  alert_rule_test:
  - eval_time: 7m
    alertname: RuntimeExtensionUnreachable
    exp_alerts:
    - exp_labels: {severity: critical, extension: quota}
      exp_annotations: {summary: Discovery of quota fails. Run kubectl describe extensionconfig quota.}
  - {eval_time: 13m, alertname: RuntimeExtensionUnreachable}

- name: the very first ignored failure fires, and so does a later one
  interval: 1m
  input_series:
  - {series: 'capi_runtime_sdk_ignored_errors_total{extension="quota", hook="BeforeClusterCreate"}', values: _x5 1x39 2x30}
  alert_rule_test:
  - {eval_time: 3m, alertname: RuntimeExtensionFailuresIgnored}
  - eval_time: 6m
    alertname: RuntimeExtensionFailuresIgnored
    exp_alerts: &ignored
    - exp_labels: {severity: warning, extension: quota, hook: BeforeClusterCreate}
      exp_annotations: {summary: "BeforeClusterCreate went on without an answer from quota, under failurePolicy Ignore."}
  - {eval_time: 30m, alertname: RuntimeExtensionFailuresIgnored}
  - {eval_time: 47m, alertname: RuntimeExtensionFailuresIgnored, exp_alerts: *ignored}
  - {eval_time: 70m, alertname: RuntimeExtensionFailuresIgnored}

- name: unsupported and deprecated hooks
  interval: 1m
  input_series:
  - {series: 'capi_runtime_sdk_unsupported_handlers{extension="new"}', values: 2x70}
  - {series: 'capi_runtime_sdk_unsupported_handlers{extension="old"}', values: 0x70}
  - {series: 'capi_runtime_sdk_deprecated_handlers{extension="old", hook="BeforeClusterCreate", version="v1alpha1"}', values: 1x70}
  alert_rule_test:
  - eval_time: 20m
    alertname: RuntimeExtensionHookUnsupported
    exp_alerts:
    - exp_labels: {severity: warning, extension: new}
      exp_annotations: {summary: new has handlers for a hook or version that the manager lacks.}
  - {eval_time: 20m, alertname: RuntimeExtensionHookDeprecated}
  - eval_time: 65m
    alertname: RuntimeExtensionHookDeprecated
    exp_alerts:
    - exp_labels: {severity: info, extension: old, hook: BeforeClusterCreate, version: v1alpha1}
      exp_annotations: {summary: "old uses BeforeClusterCreate at v1alpha1, which is deprecated."}

- name: a block fires after an hour
  interval: 1m
  input_series:
  - {series: 'capi_runtime_sdk_longest_block_seconds{hook="BeforeClusterDelete"}', values: 0+60x70 0x5}
  alert_rule_test:
  - {eval_time: 59m, alertname: ClusterBlockedByHook}
  - eval_time: 62m
    alertname: ClusterBlockedByHook
    exp_alerts:
    - exp_labels: {severity: warning, hook: BeforeClusterDelete}
      exp_annotations: {summary: BeforeClusterDelete has held a Cluster or a Machine for over an hour. Its condition LifecycleHooksPassed says why.}
  - {eval_time: 73m, alertname: ClusterBlockedByHook}

- name: a blocked drain fires after 15 minutes, and a blocked creation does not
  interval: 1m
  input_series:
  - {series: 'capi_runtime_sdk_longest_block_seconds{hook="BeforeMachineDrain"}', values: 0+60x20}
  - {series: 'capi_runtime_sdk_longest_block_seconds{hook="BeforeMachineCreate"}', values: 0+60x20}
  alert_rule_test:
  - {eval_time: 14m, alertname: MachineDeletionBlockedByHook}
  - eval_time: 17m
    alertname: MachineDeletionBlockedByHook
    exp_alerts:
    - exp_labels: {severity: warning, hook: BeforeMachineDrain}
      exp_annotations:
        summary: BeforeMachineDrain has held a Machine for over 15 minutes, which delays repairs and rollouts. The Machine's condition LifecycleHooksPassed says why.

- name: a blocked repair fires after a minute
  interval: 1m
  input_series:
  - {series: capi_runtime_sdk_repair_blocked_clusters, values: 0 0 1 1 1 0}
  alert_rule_test:
  - {eval_time: 2m, alertname: ClusterRepairBlockedByHook}
  - eval_time: 4m
    alertname: ClusterRepairBlockedByHook
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: "A hook holds an upgrade, and the hold prevents the repair of a Machine. The Cluster's condition LifecycleHooksPassed has the reason RepairBlocked, and says how to end the hold."
  - {eval_time: 5m, alertname: ClusterRepairBlockedByHook}
