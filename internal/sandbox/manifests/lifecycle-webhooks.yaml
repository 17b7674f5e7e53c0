# The lifecycle webhooks fail closed, so each is as narrow as it can be, and only in namespaces that opted in.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: lifecycle-holds
webhooks:
  - name: cluster.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    reinvocationPolicy: IfNeeded
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /lifecycle/cluster
    namespaceSelector:
      matchLabels:
        sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
    rules:
      - operations: [CREATE, UPDATE]
        apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        resources: [clusters]
    matchConditions:
      # The manager and `runtime-sdk release` name themselves and hold a permission. Neither then needs a running webhook.
      - name: not-our-own-write
        expression: >-
          !(has(request.options) && has(request.options.fieldManager) && request.options.fieldManager == 'runtime-sdk-lifecycle' &&
          authorizer.group('sdk.runtime.cluster.x-k8s.io').resource('lifecyclehooks').namespace(request.namespace).check('manage').allowed())
  # This and the next call hooks if they cannot pause the object. Then they record an Event and a condition, and need their 30 s.
  - name: control-plane.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 30
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /lifecycle/control-plane
    namespaceSelector:
      matchLabels:
        sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
    rules:
      - operations: [CREATE, UPDATE]
        apiGroups: [controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        resources: ["*"]
        scope: Namespaced
    matchConditions:
      - name: not-our-own-write
        expression: >-
          !(has(request.options) && has(request.options.fieldManager) && request.options.fieldManager == 'runtime-sdk-lifecycle' &&
          authorizer.group('sdk.runtime.cluster.x-k8s.io').resource('lifecyclehooks').namespace(request.namespace).check('manage').allowed())
      - name: is-a-control-plane
        expression: "request.kind.group == 'controlplane.cluster.x-k8s.io' || request.kind.kind.endsWith('ControlPlane')"
      # This does not test the cluster-name label, because a write that drops it would get the next one past the hold.
      - name: new-version-or-our-keys
        expression: >-
          request.operation == 'CREATE' ? 'sdk.runtime.cluster.x-k8s.io/lifecycle-state' in object.metadata.?annotations.orValue({}) :
          object.?spec.?version.orValue('') != oldObject.?spec.?version.orValue('') ||
          (object.metadata.?annotations != oldObject.metadata.?annotations || object.metadata.?labels != oldObject.metadata.?labels) &&
          [object, oldObject].exists(o, o.metadata.?annotations.orValue({}).exists(key,
          key in ['sdk.runtime.cluster.x-k8s.io/lifecycle-state', 'sdk.runtime.cluster.x-k8s.io/skipped-hooks', 'clusterctl.cluster.x-k8s.io/delete-for-move'] ||
          o.metadata.annotations[key] == 'sdk.runtime.cluster.x-k8s.io/upgrade-hold'))
  - name: workers.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    timeoutSeconds: 30
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /lifecycle/workers
    namespaceSelector:
      matchLabels:
        sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
    rules:
      - operations: [CREATE, UPDATE]
        apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        resources: [machinedeployments, machinepools]
    matchConditions:
      - name: not-our-own-write
        expression: >-
          !(has(request.options) && has(request.options.fieldManager) && request.options.fieldManager == 'runtime-sdk-lifecycle' &&
          authorizer.group('sdk.runtime.cluster.x-k8s.io').resource('lifecyclehooks').namespace(request.namespace).check('manage').allowed())
      - name: new-version-or-our-keys
        expression: >-
          request.operation == 'CREATE' ? 'sdk.runtime.cluster.x-k8s.io/lifecycle-state' in object.metadata.?annotations.orValue({}) :
          object.?spec.?template.?spec.?version.orValue('') != oldObject.?spec.?template.?spec.?version.orValue('') ||
          (object.metadata.?annotations != oldObject.metadata.?annotations || object.metadata.?labels != oldObject.metadata.?labels) &&
          [object, oldObject].exists(o, o.metadata.?annotations.orValue({}).exists(key,
          key in ['sdk.runtime.cluster.x-k8s.io/lifecycle-state', 'sdk.runtime.cluster.x-k8s.io/skipped-hooks', 'clusterctl.cluster.x-k8s.io/delete-for-move'] ||
          o.metadata.annotations[key] == 'sdk.runtime.cluster.x-k8s.io/upgrade-hold'))
  - name: machine.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    reinvocationPolicy: IfNeeded
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /lifecycle/machine
    namespaceSelector:
      matchLabels:
        sdk.runtime.cluster.x-k8s.io/machine-hooks: enabled
    rules:
      - operations: [CREATE, UPDATE]
        apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        resources: [machines]
        scope: Namespaced
    matchConditions:
      - name: not-our-own-write
        expression: >-
          !(has(request.options) && has(request.options.fieldManager) && request.options.fieldManager == 'runtime-sdk-lifecycle' &&
          authorizer.group('sdk.runtime.cluster.x-k8s.io').resource('lifecyclehooks').namespace(request.namespace).check('manage').allowed())
      - name: new-or-our-keys
        expression: >-
          request.operation == 'CREATE' ||
          (['sdk.runtime.cluster.x-k8s.io/before-machine-create', 'sdk.runtime.cluster.x-k8s.io/skip-hook', 'sdk.runtime.cluster.x-k8s.io/skipped-by',
          'pre-drain.delete.hook.machine.cluster.x-k8s.io/runtime-sdk', 'pre-terminate.delete.hook.machine.cluster.x-k8s.io/runtime-sdk'] +
          ('sdk.runtime.cluster.x-k8s.io/before-machine-create' in oldObject.metadata.?annotations.orValue({}) ? ['cluster.x-k8s.io/paused'] : [])
          ).exists(key, object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: lifecycle-delete-guard
webhooks:
  - name: delete-provider-objects.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /lifecycle/delete
    namespaceSelector:
      matchLabels:
        sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
    rules:
      - operations: [DELETE]
        apiGroups: [controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        resources: ["*"]
        scope: Namespaced
    matchConditions:
      - name: not-a-template
        expression: "!request.kind.kind.endsWith('Template')"
      # Upstream deletes these when it cannot create their Machine, as it cannot while the manager is down.
      - name: not-an-unused-machine
        expression: >-
          !request.kind.kind.endsWith('Machine') || oldObject.?spec.?providerID.orValue('') != '' ||
          oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'Machine')
  - name: delete-workers.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /lifecycle/delete
    namespaceSelector:
      matchLabels:
        sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
    rules:
      - operations: [DELETE]
        apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        resources: [machinedeployments, machinesets, machinepools, machines]
    objectSelector:
      matchExpressions:
        - key: cluster.x-k8s.io/cluster-name
          operator: Exists
  - name: delete-kubeconfig.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /lifecycle/delete
    namespaceSelector:
      matchLabels:
        sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
    rules:
      - operations: [DELETE]
        apiGroups: [""]
        apiVersions: [v1]
        resources: [secrets]
    objectSelector:
      matchExpressions:
        - key: cluster.x-k8s.io/cluster-name
          operator: Exists
    matchConditions:
      - name: kubeconfig
        expression: "oldObject.metadata.name.endsWith('-kubeconfig')"
  # Denies a version change that another mutating webhook made after ours had let the write pass unseen.
  - name: verify-holds.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /lifecycle/verify
    namespaceSelector:
      matchLabels:
        sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
    rules:
      - operations: [UPDATE]
        apiGroups: [controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        resources: ["*"]
        scope: Namespaced
      - operations: [UPDATE]
        apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        resources: [machinedeployments, machinepools]
    matchConditions:
      - name: not-our-own-write
        expression: >-
          !(has(request.options) && has(request.options.fieldManager) && request.options.fieldManager == 'runtime-sdk-lifecycle' &&
          authorizer.group('sdk.runtime.cluster.x-k8s.io').resource('lifecyclehooks').namespace(request.namespace).check('manage').allowed())
      - name: is-a-control-plane-or-workers
        expression: "request.kind.group in ['controlplane.cluster.x-k8s.io', 'cluster.x-k8s.io'] || request.kind.kind.endsWith('ControlPlane')"
      - name: new-version-or-our-keys
        expression: >-
          object.?spec.?version.orValue('') != oldObject.?spec.?version.orValue('') ||
          object.?spec.?template.?spec.?version.orValue('') != oldObject.?spec.?template.?spec.?version.orValue('') ||
          (object.metadata.?annotations != oldObject.metadata.?annotations || object.metadata.?labels != oldObject.metadata.?labels) &&
          [object, oldObject].exists(o, o.metadata.?annotations.orValue({}).exists(key,
          key in ['sdk.runtime.cluster.x-k8s.io/lifecycle-state', 'sdk.runtime.cluster.x-k8s.io/skipped-hooks', 'clusterctl.cluster.x-k8s.io/delete-for-move'] ||
          o.metadata.annotations[key] == 'sdk.runtime.cluster.x-k8s.io/upgrade-hold'))
  # Adds the annotations of the deletion hooks to a Machine that does not have them yet, and has workers go first.
  - name: delete-machine.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /lifecycle/machine-delete
    namespaceSelector:
      matchLabels:
        sdk.runtime.cluster.x-k8s.io/machine-hooks: enabled
    rules:
      - operations: [DELETE]
        apiGroups: [cluster.x-k8s.io]
        apiVersions: [v1beta2]
        resources: [machines]
        scope: Namespaced
    matchConditions:
      - name: may-lack-a-hold-or-be-too-early
        expression: >-
          !has(oldObject.metadata.deletionTimestamp) &&
          !('sdk.runtime.cluster.x-k8s.io/before-machine-create' in oldObject.metadata.?annotations.orValue({})) &&
          ('cluster.x-k8s.io/control-plane' in oldObject.metadata.?labels.orValue({}) ||
          !['pre-drain.delete.hook.machine.cluster.x-k8s.io/runtime-sdk', 'pre-terminate.delete.hook.machine.cluster.x-k8s.io/runtime-sdk'].all(key,
          key in oldObject.metadata.?annotations.orValue({})))
  - name: delete-machine-infrastructure.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /lifecycle/machine-infrastructure
    namespaceSelector:
      matchLabels:
        sdk.runtime.cluster.x-k8s.io/machine-hooks: enabled
    rules:
      - operations: [DELETE]
        apiGroups: [controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
        apiVersions: ["*"]
        resources: ["*"]
        scope: Namespaced
    matchConditions:
      - name: not-a-template
        expression: "!request.kind.kind.endsWith('Template')"
      # Upstream deletes these when it cannot create their Machine, as it cannot while the manager is down.
      - name: not-an-unused-machine
        expression: >-
          !request.kind.kind.endsWith('Machine') || oldObject.?spec.?providerID.orValue('') != '' ||
          oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'Machine')
