# Only for a cluster that has this project's CRD. Upstream Cluster API validates its own.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: extensionconfig
webhooks:
  - name: extensionconfig.sdk.runtime.cluster.x-k8s.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    matchPolicy: Equivalent
    clientConfig:
      service:
        namespace: system
        name: webhook-service
        path: /validate-extensionconfig
    rules:
      - operations: [CREATE, UPDATE]
        apiGroups: [runtime.cluster.x-k8s.io]
        apiVersions: [v1beta2]
        resources: [extensionconfigs]
