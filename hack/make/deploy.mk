VERSION ?= dev
REGISTRY ?= ghcr.io/capi-runtime
DIST ?= $(CURDIR)/dist/$(VERSION)
RELEASE = VERSION='$(VERSION)' REGISTRY='$(REGISTRY)' DIST='$(DIST)' PLATFORMS='$(PLATFORMS)' hack/release.sh

.PHONY: image
image: PLATFORMS ?= linux/$(shell go env GOHOSTARCH)
image: ## Build the OCI images into dist/VERSION, with no daemon
	@$(RELEASE) images

.PHONY: release release-version release-files
release: release-version baselines release-files ## Record the API baselines and build all of VERSION into dist/VERSION

release-version:
	@[[ '$(VERSION)' =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$$ ]] || \
		{ echo "VERSION is '$(VERSION)': pass one such as VERSION=v1.2.3 or VERSION=v1.2.3-rc.1" >&2; exit 2; }

release-files: PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
release-files: release-version
	@$(WITH_CONTROL_PLANE) $(RELEASE) all

.PHONY: test-deploy
test-deploy: ## Run the images, manifests, alerts and Tiltfile against real parts (Linux only)
	@hack/deploy-tools.sh $(TOOLS)/deploy
	$(WITH_CONTROL_PLANE) PATH="$(TOOLS)/deploy/bin:$$KUBEBUILDER_ASSETS:$$PATH" go -C test/deploy test -count=1 -timeout 30m $(TESTFLAGS) ./...

.PHONY: verify-next
verify-next: ## Compile the library against the next controller-runtime and Kubernetes
	@hack/progress.sh "Compiling against the next controller-runtime" hack/verify-next-dependencies.sh
