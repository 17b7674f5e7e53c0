#!/usr/bin/env bash
# Builds a module that imports the library and is on another release of Cluster API, for each release in the arguments.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
packages=$(go list ./api/... ./exp/... | grep -v /internal/)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for version in "$@"; do
	mkdir "$scratch/$version"
	cd "$scratch/$version"
	go mod init example.com/extension 2>/dev/null
	go mod edit -require "sigs.k8s.io/cluster-api@$version" \
		-require github.com/capi-runtime/runtime-sdk@v0.0.0 -replace "github.com/capi-runtime/runtime-sdk=$root"
	{
		echo "package extension"
		for package in $packages sigs.k8s.io/cluster-api/exp/runtime/topologymutation; do
			echo "import _ \"$package\""
		done
	} >imports.go
	go mod tidy 2>log || { cat log >&2; exit 1; }
	go build .
	echo "The library compiles with $(go list -m sigs.k8s.io/cluster-api)"
done
