# The lifecycle webhooks fail closed, so each is as narrow as it can be, and only in namespaces that opted in.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: lifecycle-holds
webhooks:
  - name: cluster.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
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
  - name: control-plane.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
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
      - operations: [UPDATE]
        apiGroups: [controlplane.cluster.x-k8s.io]
        apiVersions: ["*"]
        resources: ["*"]
    matchConditions:
      # The manager and `runtime-sdk release` name themselves and hold a permission. Neither then needs a running webhook.
      - name: not-our-own-write
        expression: >-
          !(has(request.options) && has(request.options.fieldManager) && request.options.fieldManager == 'runtime-sdk-lifecycle' &&
          authorizer.group('sdk.runtime.cluster.x-k8s.io').resource('lifecyclehooks').namespace(request.namespace).check('manage').allowed())
      # Not narrowed by the cluster-name label: a write that drops it would get the next one past the hold.
      - name: new-version-or-our-keys
        expression: >-
          object.?spec.?version.orValue('') != oldObject.?spec.?version.orValue('') ||
          [object, oldObject].exists(o, o.metadata.?annotations.orValue({}).exists(key,
          key in ['sdk.runtime.cluster.x-k8s.io/lifecycle-state', 'clusterctl.cluster.x-k8s.io/delete-for-move'] ||
          o.metadata.annotations[key] == 'sdk.runtime.cluster.x-k8s.io/upgrade-hold'))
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
