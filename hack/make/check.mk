GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint

$(GOLANGCI_LINT):
	if command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix $(dir $(@D)) --channel conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION); \
	else \
		GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION); \
	fi

.PHONY: lint
# A shared cache replays findings under the paths of another checkout, and once that is gone no exclusion applies to them.
lint: export GOLANGCI_LINT_CACHE := $(BIN)/lint-cache
lint: $(GOLANGCI_LINT) ## Run go vet and golangci-lint on every module, tests included
	@for module in $(MODULES); do \
		[ -n "$$(find $$module -name '*.go' -print -quit)" ] || continue; \
		echo "Linting $$module"; \
		(cd $$module && go vet ./... && $(GOLANGCI_LINT) run --config $(CURDIR)/.golangci.yml ./...); \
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
