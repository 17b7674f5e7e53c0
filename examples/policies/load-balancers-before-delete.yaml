# Do not tear a cluster down while it has LoadBalancer Services, whose cloud resources would be left behind.
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata:
  name: load-balancers-before-delete
spec:
  hooks: [BeforeClusterDelete]
  when: has(cluster.spec.controlPlaneEndpoint)
  steps:
  - name: no-load-balancers
    check:
      objects: {in: Workload, apiVersion: v1, kind: Service, allNamespaces: true, allowEmpty: true}
      expression: objects.all(s, s.spec.type != 'LoadBalancer')
      messageExpression: >-
        'delete these Services first: ' +
        objects.filter(s, s.spec.type == 'LoadBalancer').map(s, s.metadata.namespace + '/' + s.metadata.name).join(', ')
