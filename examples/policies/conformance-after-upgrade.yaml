# Run the conformance tests after an upgrade. Until they pass, the next upgrade waits.
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata:
  name: conformance-after-upgrade
spec:
  hooks: [AfterClusterUpgrade]
  steps:
  - name: conformance
    job:
      namespace: hooks
      kubeconfig: true
      template:
        spec:
          activeDeadlineSeconds: 14400
          template:
            spec:
              containers:
              - name: conformance
                # An image of your own that has a shell and hydrophone, which exits with a failure if a test fails.
                image: registry.example.com/hydrophone:1.0
                command: [sh, -c, 'hydrophone --conformance --conformance-image "registry.k8s.io/conformance:$HOOK_TO_VERSION"']
