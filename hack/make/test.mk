.PHONY: test
test: ## Run the unit tests and those on a real API server, with the race detector
	$(WITH_CONTROL_PLANE) go test $(NO_VET) -race -timeout 30m ./...

.PHONY: test-limits
test-limits: ## Run the tests of huge inputs and answers, which are too slow under the race detector
	go test $(NO_VET) ./exp/runtime/client ./internal/cli/inputfile ./internal/cli/hookrequest
	$(WITH_CONTROL_PLANE) go test $(NO_VET) -run '^TestMemory' ./test/author ./test/e2e/fleet

# The test cache does not see files outside a test's own module, so tests that build or read those need -count=1.
.PHONY: test-peer
test-peer: ## Test against upstream Cluster API's client, server and manager
	$(WITH_CONTROL_PLANE) go -C test/peer test $(NO_VET) -count=1 -timeout 40m ./...

.PHONY: test-deploy
test-deploy: ## Run the images, manifests and Jobs on a real kubelet, and check the alerts and Tiltfile (Linux only; needs root or sudo)
	@hack/deploy-tools.sh $(TOOLS)/deploy
	$(WITH_CONTROL_PLANE) PATH="$(TOOLS)/deploy/bin:$$KUBEBUILDER_ASSETS:$$PATH" go -C test/deploy test $(NO_VET) -count=1 -timeout 45m $(TESTFLAGS) .

.PHONY: test-example test-openapi
test-example: ## Run the operator with hooks of its own on a real API server
	$(WITH_CONTROL_PLANE) go -C $(EXAMPLE) test $(NO_VET) -count=1 ./...

test-openapi: ## Check the OpenAPI documents, and traffic against them, with an independent validator
	go -C test/deploy test $(NO_VET) -count=1 ./openapi

.PHONY: test-python
test-python: ## Run the conformance check on the extension written in Python
	go build -o $(BIN)/runtime-sdk .
	@export PATH="$(TOOLS)/python/bin:$$PATH"; \
	if ! python3 -c 'import ssl, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null || ! command -v openssl >/dev/null; then \
		command -v micromamba >/dev/null || { echo "This needs Python 3.10 and openssl, or micromamba to fetch them" >&2; exit 1; }; \
		micromamba create --yes --quiet --prefix $(TOOLS)/python --channel conda-forge python=3.12 openssl; \
	fi; \
	test/python/check.sh $(BIN)/runtime-sdk
