#!/usr/bin/env bash
# Usage: release.sh images|all
# Fills $DIST with the images, or with all of a release. Reads VERSION, REGISTRY and PLATFORMS; `all` needs kubectl.
set -euo pipefail
cd "$(dirname "$0")/.."
what=$1
: "${VERSION:?}" "${REGISTRY:?}" "${PLATFORMS:?}" "${DIST:?}"
module=$(go list -m)

# Everything is built here first, so that a failure does not leave an incomplete release.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
out=$scratch/out
mkdir "$out"

# Usage: compile PACKAGE OS/ARCH FILE
compile() {
  hack/progress.sh "Building $1 for $2" env CGO_ENABLED=0 GOOS="${2%/*}" GOARCH="${2#*/}" \
    go build -trimpath -ldflags "-s -w -buildid= -X $module/internal/cli/cmd/version.release=$VERSION" -o "$3" "$1"
}

# Usage: pack NAME PACKAGE
pack() {
  local platform binary binaries=()
  for platform in $PLATFORMS; do
    [[ $platform == linux/* ]] || continue
    binary=$scratch/$1-linux-${platform#*/}
    compile "$2" "$platform" "$binary"
    binaries+=("${platform#*/}=$binary")
  done
  ((${#binaries[@]})) || { echo "PLATFORMS names no linux/ARCH to build the images for" >&2; exit 2; }
  go -C hack/image run . --name "$REGISTRY/$1:$VERSION" --entrypoint "/$1" --output "$out/$1.oci.tar" "${binaries[@]}"
}

pack runtime-sdk .
pack test-extension ./test/extension

if [[ $what == all ]]; then
  mv "$scratch"/runtime-sdk-linux-* "$out"
  for platform in $PLATFORMS; do
    case $platform in
    linux/*) ;;
    windows/*) compile . "$platform" "$out/runtime-sdk-${platform/\//-}.exe" ;;
    *) compile . "$platform" "$out/runtime-sdk-${platform/\//-}" ;;
    esac
  done
  hack/manifests.sh "$out"
  cp docs/openapi.yaml LICENSE "$out"
  checksum=(sha256sum)
  command -v sha256sum >/dev/null || checksum=(shasum -a 256)
  # The files in clusterctl/ are copies.
  (cd "$out" && for file in *; do [[ -d $file ]] || "${checksum[@]}" -- "$file"; done) >"$scratch/SHA256SUMS"
  mv "$scratch/SHA256SUMS" "$out"
fi

mkdir -p "$DIST"
cp -R "$out"/* "$DIST"
echo "Wrote $DIST"
