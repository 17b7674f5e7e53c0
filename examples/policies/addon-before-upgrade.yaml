# Upgrade an add-on first, and wait until it is healthy.
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata:
  name: addon-before-upgrade
spec:
  hooks: [BeforeClusterUpgrade]
  steps:
  - name: install
    job:
      namespace: hooks
      kubeconfig: true
      template:
        spec:
          template:
            spec:
              containers:
              - name: helm
                image: alpine/helm:3.19.0
                args: [upgrade, --install, metrics-server, metrics-server, --namespace=kube-system,
                  "--repo=https://kubernetes-sigs.github.io/metrics-server", --version=3.13.0]
  - name: healthy
    check:
      objects: {in: Workload, apiVersion: apps/v1, kind: Deployment, namespace: kube-system, name: metrics-server}
      expression: objects.all(d, isTrue(d, 'Available') && d.status.?updatedReplicas.orValue(0) == d.status.replicas)
      message: metrics-server is not available at its new version
