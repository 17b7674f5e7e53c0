---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    sdk.runtime.cluster.x-k8s.io/owned: "true"
  name: extensionconfigs.runtime.cluster.x-k8s.io
spec:
  group: runtime.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: ExtensionConfig
    listKind: ExtensionConfigList
    plural: extensionconfigs
    shortNames:
    - ext
    singular: extensionconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Discovered')].status
      name: Discovered
      type: string
    - jsonPath: .status.endpoint
      name: Endpoint
      type: string
    - jsonPath: .status.conditions[?(@.type=='Discovered')].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ExtensionConfig registers a Runtime Extension, whose handlers
          are then discovered and called.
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
            description: spec defines how to reach the extension and which objects
              it is called for.
            properties:
              clientConfig:
                description: clientConfig defines how to reach the extension.
                properties:
                  caBundle:
                    description: |-
                      caBundle contains the PEM-encoded CA certificates that verify the extension's serving certificate.
                      If it is empty, the system's trust roots are used.
                    format: byte
                    maxLength: 51200
                    type: string
                  service:
                    description: service is the Service of an extension inside the
                      cluster.
                    properties:
                      name:
                        description: name is the name of the Service.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: namespace is the namespace of the Service.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      path:
                        description: path is a prefix for the URL path of every hook.
                        maxLength: 512
                        type: string
                      port:
                        default: 443
                        description: port is the port of the Service.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                    required:
                    - name
                    - namespace
                    type: object
                  url:
                    description: 'url is the address of an extension outside the cluster:
                      https://host[:port][/path].'
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: must be of the form https://host[:port][/path]
                      rule: self.startsWith('https://') && isURL(self.split('#')[0])
                        && url(self.split('#')[0]).getHostname() != ''
                    - message: the port must be between 1 and 65535
                      rule: '!isURL(self.split(''#'')[0]) || url(self.split(''#'')[0]).getPort()
                        == '''' || (size(url(self.split(''#'')[0]).getPort()) <= 5
                        && int(url(self.split(''#'')[0]).getPort()) >= 1 && int(url(self.split(''#'')[0]).getPort())
                        <= 65535)'
                type: object
                x-kubernetes-validations:
                - message: exactly one of url and service must be set
                  rule: has(self.url) != has(self.service)
              handlerOverrides:
                description: handlerOverrides replace the timeouts and failure policies
                  that the extension suggests.
                items:
                  description: HandlerOverride overrides one handler's timeout and
                    failure policy.
                  properties:
                    failurePolicy:
                      description: failurePolicy defines what happens when the handler
                        cannot be reached or its response is invalid.
                      enum:
                      - Fail
                      - Ignore
                      type: string
                    name:
                      description: name is the name of the handler, with or without
                        the suffix .<ExtensionConfig name>.
                      maxLength: 127
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                      type: string
                    timeoutSeconds:
                      description: timeoutSeconds is how long to wait for a response.
                      format: int32
                      maximum: 30
                      minimum: 1
                      type: integer
                  required:
                  - name
                  type: object
                maxItems: 512
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              namespaceSelector:
                default: {}
                description: namespaceSelector limits calls to objects in matching
                  namespaces. Empty matches all.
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
                x-kubernetes-validations:
                - message: each of matchExpressions needs the operator In or NotIn
                    with values, or Exists or DoesNotExist without
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    has(e.values) && size(e.values) > 0 ? e.operator in [''In'', ''NotIn'']
                    : e.operator in [''Exists'', ''DoesNotExist''])'
              objectSelector:
                description: |-
                  objectSelector limits calls to objects with matching labels. Empty matches all.
                  Anyone who can edit an object's labels can bypass the extension this way.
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
                x-kubernetes-validations:
                - message: each of matchExpressions needs the operator In or NotIn
                    with values, or Exists or DoesNotExist without
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    has(e.values) && size(e.values) > 0 ? e.operator in [''In'', ''NotIn'']
                    : e.operator in [''Exists'', ''DoesNotExist''])'
              settings:
                additionalProperties:
                  type: string
                description: settings are sent with every request. If the caller sets
                  the same key, its value takes precedence.
                type: object
            required:
            - clientConfig
            type: object
          status:
            description: status is the result of discovering the extension's handlers.
            properties:
              conditions:
                description: conditions are Discovered, HooksSupported, HooksDeprecated
                  and Paused.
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
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deprecated:
                description: deprecated is ignored. It exists so that a v1beta2 object
                  exported from upstream Cluster API can be applied.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              endpoint:
                description: endpoint is the address that is called, without credentials
                  or query.
                type: string
              handlers:
                description: |-
                  handlers lists the handlers from the last successful discovery, with the timeouts and failure policies
                  that the extension suggested. It does not reflect spec.handlerOverrides.
                items:
                  description: ExtensionHandler is a discovered handler.
                  properties:
                    failurePolicy:
                      default: Fail
                      description: failurePolicy defines what happens when the handler
                        cannot be reached or its response is invalid.
                      enum:
                      - Fail
                      - Ignore
                      type: string
                    name:
                      description: name is <handler>.<ExtensionConfig name>.
                      type: string
                    requestHook:
                      description: requestHook is the hook that the handler implements.
                      properties:
                        apiVersion:
                          description: apiVersion is the hook's group and version,
                            such as hooks.runtime.cluster.x-k8s.io/v1alpha1.
                          type: string
                        hook:
                          description: hook is the name of the hook. It is not case-sensitive.
                          type: string
                      required:
                      - apiVersion
                      - hook
                      type: object
                    timeoutSeconds:
                      default: 10
                      description: timeoutSeconds is how long to wait for a response.
                      format: int32
                      maximum: 30
                      minimum: 0
                      type: integer
                  required:
                  - name
                  - requestHook
                  type: object
                maxItems: 512
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              v1beta2:
                description: v1beta2 is ignored. It exists so that a v1alpha1 object
                  exported from upstream Cluster API can be applied.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name must be a DNS-1123 label: at most 63 lower-case
            letters, digits and dashes'
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Discovered')].status
      name: Discovered
      type: string
    - jsonPath: .status.endpoint
      name: Endpoint
      type: string
    - jsonPath: .status.conditions[?(@.type=='Discovered')].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: ExtensionConfig registers a Runtime Extension, whose handlers
          are then discovered and called.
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
            description: spec defines how to reach the extension and which objects
              it is called for.
            properties:
              clientConfig:
                description: clientConfig defines how to reach the extension.
                properties:
                  caBundle:
                    description: |-
                      caBundle contains the PEM-encoded CA certificates that verify the extension's serving certificate.
                      If it is empty, the system's trust roots are used.
                    format: byte
                    maxLength: 51200
                    type: string
                  service:
                    description: service is the Service of an extension inside the
                      cluster.
                    properties:
                      name:
                        description: name is the name of the Service.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: namespace is the namespace of the Service.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      path:
                        description: path is a prefix for the URL path of every hook.
                        maxLength: 512
                        type: string
                      port:
                        default: 443
                        description: port is the port of the Service.
                        format: int32
                        maximum: 65535
                        minimum: 1
                        type: integer
                    required:
                    - name
                    - namespace
                    type: object
                  url:
                    description: 'url is the address of an extension outside the cluster:
                      https://host[:port][/path].'
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: must be of the form https://host[:port][/path]
                      rule: self.startsWith('https://') && isURL(self.split('#')[0])
                        && url(self.split('#')[0]).getHostname() != ''
                    - message: the port must be between 1 and 65535
                      rule: '!isURL(self.split(''#'')[0]) || url(self.split(''#'')[0]).getPort()
                        == '''' || (size(url(self.split(''#'')[0]).getPort()) <= 5
                        && int(url(self.split(''#'')[0]).getPort()) >= 1 && int(url(self.split(''#'')[0]).getPort())
                        <= 65535)'
                type: object
                x-kubernetes-validations:
                - message: exactly one of url and service must be set
                  rule: has(self.url) != has(self.service)
              handlerOverrides:
                description: handlerOverrides replace the timeouts and failure policies
                  that the extension suggests.
                items:
                  description: HandlerOverride overrides one handler's timeout and
                    failure policy.
                  properties:
                    failurePolicy:
                      description: failurePolicy defines what happens when the handler
                        cannot be reached or its response is invalid.
                      enum:
                      - Fail
                      - Ignore
                      type: string
                    name:
                      description: name is the name of the handler, with or without
                        the suffix .<ExtensionConfig name>.
                      maxLength: 127
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                      type: string
                    timeoutSeconds:
                      description: timeoutSeconds is how long to wait for a response.
                      format: int32
                      maximum: 30
                      minimum: 1
                      type: integer
                  required:
                  - name
                  type: object
                maxItems: 512
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              namespaceSelector:
                default: {}
                description: namespaceSelector limits calls to objects in matching
                  namespaces. Empty matches all.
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
                x-kubernetes-validations:
                - message: each of matchExpressions needs the operator In or NotIn
                    with values, or Exists or DoesNotExist without
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    has(e.values) && size(e.values) > 0 ? e.operator in [''In'', ''NotIn'']
                    : e.operator in [''Exists'', ''DoesNotExist''])'
              objectSelector:
                description: |-
                  objectSelector limits calls to objects with matching labels. Empty matches all.
                  Anyone who can edit an object's labels can bypass the extension this way.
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
                x-kubernetes-validations:
                - message: each of matchExpressions needs the operator In or NotIn
                    with values, or Exists or DoesNotExist without
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    has(e.values) && size(e.values) > 0 ? e.operator in [''In'', ''NotIn'']
                    : e.operator in [''Exists'', ''DoesNotExist''])'
              settings:
                additionalProperties:
                  type: string
                description: settings are sent with every request. If the caller sets
                  the same key, its value takes precedence.
                type: object
            required:
            - clientConfig
            type: object
          status:
            description: status is the result of discovering the extension's handlers.
            properties:
              conditions:
                description: conditions are Discovered, HooksSupported, HooksDeprecated
                  and Paused.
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
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deprecated:
                description: deprecated is ignored. It exists so that a v1beta2 object
                  exported from upstream Cluster API can be applied.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              endpoint:
                description: endpoint is the address that is called, without credentials
                  or query.
                type: string
              handlers:
                description: |-
                  handlers lists the handlers from the last successful discovery, with the timeouts and failure policies
                  that the extension suggested. It does not reflect spec.handlerOverrides.
                items:
                  description: ExtensionHandler is a discovered handler.
                  properties:
                    failurePolicy:
                      default: Fail
                      description: failurePolicy defines what happens when the handler
                        cannot be reached or its response is invalid.
                      enum:
                      - Fail
                      - Ignore
                      type: string
                    name:
                      description: name is <handler>.<ExtensionConfig name>.
                      type: string
                    requestHook:
                      description: requestHook is the hook that the handler implements.
                      properties:
                        apiVersion:
                          description: apiVersion is the hook's group and version,
                            such as hooks.runtime.cluster.x-k8s.io/v1alpha1.
                          type: string
                        hook:
                          description: hook is the name of the hook. It is not case-sensitive.
                          type: string
                      required:
                      - apiVersion
                      - hook
                      type: object
                    timeoutSeconds:
                      default: 10
                      description: timeoutSeconds is how long to wait for a response.
                      format: int32
                      maximum: 30
                      minimum: 0
                      type: integer
                  required:
                  - name
                  - requestHook
                  type: object
                maxItems: 512
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              v1beta2:
                description: v1beta2 is ignored. It exists so that a v1alpha1 object
                  exported from upstream Cluster API can be applied.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name must be a DNS-1123 label: at most 63 lower-case
            letters, digits and dashes'
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
