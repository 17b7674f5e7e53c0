#!/usr/bin/env bash
# Installs cert-manager into $KUBE_CONTEXT, unless the cluster has it, and waits until it admits an Issuer.
set -euo pipefail
kubectl=(kubectl --context "$KUBE_CONTEXT")

if [[ -z $("${kubectl[@]}" get crd certificates.cert-manager.io --ignore-not-found -o name) ]]; then
  "${kubectl[@]}" apply -f https://github.com/cert-manager/cert-manager/releases/download/v1.21.3/cert-manager.yaml
fi

# Its webhook refuses requests for a while after its Pod is ready.
issuer='{"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "metadata": {"generateName": "probe-"}, "spec": {"selfSigned": {}}}'
until "${kubectl[@]}" create --namespace default --dry-run=server -f - <<<"$issuer"; do
  ((SECONDS < 300)) || { echo "cert-manager is not ready after 5 minutes" >&2; exit 1; }
  sleep 3
done
