apiVersion: v1
kind: Namespace
metadata:
  name: system
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
spec:
  selector:
    matchLabels: {app: sample}
  template:
    metadata:
      labels: {app: sample}
    spec:
      containers:
      - name: sidecar
        image: sidecar
      - name: extension
        image: controller:latest
        args: ["--pools=${EXP_MACHINE_POOL:=false}", "--level=${LEVEL:=2}"]
