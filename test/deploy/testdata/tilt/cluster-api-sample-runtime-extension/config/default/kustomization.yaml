namespace: sample-system
resources:
- deployment.yaml
