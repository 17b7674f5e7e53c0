BASELINES := hack/baselines
API_BASELINE := $(TOOLS)/api-baseline
PUBLIC_PACKAGES := ./api/... ./exp/...
EXAMPLE := examples/node-maintenance

$(API_BASELINE): hack/tools/go.mod $(wildcard hack/tools/api-baseline/*.go)
	go -C hack/tools build -o $@ ./api-baseline
	@touch $@

.PHONY: verify-compatibility
verify: verify-compatibility
verify-compatibility: $(API_BASELINE)
	go -C hack/tools test ./api-baseline
	go run . rules $(BASELINES)/openapi.yaml docs/openapi.yaml
	$(API_BASELINE) check $(BASELINES) $(PUBLIC_PACKAGES)

# It checks first, so that a release cannot make a breach the new normal. ALLOW_BREAKING=1 skips that.
.PHONY: baselines
baselines: $(API_BASELINE) ## Record the hooks and the Go API that later changes must stay compatible with
	$(if $(filter v%,$(VERSION)),sed -i.bak 's/^const Release = .*/const Release = "$(VERSION)"/' internal/hookcatalog/document.go && rm internal/hookcatalog/document.go.bak)
	@$(MAKE) generate-openapi-document $(if $(ALLOW_BREAKING),,verify-compatibility)
	cp docs/openapi.yaml $(BASELINES)/openapi.yaml
	$(API_BASELINE) write $(BASELINES) $(PUBLIC_PACKAGES)

.PHONY: generate-example
generate: generate-example
generate-example: $(CONTROLLER_GEN)
	$(MAKE) -C $(EXAMPLE) generate CONTROLLER_GEN=$(CONTROLLER_GEN) CONVERSION_GEN=$(TOOLS)/conversion-gen OPENAPI_GEN=$(TOOLS)/openapi-gen

.PHONY: test-example test-openapi
test-example: ## Run the operator with hooks of its own on a real API server
	$(WITH_CONTROL_PLANE) go -C $(EXAMPLE) test ./...

test-openapi: ## Check the OpenAPI documents, and traffic against them, with an independent validator
	go -C test/openapi test ./...
