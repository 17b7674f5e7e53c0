name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v4
      with:
        # A test builds the first release from the history.
        fetch-depth: 0
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache-dependency-path: "**/go.sum"
    - uses: mamba-org/setup-micromamba@v2
    - name: Let the deployment tests make user namespaces
      run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
    - run: .ci/run

  release:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ github.ref_name }}
    steps:
    - uses: actions/checkout@v4
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache-dependency-path: "**/go.sum"
    - uses: mamba-org/setup-micromamba@v2
    - name: Build
      run: |
        export REGISTRY="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
        echo "REGISTRY=$REGISTRY" >>"$GITHUB_ENV"
        make release
    - name: Check that the tagged commit holds this release's API baselines
      run: git add --all && git diff --cached --stat --exit-code
    - name: Publish
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        skopeo login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
        for image in runtime-sdk test-extension; do
          skopeo copy --all --preserve-digests "oci-archive:dist/$VERSION/$image.oci.tar" "docker://$REGISTRY/$image:$VERSION"
        done
        flags=(--verify-tag --generate-notes)
        [[ $VERSION != *-* ]] || flags+=(--prerelease)
        helm registry login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
        helm push "dist/$VERSION"/runtime-sdk-*.tgz "oci://$REGISTRY/charts"
        rm -r "dist/$VERSION/clusterctl"
        gh release create "$VERSION" "${flags[@]}" "dist/$VERSION"/*
