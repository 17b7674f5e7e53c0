components:
  schemas:
    hooks.DiscoveryRequest:
      description: DiscoveryRequest asks an extension which handlers it has.
      properties:
        apiVersion:
          type: string
        hooks:
          description: hooks lists every hook version that the caller knows. Upstream
            Cluster API sends no list, and rejects the whole extension if a handler
            uses a hook that it does not know.
          items:
            $ref: '#/components/schemas/hooks.HookReference'
          type: array
          x-kubernetes-list-type: atomic
        kind:
          type: string
      type: object
    hooks.DiscoveryResponse:
      description: DiscoveryResponse lists the handlers of an extension.
      properties:
        apiVersion:
          type: string
        handlers:
          description: handlers has at most 512 entries.
          items:
            $ref: '#/components/schemas/hooks.Handler'
          type: array
          x-kubernetes-list-map-keys:
          - name
          x-kubernetes-list-type: map
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    hooks.Handler:
      description: Handler describes one handler of an extension.
      properties:
        failurePolicy:
          description: |-
            failurePolicy suggests what happens when the handler cannot be reached or its response is invalid. It defaults to Fail.

            Possible enum values:
             - `"Fail"` fails the call. It is the default.
             - `"Ignore"` skips the handler.
          enum:
          - Fail
          - Ignore
          type: string
        name:
          description: name is a DNS-1123 label, unique in the extension. It is the
            last segment of the handler's path.
          type: string
        requestHook:
          allOf:
          - $ref: '#/components/schemas/hooks.HookReference'
          description: requestHook is the hook that the handler implements.
        timeoutSeconds:
          description: timeoutSeconds suggests how long to wait for a response. The
            maximum is 30; absent or 0 means 10.
          format: int32
          type: integer
      required:
      - name
      - requestHook
      type: object
    hooks.HookReference:
      description: HookReference names one version of a hook.
      properties:
        apiVersion:
          description: apiVersion is the hook's group and version, such as hooks.runtime.cluster.x-k8s.io/v1alpha1.
          type: string
        hook:
          description: hook is the name of the hook. It is not case-sensitive.
          type: string
      required:
      - apiVersion
      - hook
      type: object
    intstr.IntOrString:
      format: int-or-string
      oneOf:
      - type: integer
      - type: string
    runtime.RawExtension:
      additionalProperties: true
      type: object
    v1.Condition:
      properties:
        lastTransitionTime:
          $ref: '#/components/schemas/v1.Time'
        message:
          type: string
        observedGeneration:
          format: int64
          type: integer
        reason:
          type: string
        status:
          type: string
        type:
          type: string
      required:
      - type
      - status
      - lastTransitionTime
      - reason
      - message
      type: object
    v1.FieldsV1:
      additionalProperties: true
      type: object
    v1.JSON:
      nullable: true
    v1.LabelSelector:
      properties:
        matchExpressions:
          items:
            $ref: '#/components/schemas/v1.LabelSelectorRequirement'
          type: array
          x-kubernetes-list-type: atomic
        matchLabels:
          additionalProperties:
            type: string
          type: object
      type: object
      x-kubernetes-map-type: atomic
    v1.LabelSelectorRequirement:
      properties:
        key:
          type: string
        operator:
          type: string
        values:
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - key
      - operator
      type: object
    v1.ManagedFieldsEntry:
      properties:
        apiVersion:
          type: string
        fieldsType:
          type: string
        fieldsV1:
          $ref: '#/components/schemas/v1.FieldsV1'
        manager:
          type: string
        operation:
          type: string
        subresource:
          type: string
        time:
          $ref: '#/components/schemas/v1.Time'
      type: object
    v1.NodeSwapStatus:
      properties:
        capacity:
          format: int64
          type: integer
      type: object
    v1.NodeSystemInfo:
      properties:
        architecture:
          type: string
        bootID:
          type: string
        containerRuntimeVersion:
          type: string
        kernelVersion:
          type: string
        kubeProxyVersion:
          type: string
        kubeletVersion:
          type: string
        machineID:
          type: string
        operatingSystem:
          type: string
        osImage:
          type: string
        swap:
          $ref: '#/components/schemas/v1.NodeSwapStatus'
        systemUUID:
          type: string
      required:
      - machineID
      - systemUUID
      - bootID
      - kernelVersion
      - osImage
      - containerRuntimeVersion
      - kubeletVersion
      - kubeProxyVersion
      - operatingSystem
      - architecture
      type: object
    v1.ObjectMeta:
      properties:
        annotations:
          additionalProperties:
            type: string
          type: object
        creationTimestamp:
          $ref: '#/components/schemas/v1.Time'
        deletionGracePeriodSeconds:
          format: int64
          type: integer
        deletionTimestamp:
          $ref: '#/components/schemas/v1.Time'
        finalizers:
          items:
            type: string
          type: array
          x-kubernetes-list-type: set
          x-kubernetes-patch-strategy: merge
        generateName:
          type: string
        generation:
          format: int64
          type: integer
        labels:
          additionalProperties:
            type: string
          type: object
        managedFields:
          items:
            $ref: '#/components/schemas/v1.ManagedFieldsEntry'
          type: array
          x-kubernetes-list-type: atomic
        name:
          type: string
        namespace:
          type: string
        ownerReferences:
          items:
            $ref: '#/components/schemas/v1.OwnerReference'
          type: array
          x-kubernetes-list-map-keys:
          - uid
          x-kubernetes-list-type: map
          x-kubernetes-patch-merge-key: uid
          x-kubernetes-patch-strategy: merge
        resourceVersion:
          type: string
        selfLink:
          type: string
        uid:
          type: string
      type: object
    v1.OwnerReference:
      properties:
        apiVersion:
          type: string
        blockOwnerDeletion:
          type: boolean
        controller:
          type: boolean
        kind:
          type: string
        name:
          type: string
        uid:
          type: string
      required:
      - apiVersion
      - kind
      - name
      - uid
      type: object
      x-kubernetes-map-type: atomic
    v1.Time:
      format: date-time
      type: string
    v1alpha1.AfterClusterDeleteRequest:
      description: AfterClusterDeleteRequest is the request of the AfterClusterDelete
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        kind:
          type: string
        operationID:
          description: operationID identifies this hook for one Cluster. It stays
            the same when the hook is called again.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - operationID
      - cluster
      type: object
    v1alpha1.AfterClusterDeleteResponse:
      description: AfterClusterDeleteResponse is the response of the AfterClusterDelete
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha1.AfterClusterUpgradeRequest:
      description: AfterClusterUpgradeRequest is the request of the AfterClusterUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        kind:
          type: string
        kubernetesVersion:
          description: kubernetesVersion is the version that was reached.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - cluster
      - kubernetesVersion
      type: object
    v1alpha1.AfterClusterUpgradeResponse:
      description: AfterClusterUpgradeResponse is the response of the AfterClusterUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.AfterControlPlaneInitializedRequest:
      description: AfterControlPlaneInitializedRequest is the request of the AfterControlPlaneInitialized
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - cluster
      type: object
    v1alpha1.AfterControlPlaneInitializedResponse:
      description: AfterControlPlaneInitializedResponse is the response of the AfterControlPlaneInitialized
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.AfterControlPlaneUpgradeRequest:
      description: AfterControlPlaneUpgradeRequest is the request of the AfterControlPlaneUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        kind:
          type: string
        kubernetesVersion:
          description: kubernetesVersion is the version that was reached.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - cluster
      - kubernetesVersion
      type: object
    v1alpha1.AfterControlPlaneUpgradeResponse:
      description: AfterControlPlaneUpgradeResponse is the response of the AfterControlPlaneUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.AfterWorkersUpgradeRequest:
      description: AfterWorkersUpgradeRequest is the request of the AfterWorkersUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        kind:
          type: string
        kubernetesVersion:
          description: kubernetesVersion is the version that was reached.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - cluster
      - kubernetesVersion
      type: object
    v1alpha1.AfterWorkersUpgradeResponse:
      description: AfterWorkersUpgradeResponse is the response of the AfterWorkersUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.BeforeClusterCreateRequest:
      description: BeforeClusterCreateRequest is the request of the BeforeClusterCreate
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - cluster
      type: object
    v1alpha1.BeforeClusterCreateResponse:
      description: BeforeClusterCreateResponse is the response of the BeforeClusterCreate
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.BeforeClusterDeleteRequest:
      description: BeforeClusterDeleteRequest is the request of the BeforeClusterDelete
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - cluster
      type: object
    v1alpha1.BeforeClusterDeleteResponse:
      description: BeforeClusterDeleteResponse is the response of the BeforeClusterDelete
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.BeforeClusterUpgradeRequest:
      description: BeforeClusterUpgradeRequest is the request of the BeforeClusterUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        fromKubernetesVersion:
          description: fromKubernetesVersion is the version before the upgrade.
          type: string
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        toKubernetesVersion:
          description: toKubernetesVersion is the version after the upgrade.
          type: string
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - cluster
      - fromKubernetesVersion
      - toKubernetesVersion
      type: object
    v1alpha1.BeforeClusterUpgradeResponse:
      description: BeforeClusterUpgradeResponse is the response of the BeforeClusterUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.BeforeControlPlaneUpgradeRequest:
      description: BeforeControlPlaneUpgradeRequest is the request of the BeforeControlPlaneUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        fromKubernetesVersion:
          description: fromKubernetesVersion is the version before the upgrade.
          type: string
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        toKubernetesVersion:
          description: toKubernetesVersion is the version after the upgrade.
          type: string
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - cluster
      - fromKubernetesVersion
      - toKubernetesVersion
      type: object
    v1alpha1.BeforeControlPlaneUpgradeResponse:
      description: BeforeControlPlaneUpgradeResponse is the response of the BeforeControlPlaneUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.BeforeMachineCreateRequest:
      description: BeforeMachineCreateRequest is the request of the BeforeMachineCreate
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the Machine belongs to, without
            its status.
        kind:
          type: string
        machine:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Machine'
          description: machine is the Machine that the hook is called for. It has
            its status, which names its Node if there is one.
        operationID:
          description: operationID identifies this hook for one Machine. It stays
            the same when the hook is called again.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - operationID
      - cluster
      - machine
      type: object
    v1alpha1.BeforeMachineCreateResponse:
      description: BeforeMachineCreateResponse is the response of the BeforeMachineCreate
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha1.BeforeMachineDrainRequest:
      description: BeforeMachineDrainRequest is the request of the BeforeMachineDrain
        hook.
      properties:
        apiVersion:
          type: string
        cause:
          description: |-
            cause says why the Machine is being deleted.

            Possible enum values:
             - `"ClusterDeletion"` means that the Machine's Cluster or namespace is being deleted.
             - `"Other"` is any other cause, such as a rollout, scaling down, or a user who deleted the Machine.
             - `"Remediation"` means that the Machine failed a health check and is being replaced.
          enum:
          - ClusterDeletion
          - Other
          - Remediation
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the Machine belongs to, without
            its status.
        kind:
          type: string
        machine:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Machine'
          description: machine is the Machine that the hook is called for. It has
            its status, which names its Node if there is one.
        operationID:
          description: operationID identifies this hook for one Machine. It stays
            the same when the hook is called again.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - operationID
      - cluster
      - machine
      - cause
      type: object
    v1alpha1.BeforeMachineDrainResponse:
      description: BeforeMachineDrainResponse is the response of the BeforeMachineDrain
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha1.BeforeMachineTerminateRequest:
      description: BeforeMachineTerminateRequest is the request of the BeforeMachineTerminate
        hook.
      properties:
        apiVersion:
          type: string
        cause:
          description: |-
            cause says why the Machine is being deleted.

            Possible enum values:
             - `"ClusterDeletion"` means that the Machine's Cluster or namespace is being deleted.
             - `"Other"` is any other cause, such as a rollout, scaling down, or a user who deleted the Machine.
             - `"Remediation"` means that the Machine failed a health check and is being replaced.
          enum:
          - ClusterDeletion
          - Other
          - Remediation
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the Machine belongs to, without
            its status.
        kind:
          type: string
        machine:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Machine'
          description: machine is the Machine that the hook is called for. It has
            its status, which names its Node if there is one.
        operationID:
          description: operationID identifies this hook for one Machine. It stays
            the same when the hook is called again.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - operationID
      - cluster
      - machine
      - cause
      type: object
    v1alpha1.BeforeMachineTerminateResponse:
      description: BeforeMachineTerminateResponse is the response of the BeforeMachineTerminate
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha1.BeforeWorkersUpgradeRequest:
      description: BeforeWorkersUpgradeRequest is the request of the BeforeWorkersUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        fromKubernetesVersion:
          description: fromKubernetesVersion is the version before the upgrade.
          type: string
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        toKubernetesVersion:
          description: toKubernetesVersion is the version after the upgrade.
          type: string
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - cluster
      - fromKubernetesVersion
      - toKubernetesVersion
      type: object
    v1alpha1.BeforeWorkersUpgradeResponse:
      description: BeforeWorkersUpgradeResponse is the response of the BeforeWorkersUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.Builtins:
      description: Builtins is the value of the variable named builtin. A request's
        has cluster. An item's has controlPlane, machineDeployment or machinePool,
        and is merged with the request's.
      properties:
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.ClusterBuiltins'
          description: cluster describes the Cluster.
        controlPlane:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.ControlPlaneBuiltins'
          description: controlPlane is set for the control plane's template and for
            that of its machines.
        machineDeployment:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.WorkerBuiltins'
          description: machineDeployment is set for the templates of a MachineDeployment.
        machinePool:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.WorkerBuiltins'
          description: machinePool is set for the templates of a MachinePool.
      type: object
    v1alpha1.CanUpdateMachineRequest:
      description: CanUpdateMachineRequest is the request of the CanUpdateMachine
        hook.
      properties:
        apiVersion:
          type: string
        current:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.MachineObjects'
          description: current is the current state.
        desired:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.MachineObjects'
          description: desired is the desired state.
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - current
      - desired
      type: object
    v1alpha1.CanUpdateMachineResponse:
      description: CanUpdateMachineResponse is the response of the CanUpdateMachine
        hook.
      properties:
        apiVersion:
          type: string
        bootstrapConfigPatch:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.Patch'
          description: bootstrapConfigPatch holds the changes to the current bootstrapConfig
            that the extension can make.
        infrastructureMachinePatch:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.Patch'
          description: infrastructureMachinePatch holds the changes to the current
            infrastructureMachine that the extension can make.
        kind:
          type: string
        machinePatch:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.Patch'
          description: machinePatch holds the changes to the current machine that
            the extension can make.
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.CanUpdateMachineSetRequest:
      description: CanUpdateMachineSetRequest is the request of the CanUpdateMachineSet
        hook.
      properties:
        apiVersion:
          type: string
        current:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.MachineSetObjects'
          description: current is the current state.
        desired:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.MachineSetObjects'
          description: desired is the desired state.
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - current
      - desired
      type: object
    v1alpha1.CanUpdateMachineSetResponse:
      description: CanUpdateMachineSetResponse is the response of the CanUpdateMachineSet
        hook.
      properties:
        apiVersion:
          type: string
        bootstrapConfigTemplatePatch:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.Patch'
          description: bootstrapConfigTemplatePatch holds the changes to the current
            bootstrapConfigTemplate that the extension can make.
        infrastructureMachineTemplatePatch:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.Patch'
          description: infrastructureMachineTemplatePatch holds the changes to the
            current infrastructureMachineTemplate that the extension can make.
        kind:
          type: string
        machineSetPatch:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.Patch'
          description: machineSetPatch holds the changes to the current machineSet
            that the extension can make.
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.ClusterBuiltins:
      description: ClusterBuiltins describes the Cluster.
      properties:
        metadata:
          allOf:
          - $ref: '#/components/schemas/v1beta2.ObjectMeta'
          description: metadata holds the object's labels and annotations.
        name:
          description: name is the Cluster's name.
          type: string
        namespace:
          description: namespace is the Cluster's namespace.
          type: string
        network:
          description: network describes the Cluster's network.
          properties:
            pods:
              description: pods are the CIDR blocks of Pods.
              items:
                type: string
              type: array
            serviceDomain:
              description: serviceDomain is the DNS domain of Services.
              type: string
            services:
              description: services are the CIDR blocks of Services.
              items:
                type: string
              type: array
          type: object
        topology:
          description: topology describes the Cluster's topology.
          properties:
            class:
              description: class is the same as classRef.name.
              type: string
            classNamespace:
              description: classNamespace is the same as classRef.namespace.
              type: string
            classRef:
              description: classRef names the ClusterClass.
              properties:
                name:
                  type: string
                namespace:
                  type: string
              type: object
            version:
              description: version is the desired version, and changes at the start
                of an upgrade. In a patch, use the version of the control plane or
                of the workers instead.
              type: string
          type: object
        uid:
          description: uid is the Cluster's UID.
          type: string
      type: object
    v1alpha1.ControlPlaneBuiltins:
      description: ControlPlaneBuiltins describes the control plane.
      properties:
        machineTemplate:
          description: machineTemplate is set if the control plane has machines.
          properties:
            infrastructureRef:
              description: infrastructureRef names the infrastructure provider's object.
              properties:
                name:
                  type: string
              type: object
          type: object
        metadata:
          allOf:
          - $ref: '#/components/schemas/v1beta2.ObjectMeta'
          description: metadata holds the object's labels and annotations.
        name:
          description: name is the control plane's name.
          type: string
        replicas:
          description: replicas is absent if the topology does not set it.
          format: int32
          type: integer
        version:
          description: version is the Kubernetes version that the control plane is
            set to.
          type: string
      type: object
    v1alpha1.DiscoverVariablesRequest:
      description: DiscoverVariablesRequest is the request of the DiscoverVariables
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      type: object
    v1alpha1.DiscoverVariablesResponse:
      description: DiscoverVariablesResponse is the response of the DiscoverVariables
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
        variables:
          description: variables are the variable definitions.
          items:
            $ref: '#/components/schemas/v1beta2.ClusterClassVariable'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha1.GeneratePatchesRequest:
      description: GeneratePatchesRequest is the request of the GeneratePatches hook.
      properties:
        apiVersion:
          type: string
        items:
          description: items are the templates to patch.
          items:
            $ref: '#/components/schemas/v1alpha1.GeneratePatchesRequestItem'
          type: array
          x-kubernetes-list-type: atomic
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        variables:
          description: variables apply to every item.
          items:
            $ref: '#/components/schemas/v1alpha1.Variable'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - items
      type: object
    v1alpha1.GeneratePatchesRequestItem:
      description: GeneratePatchesRequestItem is a template to patch.
      properties:
        holderReference:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.HolderReference'
          description: holderReference says where the template is used.
        object:
          allOf:
          - $ref: '#/components/schemas/runtime.RawExtension'
          description: object is the template.
        uid:
          description: uid identifies this item in the response. It has no meaning
            outside this call.
          type: string
        variables:
          description: variables override the request's variables. The variable named
            builtin is merged instead.
          items:
            $ref: '#/components/schemas/v1alpha1.Variable'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - uid
      - holderReference
      - object
      type: object
    v1alpha1.GeneratePatchesResponse:
      description: GeneratePatchesResponse is the response of the GeneratePatches
        hook.
      properties:
        apiVersion:
          type: string
        items:
          description: items are the patches. A template that needs none is left out.
          items:
            $ref: '#/components/schemas/v1alpha1.GeneratePatchesResponseItem'
          type: array
          x-kubernetes-list-type: atomic
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.GeneratePatchesResponseItem:
      description: GeneratePatchesResponseItem is the patch for one template.
      properties:
        patch:
          description: patch is a JSON document. It is base64-encoded in the response.
          format: byte
          type: string
        patchType:
          description: |-
            patchType is the format of patch.

            Possible enum values:
             - `"JSONMergePatch"` is a partial document (RFC 7386).
             - `"JSONPatch"` is a list of operations (RFC 6902).
          enum:
          - JSONMergePatch
          - JSONPatch
          type: string
        uid:
          description: uid is the uid of the request item that this patch applies
            to.
          type: string
      required:
      - uid
      - patchType
      - patch
      type: object
    v1alpha1.GenerateUpgradePlanRequest:
      description: GenerateUpgradePlanRequest is the request of the GenerateUpgradePlan
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        fromControlPlaneKubernetesVersion:
          description: fromControlPlaneKubernetesVersion is the control plane's current
            version.
          type: string
        fromWorkersKubernetesVersion:
          description: fromWorkersKubernetesVersion is the lowest version among the
            workers, if there are any.
          type: string
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        toKubernetesVersion:
          description: toKubernetesVersion is the version after the upgrade.
          type: string
      required:
      - cluster
      - fromControlPlaneKubernetesVersion
      - toKubernetesVersion
      type: object
    v1alpha1.GenerateUpgradePlanResponse:
      description: GenerateUpgradePlanResponse is the response of the GenerateUpgradePlan
        hook.
      properties:
        apiVersion:
          type: string
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha1.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha1.HolderReference:
      description: HolderReference points at the field that refers to a template.
      properties:
        apiVersion:
          description: apiVersion is the API version of the object that refers to
            the template.
          type: string
        fieldPath:
          description: fieldPath is the field that contains the reference, such as
            spec.controlPlaneRef.
          type: string
        kind:
          description: kind is the kind of the object that refers to the template.
          type: string
        name:
          description: name is the name of the object that refers to the template.
          type: string
        namespace:
          description: namespace is the namespace of the object that refers to the
            template.
          type: string
      required:
      - apiVersion
      - kind
      - namespace
      - name
      - fieldPath
      type: object
    v1alpha1.MachineObjects:
      description: MachineObjects is a Machine with its providers' objects.
      properties:
        bootstrapConfig:
          allOf:
          - $ref: '#/components/schemas/runtime.RawExtension'
          description: bootstrapConfig is the bootstrap provider's object, if there
            is one.
        infrastructureMachine:
          allOf:
          - $ref: '#/components/schemas/runtime.RawExtension'
          description: infrastructureMachine is the infrastructure provider's object.
        machine:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Machine'
          description: machine is the Machine.
      required:
      - machine
      - infrastructureMachine
      type: object
    v1alpha1.MachineSetObjects:
      description: MachineSetObjects is a MachineSet with its providers' templates.
      properties:
        bootstrapConfigTemplate:
          allOf:
          - $ref: '#/components/schemas/runtime.RawExtension'
          description: bootstrapConfigTemplate is the bootstrap provider's template,
            if there is one.
        infrastructureMachineTemplate:
          allOf:
          - $ref: '#/components/schemas/runtime.RawExtension'
          description: infrastructureMachineTemplate is the infrastructure provider's
            template.
        machineSet:
          allOf:
          - $ref: '#/components/schemas/v1beta2.MachineSet'
          description: machineSet is the MachineSet.
      required:
      - machineSet
      - infrastructureMachineTemplate
      type: object
    v1alpha1.Patch:
      description: Patch is a change to one object.
      properties:
        patch:
          description: patch is a JSON document. It is base64-encoded in the response.
          format: byte
          type: string
        patchType:
          description: |-
            patchType is the format of patch.

            Possible enum values:
             - `"JSONMergePatch"` is a partial document (RFC 7386).
             - `"JSONPatch"` is a list of operations (RFC 6902).
          enum:
          - JSONMergePatch
          - JSONPatch
          type: string
      required:
      - patchType
      - patch
      type: object
    v1alpha1.UpdateMachineRequest:
      description: UpdateMachineRequest is the request of the UpdateMachine hook.
      properties:
        apiVersion:
          type: string
        desired:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.MachineObjects'
          description: desired is the desired state.
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - desired
      type: object
    v1alpha1.UpdateMachineResponse:
      description: UpdateMachineResponse is the response of the UpdateMachine hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.UpgradeStep:
      description: UpgradeStep is one step of an upgrade.
      properties:
        version:
          description: version is the Kubernetes version that this step upgrades to.
          type: string
      required:
      - version
      type: object
    v1alpha1.ValidateTopologyRequest:
      description: ValidateTopologyRequest is the request of the ValidateTopology
        hook.
      properties:
        apiVersion:
          type: string
        items:
          description: items are the patched templates.
          items:
            $ref: '#/components/schemas/v1alpha1.ValidateTopologyRequestItem'
          type: array
          x-kubernetes-list-type: atomic
        kind:
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        variables:
          description: variables apply to every item.
          items:
            $ref: '#/components/schemas/v1alpha1.Variable'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - items
      type: object
    v1alpha1.ValidateTopologyRequestItem:
      description: ValidateTopologyRequestItem is a template to check.
      properties:
        holderReference:
          allOf:
          - $ref: '#/components/schemas/v1alpha1.HolderReference'
          description: holderReference says where the template is used.
        object:
          allOf:
          - $ref: '#/components/schemas/runtime.RawExtension'
          description: object is the template.
        variables:
          description: variables override the request's variables. The variable named
            builtin is merged instead.
          items:
            $ref: '#/components/schemas/v1alpha1.Variable'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - holderReference
      - object
      type: object
    v1alpha1.ValidateTopologyResponse:
      description: ValidateTopologyResponse is the response of the ValidateTopology
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        status:
          description: |-
            status says whether the handler could do its work. A Failure is also sent with HTTP status 200.

            Possible enum values:
             - `"Failure"` means that the handler could not do its work. The call fails under any failure policy.
             - `"Success"` means that the handler did its work.
          enum:
          - Failure
          - Success
          type: string
      required:
      - status
      type: object
    v1alpha1.Variable:
      description: Variable is a named value from the Cluster's topology.
      properties:
        name:
          description: name is the variable's name. The one named builtin describes
            the Cluster itself.
          type: string
        value:
          allOf:
          - $ref: '#/components/schemas/v1.JSON'
          description: value is any JSON value. That of builtin has the schema v1alpha1.Builtins.
      required:
      - name
      - value
      type: object
    v1alpha1.WorkerBuiltins:
      description: WorkerBuiltins describes a MachineDeployment or a MachinePool.
      properties:
        bootstrap:
          description: bootstrap describes how the workers are bootstrapped.
          properties:
            configRef:
              description: configRef names the bootstrap provider's object.
              properties:
                name:
                  type: string
              type: object
          type: object
        class:
          description: class is the name of its class in the ClusterClass.
          type: string
        infrastructureRef:
          description: infrastructureRef names the infrastructure provider's object.
          properties:
            name:
              type: string
          type: object
        metadata:
          allOf:
          - $ref: '#/components/schemas/v1beta2.ObjectMeta'
          description: metadata holds the object's labels and annotations.
        name:
          description: name is the name of the object.
          type: string
        replicas:
          description: replicas is absent if the topology does not set it.
          format: int32
          type: integer
        topologyName:
          description: topologyName is its name in the Cluster's topology.
          type: string
        version:
          description: version is the Kubernetes version that the workers are set
            to.
          type: string
      type: object
    v1alpha2.AfterClusterUpgradeRequest:
      description: AfterClusterUpgradeRequest is the request of the AfterClusterUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        kind:
          type: string
        kubernetesVersion:
          description: kubernetesVersion is the version that was reached.
          type: string
        operationID:
          description: operationID identifies one operation on one Cluster, such as
            an upgrade to a version. It stays the same when this hook is called again
            for that operation.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - operationID
      - cluster
      - kubernetesVersion
      type: object
    v1alpha2.AfterClusterUpgradeResponse:
      description: AfterClusterUpgradeResponse is the response of the AfterClusterUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha2.AfterControlPlaneInitializedRequest:
      description: AfterControlPlaneInitializedRequest is the request of the AfterControlPlaneInitialized
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        kind:
          type: string
        operationID:
          description: operationID identifies one operation on one Cluster, such as
            an upgrade to a version. It stays the same when this hook is called again
            for that operation.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - operationID
      - cluster
      type: object
    v1alpha2.AfterControlPlaneInitializedResponse:
      description: AfterControlPlaneInitializedResponse is the response of the AfterControlPlaneInitialized
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha2.AfterControlPlaneUpgradeRequest:
      description: AfterControlPlaneUpgradeRequest is the request of the AfterControlPlaneUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha2.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        kind:
          type: string
        kubernetesVersion:
          description: kubernetesVersion is the version that was reached.
          type: string
        operationID:
          description: operationID identifies one operation on one Cluster, such as
            an upgrade to a version. It stays the same when this hook is called again
            for that operation.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha2.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - operationID
      - cluster
      - kubernetesVersion
      type: object
    v1alpha2.AfterControlPlaneUpgradeResponse:
      description: AfterControlPlaneUpgradeResponse is the response of the AfterControlPlaneUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha2.AfterWorkersUpgradeRequest:
      description: AfterWorkersUpgradeRequest is the request of the AfterWorkersUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha2.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        kind:
          type: string
        kubernetesVersion:
          description: kubernetesVersion is the version that was reached.
          type: string
        operationID:
          description: operationID identifies one operation on one Cluster, such as
            an upgrade to a version. It stays the same when this hook is called again
            for that operation.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha2.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - operationID
      - cluster
      - kubernetesVersion
      type: object
    v1alpha2.AfterWorkersUpgradeResponse:
      description: AfterWorkersUpgradeResponse is the response of the AfterWorkersUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha2.BeforeClusterCreateRequest:
      description: BeforeClusterCreateRequest is the request of the BeforeClusterCreate
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        kind:
          type: string
        operationID:
          description: operationID identifies one operation on one Cluster, such as
            an upgrade to a version. It stays the same when this hook is called again
            for that operation.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - operationID
      - cluster
      type: object
    v1alpha2.BeforeClusterCreateResponse:
      description: BeforeClusterCreateResponse is the response of the BeforeClusterCreate
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha2.BeforeClusterDeleteRequest:
      description: BeforeClusterDeleteRequest is the request of the BeforeClusterDelete
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        kind:
          type: string
        operationID:
          description: operationID identifies one operation on one Cluster, such as
            an upgrade to a version. It stays the same when this hook is called again
            for that operation.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
      required:
      - operationID
      - cluster
      type: object
    v1alpha2.BeforeClusterDeleteResponse:
      description: BeforeClusterDeleteResponse is the response of the BeforeClusterDelete
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha2.BeforeClusterUpgradeRequest:
      description: BeforeClusterUpgradeRequest is the request of the BeforeClusterUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha2.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        fromKubernetesVersion:
          description: fromKubernetesVersion is the version before the upgrade.
          type: string
        kind:
          type: string
        operationID:
          description: operationID identifies one operation on one Cluster, such as
            an upgrade to a version. It stays the same when this hook is called again
            for that operation.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        toKubernetesVersion:
          description: toKubernetesVersion is the version after the upgrade.
          type: string
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha2.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - operationID
      - cluster
      - fromKubernetesVersion
      - toKubernetesVersion
      type: object
    v1alpha2.BeforeClusterUpgradeResponse:
      description: BeforeClusterUpgradeResponse is the response of the BeforeClusterUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha2.BeforeControlPlaneUpgradeRequest:
      description: BeforeControlPlaneUpgradeRequest is the request of the BeforeControlPlaneUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha2.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        fromKubernetesVersion:
          description: fromKubernetesVersion is the version before the upgrade.
          type: string
        kind:
          type: string
        operationID:
          description: operationID identifies one operation on one Cluster, such as
            an upgrade to a version. It stays the same when this hook is called again
            for that operation.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        toKubernetesVersion:
          description: toKubernetesVersion is the version after the upgrade.
          type: string
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha2.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - operationID
      - cluster
      - fromKubernetesVersion
      - toKubernetesVersion
      type: object
    v1alpha2.BeforeControlPlaneUpgradeResponse:
      description: BeforeControlPlaneUpgradeResponse is the response of the BeforeControlPlaneUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha2.BeforeWorkersUpgradeRequest:
      description: BeforeWorkersUpgradeRequest is the request of the BeforeWorkersUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        cluster:
          allOf:
          - $ref: '#/components/schemas/v1beta2.Cluster'
          description: cluster is the Cluster that the hook is called for, without
            its status.
        controlPlaneUpgrades:
          description: controlPlaneUpgrades lists the remaining upgrade steps of the
            control plane.
          items:
            $ref: '#/components/schemas/v1alpha2.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
        fromKubernetesVersion:
          description: fromKubernetesVersion is the version before the upgrade.
          type: string
        kind:
          type: string
        operationID:
          description: operationID identifies one operation on one Cluster, such as
            an upgrade to a version. It stays the same when this hook is called again
            for that operation.
          type: string
        settings:
          additionalProperties:
            type: string
          description: settings are the ExtensionConfig's settings merged with the
            caller's. The caller's take precedence.
          type: object
        toKubernetesVersion:
          description: toKubernetesVersion is the version after the upgrade.
          type: string
        workersUpgrades:
          description: workersUpgrades lists the remaining upgrade steps of the workers.
          items:
            $ref: '#/components/schemas/v1alpha2.UpgradeStep'
          type: array
          x-kubernetes-list-type: atomic
      required:
      - operationID
      - cluster
      - fromKubernetesVersion
      - toKubernetesVersion
      type: object
    v1alpha2.BeforeWorkersUpgradeResponse:
      description: BeforeWorkersUpgradeResponse is the response of the BeforeWorkersUpgrade
        hook.
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        message:
          description: message is a human-readable explanation of the response. Callers
            keep the first 1 KiB.
          type: string
        reason:
          description: reason is the cause of a block or a failure as one CamelCase
            word, such as QuotaExceeded.
          type: string
        retryAfterSeconds:
          description: retryAfterSeconds blocks the operation when positive, and says
            when to call again. Zero lets the operation proceed. A negative value
            fails the call.
          format: int32
          type: integer
        status:
          description: status says whether the handler could do its work. A Failure
            is also sent with HTTP status 200.
          enum:
          - Failure
          - Success
          type: string
        warnings:
          description: warnings are shown to the user and do not block the operation.
            Callers keep the first 16.
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - status
      type: object
    v1alpha2.UpgradeStep:
      description: UpgradeStep is one step of an upgrade.
      properties:
        version:
          description: version is the Kubernetes version that this step upgrades to.
          type: string
      required:
      - version
      type: object
    v1beta2.APIEndpoint:
      properties:
        host:
          type: string
        port:
          format: int32
          type: integer
      type: object
    v1beta2.Bootstrap:
      properties:
        configRef:
          $ref: '#/components/schemas/v1beta2.ContractVersionedObjectReference'
        dataSecretName:
          type: string
      type: object
    v1beta2.Cluster:
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        metadata:
          $ref: '#/components/schemas/v1.ObjectMeta'
        spec:
          $ref: '#/components/schemas/v1beta2.ClusterSpec'
        status:
          $ref: '#/components/schemas/v1beta2.ClusterStatus'
      required:
      - spec
      type: object
    v1beta2.ClusterAvailabilityGate:
      properties:
        conditionType:
          type: string
        polarity:
          type: string
      required:
      - conditionType
      type: object
    v1beta2.ClusterClassRef:
      properties:
        name:
          type: string
        namespace:
          type: string
      required:
      - name
      type: object
    v1beta2.ClusterClassVariable:
      properties:
        deprecatedV1Beta1Metadata:
          $ref: '#/components/schemas/v1beta2.ClusterClassVariableMetadata'
        name:
          type: string
        required:
          type: boolean
        schema:
          $ref: '#/components/schemas/v1beta2.VariableSchema'
      required:
      - name
      - required
      - schema
      type: object
    v1beta2.ClusterClassVariableMetadata:
      properties:
        annotations:
          additionalProperties:
            type: string
          type: object
        labels:
          additionalProperties:
            type: string
          type: object
      type: object
    v1beta2.ClusterControlPlaneStatus:
      properties:
        availableReplicas:
          format: int32
          type: integer
        desiredReplicas:
          format: int32
          type: integer
        readyReplicas:
          format: int32
          type: integer
        replicas:
          format: int32
          type: integer
        upToDateReplicas:
          format: int32
          type: integer
        upgradePlan:
          items:
            $ref: '#/components/schemas/v1beta2.StatusUpgradePlanVersion'
          type: array
          x-kubernetes-list-type: atomic
        versions:
          items:
            $ref: '#/components/schemas/v1beta2.StatusVersion'
          type: array
          x-kubernetes-list-type: atomic
      type: object
    v1beta2.ClusterDeprecatedStatus:
      properties:
        v1beta1:
          $ref: '#/components/schemas/v1beta2.ClusterV1Beta1DeprecatedStatus'
      type: object
    v1beta2.ClusterInitializationStatus:
      properties:
        controlPlaneInitialized:
          type: boolean
        infrastructureProvisioned:
          type: boolean
      type: object
    v1beta2.ClusterNetwork:
      properties:
        apiServerPort:
          format: int32
          type: integer
        pods:
          $ref: '#/components/schemas/v1beta2.NetworkRanges'
        serviceDomain:
          type: string
        services:
          $ref: '#/components/schemas/v1beta2.NetworkRanges'
      type: object
    v1beta2.ClusterSpec:
      properties:
        availabilityGates:
          items:
            $ref: '#/components/schemas/v1beta2.ClusterAvailabilityGate'
          type: array
          x-kubernetes-list-map-keys:
          - conditionType
          x-kubernetes-list-type: map
        clusterNetwork:
          $ref: '#/components/schemas/v1beta2.ClusterNetwork'
        controlPlaneEndpoint:
          $ref: '#/components/schemas/v1beta2.APIEndpoint'
        controlPlaneRef:
          $ref: '#/components/schemas/v1beta2.ContractVersionedObjectReference'
        infrastructureRef:
          $ref: '#/components/schemas/v1beta2.ContractVersionedObjectReference'
        paused:
          type: boolean
        topology:
          $ref: '#/components/schemas/v1beta2.Topology'
      type: object
    v1beta2.ClusterStatus:
      properties:
        conditions:
          items:
            $ref: '#/components/schemas/v1.Condition'
          type: array
          x-kubernetes-list-map-keys:
          - type
          x-kubernetes-list-type: map
        controlPlane:
          $ref: '#/components/schemas/v1beta2.ClusterControlPlaneStatus'
        deprecated:
          $ref: '#/components/schemas/v1beta2.ClusterDeprecatedStatus'
        failureDomains:
          items:
            $ref: '#/components/schemas/v1beta2.FailureDomain'
          type: array
          x-kubernetes-list-map-keys:
          - name
          x-kubernetes-list-type: map
        initialization:
          $ref: '#/components/schemas/v1beta2.ClusterInitializationStatus'
        observedGeneration:
          format: int64
          type: integer
        phase:
          type: string
        workers:
          $ref: '#/components/schemas/v1beta2.WorkersStatus'
      type: object
    v1beta2.ClusterV1Beta1DeprecatedStatus:
      properties:
        conditions:
          items:
            $ref: '#/components/schemas/v1beta2.Condition'
          type: array
        failureMessage:
          type: string
        failureReason:
          type: string
      type: object
    v1beta2.ClusterVariable:
      properties:
        name:
          type: string
        value:
          $ref: '#/components/schemas/v1.JSON'
      required:
      - name
      - value
      type: object
    v1beta2.Condition:
      properties:
        lastTransitionTime:
          $ref: '#/components/schemas/v1.Time'
        message:
          type: string
        reason:
          type: string
        severity:
          type: string
        status:
          type: string
        type:
          type: string
      required:
      - type
      - status
      - lastTransitionTime
      type: object
    v1beta2.ContractVersionedObjectReference:
      properties:
        apiGroup:
          type: string
        kind:
          type: string
        name:
          type: string
      required:
      - kind
      - name
      - apiGroup
      type: object
    v1beta2.ControlPlaneTopology:
      properties:
        deletion:
          $ref: '#/components/schemas/v1beta2.ControlPlaneTopologyMachineDeletionSpec'
        healthCheck:
          $ref: '#/components/schemas/v1beta2.ControlPlaneTopologyHealthCheck'
        metadata:
          $ref: '#/components/schemas/v1beta2.ObjectMeta'
        readinessGates:
          items:
            $ref: '#/components/schemas/v1beta2.MachineReadinessGate'
          type: array
          x-kubernetes-list-map-keys:
          - conditionType
          x-kubernetes-list-type: map
        replicas:
          format: int32
          type: integer
        rollout:
          $ref: '#/components/schemas/v1beta2.ControlPlaneTopologyRolloutSpec'
        taints:
          items:
            $ref: '#/components/schemas/v1beta2.MachineTaint'
          type: array
          x-kubernetes-list-map-keys:
          - key
          - effect
          x-kubernetes-list-type: map
        variables:
          $ref: '#/components/schemas/v1beta2.ControlPlaneVariables'
      type: object
    v1beta2.ControlPlaneTopologyHealthCheck:
      properties:
        checks:
          $ref: '#/components/schemas/v1beta2.ControlPlaneTopologyHealthCheckChecks'
        enabled:
          type: boolean
        remediation:
          $ref: '#/components/schemas/v1beta2.ControlPlaneTopologyHealthCheckRemediation'
      type: object
    v1beta2.ControlPlaneTopologyHealthCheckChecks:
      properties:
        nodeStartupTimeoutSeconds:
          format: int32
          type: integer
        unhealthyMachineConditions:
          items:
            $ref: '#/components/schemas/v1beta2.UnhealthyMachineCondition'
          type: array
          x-kubernetes-list-type: atomic
        unhealthyNodeConditions:
          items:
            $ref: '#/components/schemas/v1beta2.UnhealthyNodeCondition'
          type: array
          x-kubernetes-list-type: atomic
      type: object
    v1beta2.ControlPlaneTopologyHealthCheckRemediation:
      properties:
        templateRef:
          $ref: '#/components/schemas/v1beta2.MachineHealthCheckRemediationTemplateReference'
        triggerIf:
          $ref: '#/components/schemas/v1beta2.ControlPlaneTopologyHealthCheckRemediationTriggerIf'
      type: object
    v1beta2.ControlPlaneTopologyHealthCheckRemediationTriggerIf:
      properties:
        unhealthyInRange:
          type: string
        unhealthyLessThanOrEqualTo:
          $ref: '#/components/schemas/intstr.IntOrString'
      type: object
    v1beta2.ControlPlaneTopologyMachineDeletionSpec:
      properties:
        nodeDeletionTimeoutSeconds:
          format: int32
          type: integer
        nodeDrainTimeoutSeconds:
          format: int32
          type: integer
        nodeVolumeDetachTimeoutSeconds:
          format: int32
          type: integer
      type: object
    v1beta2.ControlPlaneTopologyRolloutSpec:
      properties:
        after:
          $ref: '#/components/schemas/v1.Time'
      type: object
    v1beta2.ControlPlaneVariables:
      properties:
        overrides:
          items:
            $ref: '#/components/schemas/v1beta2.ClusterVariable'
          type: array
          x-kubernetes-list-map-keys:
          - name
          x-kubernetes-list-type: map
      type: object
    v1beta2.FailureDomain:
      properties:
        attributes:
          additionalProperties:
            type: string
          type: object
        controlPlane:
          type: boolean
        name:
          type: string
      required:
      - name
      type: object
    v1beta2.JSONSchemaProps:
      properties:
        additionalProperties:
          $ref: '#/components/schemas/v1beta2.JSONSchemaProps'
        allOf:
          items:
            $ref: '#/components/schemas/v1beta2.JSONSchemaProps'
          type: array
        anyOf:
          items:
            $ref: '#/components/schemas/v1beta2.JSONSchemaProps'
          type: array
        default:
          $ref: '#/components/schemas/v1.JSON'
        description:
          type: string
        enum:
          items:
            $ref: '#/components/schemas/v1.JSON'
          type: array
          x-kubernetes-list-type: atomic
        example:
          $ref: '#/components/schemas/v1.JSON'
        exclusiveMaximum:
          type: boolean
        exclusiveMinimum:
          type: boolean
        format:
          type: string
        items:
          $ref: '#/components/schemas/v1beta2.JSONSchemaProps'
        maxItems:
          format: int64
          type: integer
        maxLength:
          format: int64
          type: integer
        maxProperties:
          format: int64
          type: integer
        maximum:
          format: int64
          type: integer
        minItems:
          format: int64
          type: integer
        minLength:
          format: int64
          type: integer
        minProperties:
          format: int64
          type: integer
        minimum:
          format: int64
          type: integer
        not:
          $ref: '#/components/schemas/v1beta2.JSONSchemaProps'
        oneOf:
          items:
            $ref: '#/components/schemas/v1beta2.JSONSchemaProps'
          type: array
        pattern:
          type: string
        properties:
          additionalProperties:
            $ref: '#/components/schemas/v1beta2.JSONSchemaProps'
          type: object
        required:
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
        type:
          type: string
        uniqueItems:
          type: boolean
        x-kubernetes-int-or-string:
          type: boolean
        x-kubernetes-preserve-unknown-fields:
          type: boolean
        x-kubernetes-validations:
          items:
            $ref: '#/components/schemas/v1beta2.ValidationRule'
          type: array
          x-kubernetes-list-map-keys:
          - rule
          x-kubernetes-list-type: map
        x-metadata:
          $ref: '#/components/schemas/v1beta2.VariableSchemaMetadata'
      type: object
    v1beta2.Machine:
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        metadata:
          $ref: '#/components/schemas/v1.ObjectMeta'
        spec:
          $ref: '#/components/schemas/v1beta2.MachineSpec'
        status:
          $ref: '#/components/schemas/v1beta2.MachineStatus'
      required:
      - spec
      type: object
    v1beta2.MachineAddress:
      properties:
        address:
          type: string
        type:
          type: string
      required:
      - type
      - address
      type: object
    v1beta2.MachineDeletionSpec:
      properties:
        nodeDeletionTimeoutSeconds:
          format: int32
          type: integer
        nodeDrainTimeoutSeconds:
          format: int32
          type: integer
        nodeVolumeDetachTimeoutSeconds:
          format: int32
          type: integer
      type: object
    v1beta2.MachineDeletionStatus:
      properties:
        nodeDrainStartTime:
          $ref: '#/components/schemas/v1.Time'
        waitForNodeVolumeDetachStartTime:
          $ref: '#/components/schemas/v1.Time'
        waitForPreDrainHookStartTime:
          $ref: '#/components/schemas/v1.Time'
        waitForPreTerminateHookStartTime:
          $ref: '#/components/schemas/v1.Time'
      type: object
    v1beta2.MachineDeploymentTopology:
      properties:
        class:
          type: string
        deletion:
          $ref: '#/components/schemas/v1beta2.MachineDeploymentTopologyMachineDeletionSpec'
        failureDomain:
          type: string
        healthCheck:
          $ref: '#/components/schemas/v1beta2.MachineDeploymentTopologyHealthCheck'
        metadata:
          $ref: '#/components/schemas/v1beta2.ObjectMeta'
        minReadySeconds:
          format: int32
          type: integer
        name:
          type: string
        readinessGates:
          items:
            $ref: '#/components/schemas/v1beta2.MachineReadinessGate'
          type: array
          x-kubernetes-list-map-keys:
          - conditionType
          x-kubernetes-list-type: map
        replicas:
          format: int32
          type: integer
        rollout:
          $ref: '#/components/schemas/v1beta2.MachineDeploymentTopologyRolloutSpec'
        taints:
          items:
            $ref: '#/components/schemas/v1beta2.MachineTaint'
          type: array
          x-kubernetes-list-map-keys:
          - key
          - effect
          x-kubernetes-list-type: map
        variables:
          $ref: '#/components/schemas/v1beta2.MachineDeploymentVariables'
      required:
      - class
      - name
      type: object
    v1beta2.MachineDeploymentTopologyHealthCheck:
      properties:
        checks:
          $ref: '#/components/schemas/v1beta2.MachineDeploymentTopologyHealthCheckChecks'
        enabled:
          type: boolean
        remediation:
          $ref: '#/components/schemas/v1beta2.MachineDeploymentTopologyHealthCheckRemediation'
      type: object
    v1beta2.MachineDeploymentTopologyHealthCheckChecks:
      properties:
        nodeStartupTimeoutSeconds:
          format: int32
          type: integer
        unhealthyMachineConditions:
          items:
            $ref: '#/components/schemas/v1beta2.UnhealthyMachineCondition'
          type: array
          x-kubernetes-list-type: atomic
        unhealthyNodeConditions:
          items:
            $ref: '#/components/schemas/v1beta2.UnhealthyNodeCondition'
          type: array
          x-kubernetes-list-type: atomic
      type: object
    v1beta2.MachineDeploymentTopologyHealthCheckRemediation:
      properties:
        maxInFlight:
          $ref: '#/components/schemas/intstr.IntOrString'
        templateRef:
          $ref: '#/components/schemas/v1beta2.MachineHealthCheckRemediationTemplateReference'
        triggerIf:
          $ref: '#/components/schemas/v1beta2.MachineDeploymentTopologyHealthCheckRemediationTriggerIf'
      type: object
    v1beta2.MachineDeploymentTopologyHealthCheckRemediationTriggerIf:
      properties:
        unhealthyInRange:
          type: string
        unhealthyLessThanOrEqualTo:
          $ref: '#/components/schemas/intstr.IntOrString'
      type: object
    v1beta2.MachineDeploymentTopologyMachineDeletionSpec:
      properties:
        nodeDeletionTimeoutSeconds:
          format: int32
          type: integer
        nodeDrainTimeoutSeconds:
          format: int32
          type: integer
        nodeVolumeDetachTimeoutSeconds:
          format: int32
          type: integer
        order:
          type: string
      type: object
    v1beta2.MachineDeploymentTopologyRolloutSpec:
      properties:
        after:
          $ref: '#/components/schemas/v1.Time'
        strategy:
          $ref: '#/components/schemas/v1beta2.MachineDeploymentTopologyRolloutStrategy'
      type: object
    v1beta2.MachineDeploymentTopologyRolloutStrategy:
      properties:
        rollingUpdate:
          $ref: '#/components/schemas/v1beta2.MachineDeploymentTopologyRolloutStrategyRollingUpdate'
        type:
          type: string
      required:
      - type
      type: object
    v1beta2.MachineDeploymentTopologyRolloutStrategyRollingUpdate:
      properties:
        maxSurge:
          $ref: '#/components/schemas/intstr.IntOrString'
        maxUnavailable:
          $ref: '#/components/schemas/intstr.IntOrString'
      type: object
    v1beta2.MachineDeploymentVariables:
      properties:
        overrides:
          items:
            $ref: '#/components/schemas/v1beta2.ClusterVariable'
          type: array
          x-kubernetes-list-map-keys:
          - name
          x-kubernetes-list-type: map
      type: object
    v1beta2.MachineDeprecatedStatus:
      properties:
        v1beta1:
          $ref: '#/components/schemas/v1beta2.MachineV1Beta1DeprecatedStatus'
      type: object
    v1beta2.MachineHealthCheckRemediationTemplateReference:
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        name:
          type: string
      required:
      - kind
      - name
      - apiVersion
      type: object
    v1beta2.MachineInitializationStatus:
      properties:
        bootstrapDataSecretCreated:
          type: boolean
        infrastructureProvisioned:
          type: boolean
      type: object
    v1beta2.MachineNamingSpec:
      properties:
        template:
          type: string
      type: object
    v1beta2.MachineNodeReference:
      properties:
        name:
          type: string
      required:
      - name
      type: object
    v1beta2.MachinePoolTopology:
      properties:
        class:
          type: string
        deletion:
          $ref: '#/components/schemas/v1beta2.MachinePoolTopologyMachineDeletionSpec'
        failureDomains:
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
        metadata:
          $ref: '#/components/schemas/v1beta2.ObjectMeta'
        minReadySeconds:
          format: int32
          type: integer
        name:
          type: string
        replicas:
          format: int32
          type: integer
        taints:
          items:
            $ref: '#/components/schemas/v1beta2.MachineTaint'
          type: array
          x-kubernetes-list-map-keys:
          - key
          - effect
          x-kubernetes-list-type: map
        variables:
          $ref: '#/components/schemas/v1beta2.MachinePoolVariables'
      required:
      - class
      - name
      type: object
    v1beta2.MachinePoolTopologyMachineDeletionSpec:
      properties:
        nodeDeletionTimeoutSeconds:
          format: int32
          type: integer
        nodeDrainTimeoutSeconds:
          format: int32
          type: integer
        nodeVolumeDetachTimeoutSeconds:
          format: int32
          type: integer
      type: object
    v1beta2.MachinePoolVariables:
      properties:
        overrides:
          items:
            $ref: '#/components/schemas/v1beta2.ClusterVariable'
          type: array
          x-kubernetes-list-map-keys:
          - name
          x-kubernetes-list-type: map
      type: object
    v1beta2.MachineReadinessGate:
      properties:
        conditionType:
          type: string
        polarity:
          type: string
      required:
      - conditionType
      type: object
    v1beta2.MachineSet:
      properties:
        apiVersion:
          type: string
        kind:
          type: string
        metadata:
          $ref: '#/components/schemas/v1.ObjectMeta'
        spec:
          $ref: '#/components/schemas/v1beta2.MachineSetSpec'
        status:
          $ref: '#/components/schemas/v1beta2.MachineSetStatus'
      required:
      - spec
      type: object
    v1beta2.MachineSetDeletionSpec:
      properties:
        order:
          type: string
      type: object
    v1beta2.MachineSetDeprecatedStatus:
      properties:
        v1beta1:
          $ref: '#/components/schemas/v1beta2.MachineSetV1Beta1DeprecatedStatus'
      type: object
    v1beta2.MachineSetSpec:
      properties:
        clusterName:
          type: string
        deletion:
          $ref: '#/components/schemas/v1beta2.MachineSetDeletionSpec'
        machineNaming:
          $ref: '#/components/schemas/v1beta2.MachineNamingSpec'
        replicas:
          format: int32
          type: integer
        selector:
          $ref: '#/components/schemas/v1.LabelSelector'
        template:
          $ref: '#/components/schemas/v1beta2.MachineTemplateSpec'
      required:
      - clusterName
      - selector
      - template
      type: object
    v1beta2.MachineSetStatus:
      properties:
        availableReplicas:
          format: int32
          type: integer
        conditions:
          items:
            $ref: '#/components/schemas/v1.Condition'
          type: array
          x-kubernetes-list-map-keys:
          - type
          x-kubernetes-list-type: map
        deprecated:
          $ref: '#/components/schemas/v1beta2.MachineSetDeprecatedStatus'
        observedGeneration:
          format: int64
          type: integer
        readyReplicas:
          format: int32
          type: integer
        replicas:
          format: int32
          type: integer
        selector:
          type: string
        upToDateReplicas:
          format: int32
          type: integer
        versions:
          items:
            $ref: '#/components/schemas/v1beta2.StatusVersion'
          type: array
          x-kubernetes-list-map-keys:
          - version
          x-kubernetes-list-type: map
      type: object
    v1beta2.MachineSetV1Beta1DeprecatedStatus:
      properties:
        availableReplicas:
          format: int32
          type: integer
        conditions:
          items:
            $ref: '#/components/schemas/v1beta2.Condition'
          type: array
        failureMessage:
          type: string
        failureReason:
          type: string
        fullyLabeledReplicas:
          format: int32
          type: integer
        readyReplicas:
          format: int32
          type: integer
      type: object
    v1beta2.MachineSpec:
      properties:
        bootstrap:
          $ref: '#/components/schemas/v1beta2.Bootstrap'
        clusterName:
          type: string
        deletion:
          $ref: '#/components/schemas/v1beta2.MachineDeletionSpec'
        failureDomain:
          type: string
        infrastructureRef:
          $ref: '#/components/schemas/v1beta2.ContractVersionedObjectReference'
        minReadySeconds:
          format: int32
          type: integer
        providerID:
          type: string
        readinessGates:
          items:
            $ref: '#/components/schemas/v1beta2.MachineReadinessGate'
          type: array
          x-kubernetes-list-map-keys:
          - conditionType
          x-kubernetes-list-type: map
        taints:
          items:
            $ref: '#/components/schemas/v1beta2.MachineTaint'
          type: array
          x-kubernetes-list-map-keys:
          - key
          - effect
          x-kubernetes-list-type: map
        version:
          type: string
      required:
      - clusterName
      - bootstrap
      - infrastructureRef
      type: object
    v1beta2.MachineStatus:
      properties:
        addresses:
          items:
            $ref: '#/components/schemas/v1beta2.MachineAddress'
          type: array
        certificatesExpiryDate:
          $ref: '#/components/schemas/v1.Time'
        conditions:
          items:
            $ref: '#/components/schemas/v1.Condition'
          type: array
          x-kubernetes-list-map-keys:
          - type
          x-kubernetes-list-type: map
        deletion:
          $ref: '#/components/schemas/v1beta2.MachineDeletionStatus'
        deprecated:
          $ref: '#/components/schemas/v1beta2.MachineDeprecatedStatus'
        failureDomain:
          type: string
        initialization:
          $ref: '#/components/schemas/v1beta2.MachineInitializationStatus'
        lastUpdated:
          $ref: '#/components/schemas/v1.Time'
        nodeInfo:
          $ref: '#/components/schemas/v1.NodeSystemInfo'
        nodeRef:
          $ref: '#/components/schemas/v1beta2.MachineNodeReference'
        observedGeneration:
          format: int64
          type: integer
        phase:
          type: string
      type: object
    v1beta2.MachineTaint:
      properties:
        effect:
          enum:
          - NoExecute
          - NoSchedule
          - PreferNoSchedule
          type: string
        key:
          type: string
        propagation:
          type: string
        value:
          type: string
      required:
      - key
      - effect
      - propagation
      type: object
    v1beta2.MachineTemplateSpec:
      properties:
        metadata:
          $ref: '#/components/schemas/v1beta2.ObjectMeta'
        spec:
          $ref: '#/components/schemas/v1beta2.MachineSpec'
      required:
      - spec
      type: object
    v1beta2.MachineV1Beta1DeprecatedStatus:
      properties:
        conditions:
          items:
            $ref: '#/components/schemas/v1beta2.Condition'
          type: array
        failureMessage:
          type: string
        failureReason:
          type: string
      type: object
    v1beta2.NetworkRanges:
      properties:
        cidrBlocks:
          items:
            type: string
          type: array
          x-kubernetes-list-type: atomic
      required:
      - cidrBlocks
      type: object
    v1beta2.ObjectMeta:
      properties:
        annotations:
          additionalProperties:
            type: string
          type: object
        labels:
          additionalProperties:
            type: string
          type: object
      type: object
    v1beta2.StatusUpgradePlanVersion:
      properties:
        version:
          type: string
      required:
      - version
      type: object
    v1beta2.StatusVersion:
      properties:
        replicas:
          format: int32
          type: integer
        version:
          type: string
      required:
      - version
      type: object
    v1beta2.Topology:
      properties:
        classRef:
          $ref: '#/components/schemas/v1beta2.ClusterClassRef'
        controlPlane:
          $ref: '#/components/schemas/v1beta2.ControlPlaneTopology'
        variables:
          items:
            $ref: '#/components/schemas/v1beta2.ClusterVariable'
          type: array
          x-kubernetes-list-map-keys:
          - name
          x-kubernetes-list-type: map
        version:
          type: string
        workers:
          $ref: '#/components/schemas/v1beta2.WorkersTopology'
      required:
      - classRef
      - version
      type: object
    v1beta2.UnhealthyMachineCondition:
      properties:
        status:
          type: string
        timeoutSeconds:
          format: int32
          type: integer
        type:
          type: string
      required:
      - type
      - status
      - timeoutSeconds
      type: object
    v1beta2.UnhealthyNodeCondition:
      properties:
        status:
          type: string
        timeoutSeconds:
          format: int32
          type: integer
        type:
          type: string
      required:
      - type
      - status
      - timeoutSeconds
      type: object
    v1beta2.ValidationRule:
      properties:
        fieldPath:
          type: string
        message:
          type: string
        messageExpression:
          type: string
        reason:
          default: FieldValueInvalid
          type: string
        rule:
          type: string
      required:
      - rule
      type: object
    v1beta2.VariableSchema:
      properties:
        openAPIV3Schema:
          $ref: '#/components/schemas/v1beta2.JSONSchemaProps'
      required:
      - openAPIV3Schema
      type: object
    v1beta2.VariableSchemaMetadata:
      properties:
        annotations:
          additionalProperties:
            type: string
          type: object
        labels:
          additionalProperties:
            type: string
          type: object
      type: object
    v1beta2.WorkersStatus:
      properties:
        availableReplicas:
          format: int32
          type: integer
        desiredReplicas:
          format: int32
          type: integer
        readyReplicas:
          format: int32
          type: integer
        replicas:
          format: int32
          type: integer
        upToDateReplicas:
          format: int32
          type: integer
        upgradePlan:
          items:
            $ref: '#/components/schemas/v1beta2.StatusUpgradePlanVersion'
          type: array
          x-kubernetes-list-type: atomic
        versions:
          items:
            $ref: '#/components/schemas/v1beta2.StatusVersion'
          type: array
          x-kubernetes-list-type: atomic
      type: object
    v1beta2.WorkersTopology:
      properties:
        machineDeployments:
          items:
            $ref: '#/components/schemas/v1beta2.MachineDeploymentTopology'
          type: array
          x-kubernetes-list-map-keys:
          - name
          x-kubernetes-list-type: map
        machinePools:
          items:
            $ref: '#/components/schemas/v1beta2.MachinePoolTopology'
          type: array
          x-kubernetes-list-map-keys:
          - name
          x-kubernetes-list-type: map
      type: object
