# Definitions, each with values that fit it. The random ClusterClasses share them out between themselves and their extensions.
- definition: {name: size, required: false, schema: {openAPIV3Schema: {type: string, default: small, enum: [small, large, "yes", "010"]}}}
  values: [large, "yes", "010"]
- definition: {name: count, required: true, schema: {openAPIV3Schema: {type: integer, default: 3, minimum: 0, exclusiveMinimum: false}}}
  values: [0, 7, 12345678]
- definition: {name: ratio, required: false, schema: {openAPIV3Schema: {type: number}}}
  values: [0.5, 2, 1.0e+21]
- definition: {name: enabled, required: false, schema: {openAPIV3Schema: {type: boolean, default: true}}}
  values: [true, false]
- definition:
    name: proxy
    required: false
    schema:
      openAPIV3Schema:
        type: object
        default: {}
        x-kubernetes-validations: [{rule: "!has(self.port) || self.port > 0", reason: FieldValueInvalid}]
        properties:
          port: {type: integer, default: 3128}
          url: {type: string}
          hosts:
            type: array
            default: [{name: localhost}]
            items: {type: object, properties: {name: {type: string}, tls: {type: boolean, default: false}}}
  values: [{}, {url: "http://proxy/?a=<b>&c"}, {port: 1, hosts: [{name: a}, {name: b, tls: true}]}]
- definition:
    name: disks
    required: false
    schema:
      openAPIV3Schema:
        type: object
        additionalProperties: {type: object, properties: {gib: {x-kubernetes-int-or-string: true, default: 20}}}
  values: [{root: {}}, {root: {gib: 50%}, data: {gib: 100}}]
- definition: {name: free, required: false, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  values: [{a: {b: [1, "2", {c: ü}]}}, {}]
