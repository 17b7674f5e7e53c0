name: sample-extension
config:
  image: "gcr.io/k8s-staging-cluster-api/sample-extension"
  container_name: "extension"
  live_reload_deps: ["main.go", "handlers",]
  label: sample-extension
  resource_deps: ["capi_controller"]
  additional_resources: [
     "extensionconfig.yaml"
  ]
