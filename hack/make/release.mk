VERSION ?= dev
REGISTRY ?= ghcr.io/capi-runtime
DIST ?= $(CURDIR)/dist/$(VERSION)
RELEASE = VERSION='$(VERSION)' REGISTRY='$(REGISTRY)' DIST='$(DIST)' PLATFORMS='$(PLATFORMS)' hack/release.sh

.PHONY: image
image: PLATFORMS ?= linux/$(shell go env GOHOSTARCH)
image: ## Build the OCI images into dist/VERSION, with no daemon
	@$(RELEASE) images

# The steps are not prerequisites, because `make -k` would run those after a failure, and `make -j` all at once.
.PHONY: release release-version release-files
release: release-version ## Record the API baselines and build all of VERSION into dist/VERSION
	@$(MAKE) baselines
	@$(MAKE) release-files
	cp $(DIST)/metadata.yaml config/clusterctl/metadata.yaml

.PHONY: manifests
manifests: release-version ## Write only the manifests, the clusterctl providers and the Helm chart of VERSION into dist/VERSION
	@$(WITH_CONTROL_PLANE) VERSION='$(VERSION)' REGISTRY='$(REGISTRY)' hack/manifests.sh '$(DIST)'
	@echo "Wrote $(DIST)"

release-version:
	@[[ '$(VERSION)' =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$$ ]] || \
		{ echo "VERSION is '$(VERSION)': pass one such as VERSION=v1.2.3 or VERSION=v1.2.3-rc.1" >&2; exit 2; }

release-files: PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
release-files: release-version
	@$(WITH_CONTROL_PLANE) $(RELEASE) all

# The compatibility check runs first, so that a release cannot record a breaking change by mistake. ALLOW_BREAKING=1 skips it.
.PHONY: baselines
baselines: $(API_BASELINE) ## Record the hooks and the Go API that later changes must stay compatible with
	$(if $(filter v%,$(VERSION)),sed -i.bak 's/^const Release = .*/const Release = "$(VERSION)"/' internal/hooks/hookcatalog/document.go && rm internal/hooks/hookcatalog/document.go.bak)
	@$(MAKE) generate-openapi-document $(if $(ALLOW_BREAKING),,verify-compatibility)
	cp docs/openapi.yaml $(BASELINES)/openapi.yaml
	$(API_BASELINE) write $(BASELINES) $(PUBLIC_PACKAGES)
