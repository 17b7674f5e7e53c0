---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: hookruns.sdk.runtime.cluster.x-k8s.io
spec:
  group: sdk.runtime.cluster.x-k8s.io
  names:
    kind: HookRun
    listKind: HookRunList
    plural: hookruns
    singular: hookrun
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policy
      name: Policy
      priority: 1
      type: string
    - jsonPath: .spec.cluster.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.cluster.name
      name: Cluster
      type: string
    - jsonPath: .spec.hook
      name: Hook
      type: string
    - jsonPath: .spec.toVersion
      name: Version
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.step
      name: Step
      type: string
    - jsonPath: .spec.approvals[0].user
      name: Approver
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.machine.name
      name: Machine
      priority: 1
      type: string
    - jsonPath: .status.slot.state
      name: Slot
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HookRun records one policy for one Cluster, hook, pair of versions
          and Machine. The policy extension creates it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: HookRunSpec says what a run is about, and what users have
              decided. It cannot be edited.
            properties:
              approvals:
                description: approvals has the latest approvals, newest first.
                items:
                  description: Approval records who approved a step.
                  properties:
                    step:
                      type: string
                    stepHash:
                      description: stepHash identifies the step's content. The approval
                        lapses if that changes.
                      type: string
                    time:
                      format: date-time
                      type: string
                    user:
                      type: string
                  required:
                  - step
                  - stepHash
                  - time
                  - user
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              cluster:
                description: ObjectReference identifies one object, and not a later
                  one with the same name.
                properties:
                  name:
                    maxLength: 253
                    type: string
                  namespace:
                    maxLength: 63
                    type: string
                  uid:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                required:
                - name
                - namespace
                - uid
                type: object
              fromVersion:
                description: fromVersion is set for hooks that are called before an
                  upgrade.
                maxLength: 256
                type: string
              hook:
                maxLength: 64
                type: string
              machine:
                description: machine is set for Machine hooks.
                properties:
                  name:
                    maxLength: 253
                    type: string
                  namespace:
                    maxLength: 63
                    type: string
                  uid:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                required:
                - name
                - namespace
                - uid
                type: object
              policy:
                description: policy is the name of the HookPolicy.
                maxLength: 253
                type: string
              retries:
                description: retries has the latest retries, newest first.
                items:
                  description: Retry records who allowed another attempt of a step's
                    Job.
                  properties:
                    attempt:
                      description: attempt is the one that failed.
                      format: int32
                      type: integer
                    step:
                      type: string
                    time:
                      format: date-time
                      type: string
                    user:
                      type: string
                  required:
                  - attempt
                  - step
                  - time
                  - user
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              toVersion:
                description: toVersion is set for hooks that are called before or
                  after an upgrade.
                maxLength: 256
                type: string
            required:
            - cluster
            - hook
            - policy
            type: object
          status:
            description: HookRunStatus is the progress of a run.
            properties:
              jobs:
                description: jobs has the latest attempts of the job steps, newest
                  first.
                items:
                  description: JobAttempt is one Job of a job step.
                  properties:
                    attempt:
                      description: attempt counts the Jobs of the run, from 1.
                      format: int32
                      type: integer
                    finishTime:
                      format: date-time
                      type: string
                    job:
                      description: job is set once the Job exists.
                      properties:
                        name:
                          maxLength: 253
                          type: string
                        namespace:
                          maxLength: 63
                          type: string
                        uid:
                          description: |-
                            UID is a type that holds unique ID values, including UUIDs.  Because we
                            don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                            intent and helps make sure that UIDs and names do not get conflated.
                          type: string
                      required:
                      - name
                      - namespace
                      - uid
                      type: object
                    message:
                      description: message says why the Job failed, or why it cannot
                        start.
                      type: string
                    requestTime:
                      format: date-time
                      type: string
                    state:
                      description: state is Requested, Created, Started, Canceling,
                        Complete, Failed or Canceled.
                      type: string
                    step:
                      type: string
                    stepHash:
                      description: stepHash identifies the step's content. The result
                        lapses if that changes.
                      type: string
                  required:
                  - attempt
                  - requestTime
                  - state
                  - step
                  - stepHash
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lastUpdateTime:
                description: lastUpdateTime is when a call last changed the run, or
                  when the run got its slot.
                format: date-time
                type: string
              message:
                description: message says what the run waits for.
                type: string
              phase:
                description: phase is Waiting, Failed, Passed, WouldBlock or Abandoned.
                type: string
              rejected:
                description: rejected is true if the change of version was denied.
                  The run then goes on waiting until the change is applied again.
                type: boolean
              request:
                description: request is the hook's request as JSON, without its Cluster
                  and Machine.
                maxLength: 65536
                type: string
              slot:
                description: slot is the run's place under a limit step.
                properties:
                  queueTime:
                    description: queueTime orders the queue.
                    format: date-time
                    type: string
                  state:
                    description: state is Queued, Reserved, Upgrading or Released.
                    type: string
                required:
                - queueTime
                - state
                type: object
              step:
                description: step is the first step that is not met.
                type: string
              steps:
                description: steps has the policy's steps, in order.
                items:
                  description: StepStatus is the state of a step after the last call.
                  properties:
                    hash:
                      description: hash identifies the step's content.
                      type: string
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    name:
                      type: string
                    state:
                      description: state is Met, Waiting, Failed, Error or NotReached.
                      type: string
                    trueSince:
                      description: trueSince is when the expression of a check with
                        `for` became true.
                      format: date-time
                      type: string
                    type:
                      description: type is check, window, approval, limit or job.
                      type: string
                  required:
                  - hash
                  - lastTransitionTime
                  - name
                  - state
                  - type
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.policy
    - jsonPath: .spec.cluster.namespace
    - jsonPath: .spec.cluster.name
    - jsonPath: .status.phase
    - jsonPath: .status.slot.state
    served: true
    storage: true
    subresources:
      status: {}
