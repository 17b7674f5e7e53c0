# Upgrade production Clusters only with an approval, and only on Saturday night.
# For Clusters without a ClusterClass, use reject mode (docs/policies.md): a paused control plane does not repair itself.
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata:
  name: weekend-with-approval
spec:
  hooks: [BeforeClusterUpgrade]
  clusterSelector:
    matchLabels: {env: production}
  steps:
  # The approval comes first, so that it can be given during the week.
  - name: sign-off
    approval: {}
  - name: weekend
    window:
      days: [Saturday]
      start: "22:00"
      duration: 6h
      timeZone: Europe/Berlin
      except:
      - {from: "2027-12-20", to: "2028-01-02"}
