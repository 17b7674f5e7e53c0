# `make release` fills in the versions, and adds the rendered kustomizations as manifests/. The templates only edit those.
apiVersion: v2
name: runtime-sdk
description: Lifecycle hooks and hook policies for Cluster API
type: application
version: 0.0.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
home: https://github.com/capi-runtime/runtime-sdk
