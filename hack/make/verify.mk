GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint

$(GOLANGCI_LINT):
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix $(dir $(@D)) --channel conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION); \
	else \
		GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION); \
	fi

.PHONY: lint
# Each checkout has its own cache. A shared one reports findings under the paths of other checkouts, where exclusions do not match.
lint: export GOLANGCI_LINT_CACHE := $(BIN)/lint-cache
lint: $(GOLANGCI_LINT) ## Run go vet and golangci-lint on every module and its tests
	@for module in $(MODULES); do \
		echo "Linting $$module"; \
		go -C $$module vet ./...; \
		(cd $$module && $(GOLANGCI_LINT) run --config $(CURDIR)/.golangci.yml ./...); \
	done

.PHONY: tidy
tidy: ## Run go mod tidy in every module
	@for module in $(MODULES); do go -C $$module mod tidy; done

.PHONY: verify verify-modules verify-generated
verify: verify-modules verify-generated ## Fail on stale generated files or an untidy go.mod

verify-modules:
	@for module in $(MODULES); do \
		go -C $$module mod tidy -diff || { echo "$$module/go.mod is untidy: run make tidy" >&2; exit 1; }; \
	done

verify-generated:
	@hack/verify-unchanged.sh $(MAKE) generate

BASELINES := hack/baselines
API_BASELINE := $(TOOLS)/api-baseline
PUBLIC_PACKAGES := ./api/... ./exp/...

$(API_BASELINE): hack/tools/go.mod $(wildcard hack/tools/api-baseline/*.go)
	go -C hack/tools build -o $@ ./api-baseline
	@touch $@

.PHONY: verify-compatibility
verify: verify-compatibility
verify-compatibility: $(API_BASELINE)
	go -C hack/tools test $(NO_VET) ./...
	go run . rules $(BASELINES)/openapi.yaml docs/openapi.yaml
	$(API_BASELINE) check $(BASELINES) $(PUBLIC_PACKAGES)

.PHONY: verify-next
verify-next: ## Compile the library against the next controller-runtime and Kubernetes
	@hack/progress.sh "Compiling against the next controller-runtime" hack/verify-next-dependencies.sh

.PHONY: verify-cluster-api
verify-cluster-api: ## Compile the library in a module that is on an earlier release of Cluster API
	@hack/progress.sh "Compiling against earlier releases of Cluster API" hack/verify-cluster-api-versions.sh v1.10.7 v1.11.3 v1.12.2 v1.13.6 v1.14.0
