#!/usr/bin/env bash
# Usage: install-providers.sh PROVIDER..., named as in enable_providers
# Installs upstream Cluster API and the providers that $KUBE_CONTEXT lacks. clusterctl reads substitutions from the environment.
set -euo pipefail
version=v1.14.2
kubectl=(kubectl --context "$KUBE_CONTEXT")
inventory=providers.clusterctl.cluster.x-k8s.io

installed=
if [[ -n $("${kubectl[@]}" get crd $inventory --ignore-not-found -o name) ]]; then
  installed=$("${kubectl[@]}" get $inventory --all-namespaces -o 'jsonpath={.items[*].metadata.name}')
fi

flags=()
[[ " $installed " == *" cluster-api "* ]] || flags+=(--core "cluster-api:$version")
for provider; do
  case $provider in
  core) continue ;;
  *-bootstrap) type=bootstrap ;;
  *-control-plane) type=control-plane ;;
  *) type=infrastructure ;;
  esac
  name=${provider%"-$type"}
  [[ " $installed " != *" $type-$name "* ]] || continue
  # These are released together with the core.
  case $name in docker | kubeadm | in-memory) name+=:$version ;; esac
  flags+=("--$type" "$name")
done

((${#flags[@]})) || { echo "Every provider is installed"; exit; }
clusterctl init --kubeconfig-context "$KUBE_CONTEXT" --wait-providers "${flags[@]}"
