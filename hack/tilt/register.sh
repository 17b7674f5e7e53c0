#!/usr/bin/env bash
# Usage: register.sh SANDBOX SECRET CERT_DIR
# Applies the ExtensionConfigs in $MANIFEST with a Secret that holds their CA, and waits until they are discovered.
set -euo pipefail
kubectl=("$1/bin/kubectl" --kubeconfig "$1/kubeconfig")

"${kubectl[@]}" create secret generic "$2" --namespace default --from-file "$3/ca.crt" --dry-run=client -o yaml | "${kubectl[@]}" apply -f -
"${kubectl[@]}" apply -f - <<<"$MANIFEST"
"${kubectl[@]}" wait --for condition=Discovered --timeout 2m -f - <<<"$MANIFEST" ||
  { "${kubectl[@]}" describe -f - <<<"$MANIFEST"; exit 1; }
