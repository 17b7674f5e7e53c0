#!/usr/bin/env bash
# Usage: manifests.sh DIRECTORY
# Writes the manifests of a release in every form: plain, for clusterctl, and as a Helm chart. All come from the kustomizations.
# Reads VERSION and REGISTRY, and needs kubectl.
set -euo pipefail
mkdir -p "$1"
out=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
: "${VERSION:?}" "${REGISTRY:?}"

set_images() { sed -E "s|(image: )ghcr.io/capi-runtime/([a-z-]+):dev$|\1$REGISTRY/\2:$VERSION|"; }

# Usage: render KUSTOMIZATION
render() { "${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS/}kubectl" kustomize "$1" | set_images; }

render config/default >"$out/runtime-sdk.yaml"
render config/standalone >"$out/runtime-sdk-standalone.yaml"
render config/monitoring >"$out/runtime-sdk-monitoring.yaml"
render config/policy >"$out/runtime-sdk-policy.yaml"
render test/extension/config/default >"$out/test-extension.yaml"

IFS=. read -r major minor _ <<<"${VERSION#v}"
series="- {major: $major, minor: $minor, contract: v1beta2}"
{
  cat config/clusterctl/metadata.yaml
  grep -qFx -- "$series" config/clusterctl/metadata.yaml || echo "$series"
} >"$out/metadata.yaml"

# Usage: provider NAME FILE KUSTOMIZATION [MUTATING VALIDATING]
# Writes FILE, for a page of downloads, and a copy in a local repository. The last two arguments name its webhook configurations.
provider() {
  local repository=$out/clusterctl/runtime-extension-$1/$VERSION
  {
    render "$3"
    if (($# > 3)); then
      echo ---
      sed -e "s/@PROVIDER@/$1/g" -e "s/@MUTATING@/$4/g" -e "s/@VALIDATING@/$5/g" config/clusterctl/keep-webhooks.yaml.in | set_images
    fi
  } | namespace_variables >"$out/$2"
  mkdir -p "$repository"
  cp "$out/$2" "$repository/runtime-extension-components.yaml"
  cp "$out/metadata.yaml" "$repository"
}

# clusterctl's --target-namespace does not reach into ExtensionConfigs and NetworkPolicies. A variable does.
# shellcheck disable=SC2016
namespace_variables() {
  sed -e 's/runtime-sdk-system/${RUNTIME_SDK_NAMESPACE:=&}/g' \
    -e 's/runtime-sdk-policy-system/${RUNTIME_SDK_POLICY_NAMESPACE:=&}/g' \
    -e 's/test-extension-system/${TEST_EXTENSION_NAMESPACE:=&}/g'
}

provider runtime-sdk runtime-extension-components.yaml config/default runtime-sdk-lifecycle-holds runtime-sdk-lifecycle-delete-guard
provider runtime-sdk-policy runtime-sdk-policy-components.yaml config/clusterctl/policy runtime-sdk-policy runtime-sdk-policy
provider test-extension test-extension-components.yaml test/extension/config/clusterctl

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chart=$scratch/runtime-sdk
cp -R config/chart "$chart"
sed -e '/^#/d' -e "s/^version: .*/version: ${VERSION#v}/" -e "s/^appVersion: .*/appVersion: $VERSION/" config/chart/Chart.yaml >"$chart/Chart.yaml"
sed "s|ghcr.io/capi-runtime/|$REGISTRY/|" config/chart/values.yaml >"$chart/values.yaml"
mkdir "$chart/manifests"
cp "$out"/runtime-sdk{,-standalone,-monitoring,-policy}.yaml "$chart/manifests"
cp config/policy/kubeconfigs/binding.yaml "$chart/manifests/policy-kubeconfigs.yaml"
COPYFILE_DISABLE=1 tar -czf "$out/runtime-sdk-${VERSION#v}.tgz" -C "$scratch" runtime-sdk
