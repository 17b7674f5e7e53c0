#!/usr/bin/env bash
# Compiles the library against the next minor releases of controller-runtime and Kubernetes, without changing go.mod.
set -euo pipefail
cd "$(dirname "$0")/.."

controller_runtime=v0.25.3
kubernetes=v0.37.2

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp go.mod go.sum "$scratch"
export GOFLAGS="${GOFLAGS:-} -modfile=$scratch/go.mod -mod=mod"

go get sigs.k8s.io/controller-runtime@$controller_runtime \
  k8s.io/{api,apiextensions-apiserver,apimachinery,apiserver,client-go,component-base}@$kubernetes 2>"$scratch/log" ||
  { cat "$scratch/log" >&2; exit 1; }
# The code is only compiled, so optimisation is turned off.
go build -gcflags='all=-N -l -dwarf=false' ./api/... ./exp/...
echo "The library compiles with $(go list -m sigs.k8s.io/controller-runtime k8s.io/client-go | paste -sd' ' -)"
