# The manager, with a client certificate. Next to upstream Cluster API, start from config/default instead.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
- ../../../config/standalone
- client_certificate.yaml

patches:
- target: {kind: Deployment}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --runtime-extension-client-cert-file=/client/tls.crt}
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --runtime-extension-client-key-file=/client/tls.key}
    - {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: client, mountPath: /client, readOnly: true}}
    - {op: add, path: /spec/template/spec/volumes/-, value: {name: client, secret: {secretName: runtime-sdk-client-tls}}}