info:
  description: An extension is an HTTPS server that answers Discovery and any of the
    other hooks. Paths are below the prefix in its ExtensionConfig. Both sides ignore
    fields that they do not know.
  title: Runtime SDK hooks
  version: v0.1.0
openapi: 3.0.0
paths:
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/afterclusterupgrade/{name}:
    post:
      description: Use it to run conformance tests, for example. Blocking delays the
        next upgrade.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.AfterClusterUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.AfterClusterUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.AfterClusterUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called once the control plane and all workers are upgraded.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: AfterClusterUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/aftercontrolplaneinitialized/{name}:
    post:
      description: The API server of the workload cluster is reachable, so add-ons
        can be installed. It cannot block; a failed call is repeated.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.AfterControlPlaneInitialized
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.AfterControlPlaneInitializedRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.AfterControlPlaneInitializedResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called when the control plane is reachable for the first time.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: AfterControlPlaneInitialized
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/aftercontrolplaneupgrade/{name}:
    post:
      description: Every control plane Machine runs the new version. Blocking delays
        the rest of the upgrade.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.AfterControlPlaneUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.AfterControlPlaneUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.AfterControlPlaneUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called after each step of the control plane's upgrade.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: AfterControlPlaneUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/afterworkersupgrade/{name}:
    post:
      description: Every worker runs the new version. Blocking delays the rest of
        the upgrade.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.AfterWorkersUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.AfterWorkersUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.AfterWorkersUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called after each step of the workers' upgrade.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: AfterWorkersUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeclustercreate/{name}:
    post:
      description: The Cluster object exists, but nothing has been provisioned. Blocking
        delays provisioning, for example until there is quota.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.BeforeClusterCreate
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.BeforeClusterCreateRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.BeforeClusterCreateResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before anything is provisioned for a new Cluster.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: BeforeClusterCreate
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeclusterdelete/{name}:
    post:
      description: The workload cluster still runs. Blocking delays the deletion,
        for example until a backup is done.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.BeforeClusterDelete
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.BeforeClusterDeleteRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.BeforeClusterDeleteResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before a deleted Cluster is torn down.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: BeforeClusterDelete
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeclusterupgrade/{name}:
    post:
      description: A new Kubernetes version was requested and no Machine has changed
        yet. Blocking delays the whole upgrade.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.BeforeClusterUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.BeforeClusterUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.BeforeClusterUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called once before an upgrade starts.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: BeforeClusterUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/beforecontrolplaneupgrade/{name}:
    post:
      description: The request has the versions of this step. Blocking keeps the control
        plane at its current version.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.BeforeControlPlaneUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.BeforeControlPlaneUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.BeforeControlPlaneUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before each step of the control plane's upgrade.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: BeforeControlPlaneUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/beforeworkersupgrade/{name}:
    post:
      description: The request has the versions of this step. Blocking keeps the workers
        at their current version.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.BeforeWorkersUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.BeforeWorkersUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.BeforeWorkersUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before each step of the workers' upgrade.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: BeforeWorkersUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/canupdatemachine/{name}:
    post:
      description: If the patches turn the current objects into the desired ones,
        the Machine is updated instead of replaced.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.CanUpdateMachine
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.CanUpdateMachineRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.CanUpdateMachineResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Asks which changes to a Machine an extension can make in place.
      tags:
      - In-Place Update Hooks
      x-runtime-hook: CanUpdateMachine
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/canupdatemachineset/{name}:
    post:
      description: If the patches turn the current objects into the desired ones,
        its Machines are updated instead of replaced.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.CanUpdateMachineSet
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.CanUpdateMachineSetRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.CanUpdateMachineSetResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Asks which changes to a MachineSet an extension can make in place.
      tags:
      - In-Place Update Hooks
      x-runtime-hook: CanUpdateMachineSet
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/discovervariables/{name}:
    post:
      description: The definitions are added to those of the ClusterClass, and the
        values in each Cluster are validated against them.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.DiscoverVariables
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.DiscoverVariablesRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.DiscoverVariablesResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Lists the variables that an extension's patches read.
      tags:
      - Topology Mutation Hooks
      x-runtime-hook: DiscoverVariables
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/discovery:
    post:
      description: Every extension implements this hook. It is called when the ExtensionConfig
        or its CA changes, about once a minute, and after a handler returns HTTP 404.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.Discovery
      parameters:
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/hooks.DiscoveryRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/hooks.DiscoveryResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Lists the handlers of an extension.
      tags:
      - Discovery
      x-runtime-hook: Discovery
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/generatepatches/{name}:
    post:
      description: 'It is called on every reconcile of the topology. Equal requests
        must give equal patches: a changed patch replaces Machines.'
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.GeneratePatches
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.GeneratePatchesRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.GeneratePatchesResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Computes patches for the templates of a Cluster's topology.
      tags:
      - Topology Mutation Hooks
      x-runtime-hook: GeneratePatches
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/generateupgradeplan/{name}:
    post:
      description: A ClusterClass names the one handler to call. The last step of
        each list is the requested version.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.GenerateUpgradePlan
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.GenerateUpgradePlanRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.GenerateUpgradePlanResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Computes the steps from one Kubernetes version to another.
      tags:
      - Upgrade Plan Hooks
      x-runtime-hook: GenerateUpgradePlan
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/updatemachine/{name}:
    post:
      description: Blocking means that the update is in progress. The call is repeated
        until it passes, so it must be idempotent.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.UpdateMachine
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.UpdateMachineRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.UpdateMachineResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Updates a Machine in place.
      tags:
      - In-Place Update Hooks
      x-runtime-hook: UpdateMachine
  /hooks.runtime.cluster.x-k8s.io/v1alpha1/validatetopology/{name}:
    post:
      description: If a handler returns Failure, the topology is not applied.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha1.ValidateTopology
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.ValidateTopologyRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.ValidateTopologyResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Checks the templates of a Cluster's topology once all patches are applied.
      tags:
      - Topology Mutation Hooks
      x-runtime-hook: ValidateTopology
  /hooks.runtime.cluster.x-k8s.io/v1alpha2/afterclusterupgrade/{name}:
    post:
      description: Use it to run conformance tests, for example. Blocking delays the
        next upgrade.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha2.AfterClusterUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha2.AfterClusterUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha2.AfterClusterUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called once the control plane and all workers are upgraded.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: AfterClusterUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha2/aftercontrolplaneinitialized/{name}:
    post:
      description: The API server of the workload cluster is reachable, so add-ons
        can be installed. It cannot block; a failed call is repeated.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha2.AfterControlPlaneInitialized
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha2.AfterControlPlaneInitializedRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha2.AfterControlPlaneInitializedResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called when the control plane is reachable for the first time.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: AfterControlPlaneInitialized
  /hooks.runtime.cluster.x-k8s.io/v1alpha2/aftercontrolplaneupgrade/{name}:
    post:
      description: Every control plane Machine runs the new version. Blocking delays
        the rest of the upgrade.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha2.AfterControlPlaneUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha2.AfterControlPlaneUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha2.AfterControlPlaneUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called after each step of the control plane's upgrade.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: AfterControlPlaneUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha2/afterworkersupgrade/{name}:
    post:
      description: Every worker runs the new version. Blocking delays the rest of
        the upgrade.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha2.AfterWorkersUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha2.AfterWorkersUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha2.AfterWorkersUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called after each step of the workers' upgrade.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: AfterWorkersUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha2/beforeclustercreate/{name}:
    post:
      description: The Cluster object exists, but nothing has been provisioned. Blocking
        delays provisioning, for example until there is quota.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha2.BeforeClusterCreate
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha2.BeforeClusterCreateRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha2.BeforeClusterCreateResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before anything is provisioned for a new Cluster.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: BeforeClusterCreate
  /hooks.runtime.cluster.x-k8s.io/v1alpha2/beforeclusterdelete/{name}:
    post:
      description: The workload cluster still runs. Blocking delays the deletion,
        for example until a backup is done.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha2.BeforeClusterDelete
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha2.BeforeClusterDeleteRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha2.BeforeClusterDeleteResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before a deleted Cluster is torn down.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: BeforeClusterDelete
  /hooks.runtime.cluster.x-k8s.io/v1alpha2/beforeclusterupgrade/{name}:
    post:
      description: A new Kubernetes version was requested and no Machine has changed
        yet. Blocking delays the whole upgrade.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha2.BeforeClusterUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha2.BeforeClusterUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha2.BeforeClusterUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called once before an upgrade starts.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: BeforeClusterUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha2/beforecontrolplaneupgrade/{name}:
    post:
      description: The request has the versions of this step. Blocking keeps the control
        plane at its current version.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha2.BeforeControlPlaneUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha2.BeforeControlPlaneUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha2.BeforeControlPlaneUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before each step of the control plane's upgrade.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: BeforeControlPlaneUpgrade
  /hooks.runtime.cluster.x-k8s.io/v1alpha2/beforeworkersupgrade/{name}:
    post:
      description: The request has the versions of this step. Blocking keeps the workers
        at their current version.
      operationId: hooks.runtime.cluster.x-k8s.io.v1alpha2.BeforeWorkersUpgrade
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha2.BeforeWorkersUpgradeRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha2.BeforeWorkersUpgradeResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before each step of the workers' upgrade.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: BeforeWorkersUpgrade
  /hooks.sdk.runtime.cluster.x-k8s.io/v1alpha1/afterclusterdelete/{name}:
    post:
      description: The Cluster's Machines and infrastructure are gone, so whatever
        was reserved for it can be freed. Blocking keeps the Cluster object, and so
        its name and its namespace. It is not called when a Cluster is moved.
      operationId: hooks.sdk.runtime.cluster.x-k8s.io.v1alpha1.AfterClusterDelete
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.AfterClusterDeleteRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.AfterClusterDeleteResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called after a deleted Cluster has been torn down.
      tags:
      - Lifecycle Hooks
      x-runtime-hook: AfterClusterDelete
  /hooks.sdk.runtime.cluster.x-k8s.io/v1alpha1/beforemachinecreate/{name}:
    post:
      description: The Machine object exists, but it has no server. Blocking delays
        provisioning, for example until there is quota. It is not called for the Machines
        of a MachinePool, or for a Machine that was moved or restored.
      operationId: hooks.sdk.runtime.cluster.x-k8s.io.v1alpha1.BeforeMachineCreate
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.BeforeMachineCreateRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.BeforeMachineCreateResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before anything is provisioned for a new Machine.
      tags:
      - Machine Hooks
      x-runtime-hook: BeforeMachineCreate
  /hooks.sdk.runtime.cluster.x-k8s.io/v1alpha1/beforemachinedrain/{name}:
    post:
      description: 'Blocking keeps the Node''s Pods running, and also delays the rollout
        or the repair that deleted the Machine. It is not called if Cluster API skips
        the drain: for a Machine without a Node, for the last control plane Machine,
        and while the Cluster is deleted.'
      operationId: hooks.sdk.runtime.cluster.x-k8s.io.v1alpha1.BeforeMachineDrain
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.BeforeMachineDrainRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.BeforeMachineDrainResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called before the Node of a deleted Machine is drained.
      tags:
      - Machine Hooks
      x-runtime-hook: BeforeMachineDrain
  /hooks.sdk.runtime.cluster.x-k8s.io/v1alpha1/beforemachineterminate/{name}:
    post:
      description: Blocking keeps the server, for example until its logs are copied.
        It also delays the rollout, the repair or the Cluster's deletion that deleted
        the Machine.
      operationId: hooks.sdk.runtime.cluster.x-k8s.io.v1alpha1.BeforeMachineTerminate
      parameters:
      - description: The handler's name, as Discovery gave it.
        in: path
        name: name
        required: true
        schema:
          type: string
      - description: How long the caller waits, such as 10s.
        in: query
        name: timeout
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/v1alpha1.BeforeMachineTerminateRequest'
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/v1alpha1.BeforeMachineTerminateResponse'
          description: The answer, whether its status is Success or Failure.
      summary: Called after the drain of a deleted Machine, before its infrastructure
        is deleted.
      tags:
      - Machine Hooks
      x-runtime-hook: BeforeMachineTerminate
