# The schemas of the variable builtin. The value of a variable can be any JSON, so no Go type of a hook refers to them.
v1alpha1.Builtins:
  description: >-
    Builtins is the value of the variable named builtin. A request's has cluster. An item's has controlPlane,
    machineDeployment or machinePool, and is merged with the request's.
  type: object
  properties:
    cluster:
      description: cluster describes the Cluster.
      allOf: [{$ref: '#/components/schemas/v1alpha1.ClusterBuiltins'}]
    controlPlane:
      description: controlPlane is set for the control plane's template and for that of its machines.
      allOf: [{$ref: '#/components/schemas/v1alpha1.ControlPlaneBuiltins'}]
    machineDeployment:
      description: machineDeployment is set for the templates of a MachineDeployment.
      allOf: [{$ref: '#/components/schemas/v1alpha1.WorkerBuiltins'}]
    machinePool:
      description: machinePool is set for the templates of a MachinePool.
      allOf: [{$ref: '#/components/schemas/v1alpha1.WorkerBuiltins'}]
v1alpha1.ClusterBuiltins:
  description: ClusterBuiltins describes the Cluster.
  type: object
  properties:
    name: {type: string, description: name is the Cluster's name.}
    namespace: {type: string, description: namespace is the Cluster's namespace.}
    uid: {type: string, description: uid is the Cluster's UID.}
    metadata: &metadata
      description: metadata holds the object's labels and annotations.
      allOf: [{$ref: '#/components/schemas/v1beta2.ObjectMeta'}]
    topology:
      description: topology describes the Cluster's topology.
      type: object
      properties:
        version:
          description: >-
            version is the desired version, and changes at the start of an upgrade. In a patch, use the version of
            the control plane or of the workers instead.
          type: string
        classRef:
          description: classRef names the ClusterClass.
          type: object
          properties: {name: {type: string}, namespace: {type: string}}
        class: {type: string, description: class is the same as classRef.name.}
        classNamespace: {type: string, description: classNamespace is the same as classRef.namespace.}
    network:
      description: network describes the Cluster's network.
      type: object
      properties:
        serviceDomain: {type: string, description: serviceDomain is the DNS domain of Services.}
        services: {type: array, items: {type: string}, description: services are the CIDR blocks of Services.}
        pods: {type: array, items: {type: string}, description: pods are the CIDR blocks of Pods.}
v1alpha1.ControlPlaneBuiltins:
  description: ControlPlaneBuiltins describes the control plane.
  type: object
  properties:
    name: {type: string, description: name is the control plane's name.}
    version: {type: string, description: version is the Kubernetes version that the control plane is set to.}
    replicas: &replicas {type: integer, format: int32, description: replicas is absent if the topology does not set it.}
    metadata: *metadata
    machineTemplate:
      description: machineTemplate is set if the control plane has machines.
      type: object
      properties:
        infrastructureRef: &infrastructureRef
          description: infrastructureRef names the infrastructure provider's object.
          type: object
          properties: {name: {type: string}}
v1alpha1.WorkerBuiltins:
  description: WorkerBuiltins describes a MachineDeployment or a MachinePool.
  type: object
  properties:
    name: {type: string, description: name is the name of the object.}
    topologyName: {type: string, description: topologyName is its name in the Cluster's topology.}
    class: {type: string, description: class is the name of its class in the ClusterClass.}
    version: {type: string, description: version is the Kubernetes version that the workers are set to.}
    replicas: *replicas
    metadata: *metadata
    infrastructureRef: *infrastructureRef
    bootstrap:
      description: bootstrap describes how the workers are bootstrapped.
      type: object
      properties:
        configRef:
          description: configRef names the bootstrap provider's object.
          type: object
          properties: {name: {type: string}}
