---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: hookpolicies.sdk.runtime.cluster.x-k8s.io
spec:
  group: sdk.runtime.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: HookPolicy
    listKind: HookPolicyList
    plural: hookpolicies
    singular: hookpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.hooks
      name: Hooks
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=='Valid')].status
      name: Valid
      type: string
    - jsonPath: .status.selectedClusters
      name: Clusters
      type: integer
    - jsonPath: .status.conditions[?(@.type=='ClustersCovered')].status
      name: Covered
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HookPolicy makes lifecycle hooks wait until its steps are met.
          Writing one amounts to creating Pods, so it is for admins.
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
            description: HookPolicySpec says which calls a policy applies to, and
              what they wait for.
            properties:
              clusterSelector:
                description: clusterSelector selects Clusters by their own labels,
                  which their authors control. The default is every Cluster.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              hooks:
                description: hooks names lifecycle hooks or Machine hooks, such as
                  BeforeClusterUpgrade.
                items:
                  maxLength: 64
                  type: string
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              mode:
                default: Enforce
                description: mode is Enforce, or Audit to record what would block
                  without blocking.
                enum:
                - Enforce
                - Audit
                type: string
              namespaceSelector:
                description: namespaceSelector selects Clusters by the labels of their
                  namespace. The default is every namespace.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              steps:
                description: steps are evaluated in order on every call, up to the
                  first one that is not met.
                items:
                  description: Step has a name and exactly one of the other fields.
                  properties:
                    approval:
                      description: approval waits for a user who has the verb approve
                        on this policy.
                      properties:
                        validFor:
                          description: validFor is how long an approval counts. The
                            default is 168h.
                          maxLength: 32
                          type: string
                      type: object
                    check:
                      description: check waits until a CEL expression is true.
                      properties:
                        expression:
                          description: expression is CEL over request, cluster and
                            objects, with a boolean result.
                          maxLength: 4096
                          type: string
                        for:
                          description: for is how long the expression must have been
                            true, counted from when this run first found it true.
                          maxLength: 32
                          type: string
                        message:
                          description: message explains why the step is not met.
                          maxLength: 512
                          type: string
                        messageExpression:
                          description: messageExpression is CEL that returns the message.
                            If it fails, message is used.
                          maxLength: 4096
                          type: string
                        objects:
                          description: objects says what to read into the variable
                            objects.
                          properties:
                            allNamespaces:
                              description: allNamespaces reads from every namespace.
                              type: boolean
                            allowEmpty:
                              description: allowEmpty evaluates the expression even
                                if no object is found. By default the step is then
                                not met.
                              type: boolean
                            apiVersion:
                              maxLength: 317
                              type: string
                            in:
                              description: in is Management by default, or Workload
                                to read from the workload cluster.
                              enum:
                              - Management
                              - Workload
                              type: string
                            kind:
                              maxLength: 63
                              type: string
                            name:
                              description: name selects by name. It cannot be combined
                                with selector.
                              maxLength: 253
                              type: string
                            namespace:
                              description: namespace is the Cluster's namespace by
                                default.
                              maxLength: 63
                              type: string
                            selector:
                              description: selector selects by labels. Without name
                                and selector, every object is selected.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: |-
                                          operator represents a key's relationship to a set of values.
                                          Valid operators are In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: |-
                                          values is an array of string values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                          the values array must be empty. This array is replaced during a strategic
                                          merge patch.
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: |-
                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions, whose key field is "key", the
                                    operator is "In", and the values array contains only "value". The requirements are ANDed.
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - apiVersion
                          - kind
                          type: object
                      required:
                      - expression
                      type: object
                    job:
                      description: job runs a Job and waits until it is complete.
                      properties:
                        kubeconfig:
                          description: kubeconfig gives the Job a copy of the workload
                            cluster's kubeconfig, and sets KUBECONFIG.
                          type: boolean
                        namespace:
                          description: namespace is where the Job runs. An admin must
                            have bound the role runtime-sdk-policy-jobs there.
                          maxLength: 63
                          type: string
                        template:
                          description: template is a JobTemplateSpec of batch/v1.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        validFor:
                          description: validFor is how long a complete Job counts.
                            The default is 24h.
                          maxLength: 32
                          type: string
                      required:
                      - namespace
                      - template
                      type: object
                    limit:
                      description: limit waits until few enough Clusters are upgrading
                        under this policy. It is only for BeforeClusterUpgrade.
                      properties:
                        max:
                          description: max is how many Clusters may upgrade at once.
                          format: int32
                          minimum: 1
                          type: integer
                      required:
                      - max
                      type: object
                    name:
                      description: name is a DNS label that is unique in the policy.
                      maxLength: 63
                      type: string
                    window:
                      description: window waits for a time of the week.
                      properties:
                        days:
                          description: days are the days on which the window opens,
                            such as Saturday. The default is every day.
                          items:
                            maxLength: 16
                            type: string
                          maxItems: 7
                          type: array
                          x-kubernetes-list-type: set
                        duration:
                          description: duration is how long it stays open, in elapsed
                            time. It is at most 168h.
                          maxLength: 32
                          type: string
                        except:
                          description: except lists whole days on which the window
                            is closed.
                          items:
                            description: DateRange is one or more whole days in a
                              window's time zone.
                            properties:
                              from:
                                description: from is the first day, as YYYY-MM-DD.
                                maxLength: 32
                                type: string
                              to:
                                description: to is the last day. The default is from.
                                maxLength: 32
                                type: string
                            required:
                            - from
                            type: object
                          maxItems: 100
                          type: array
                          x-kubernetes-list-type: atomic
                        start:
                          description: start is the local time at which it opens,
                            as HH:MM.
                          maxLength: 16
                          type: string
                        timeZone:
                          description: timeZone is an IANA name, such as Europe/Berlin
                            or UTC.
                          maxLength: 64
                          type: string
                      required:
                      - duration
                      - start
                      - timeZone
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              when:
                description: when is a CEL expression over request and cluster. If
                  it is false, the policy does not apply to the call.
                maxLength: 4096
                type: string
            required:
            - hooks
            - steps
            type: object
          status:
            description: HookPolicyStatus says whether a policy has the effect that
              it describes.
            properties:
              conditions:
                description: conditions has the types Valid and ClustersCovered.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              selectedClusters:
                description: selectedClusters is how many Clusters the selectors match.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
