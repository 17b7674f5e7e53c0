apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: shop}
spec:
  topology:
    classRef: {name: managed}
    version: v1.34.1
    controlPlane: {replicas: 3}
    variables: [{name: region, value: north}]
    workers:
      machineDeployments:
      - {class: general, name: web, replicas: 2}
      - {class: general, name: db, variables: {overrides: [{name: size, value: large}]}}
      machinePools:
      - {class: general, name: pool-a, replicas: 2}
