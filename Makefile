SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

BIN := $(CURDIR)/bin
TOOLS := $(BIN)/tools
EXAMPLE := examples/node-maintenance
# Every Go module of the checkout.
MODULES := $(sort $(patsubst %/go.mod,%,$(shell find . -name go.mod -not -path './bin/*' -not -path './dist/*' -not -path '*/testdata/*')))
# `make lint` runs go vet. Running it again in go test would analyse every dependency once more.
NO_VET := -vet=off
# Put this before a command that needs etcd, kube-apiserver or kubectl. It downloads them once, before tests start in parallel.
WITH_CONTROL_PLANE = KUBEBUILDER_ASSETS="$$(cd $(CURDIR) && go run ./hack/apiserver)"; export KUBEBUILDER_ASSETS;

.PHONY: help
help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | awk -F'\t' '{ printf "  %-14s %s\n", $$1, $$2 }'

.PHONY: build
build: ## Build bin/runtime-sdk and the sample extension
	@hack/progress.sh "Fetching Go modules" go mod download
	@hack/progress.sh "Building bin/runtime-sdk (minutes the first time)" go build -o $(BIN)/runtime-sdk .
	@hack/progress.sh "Building bin/test-extension" go build -o $(BIN)/test-extension ./test/extension

.PHONY: run
run: build ## Show a Cluster being blocked and released, on a real API server
	@hack/demo.sh tour

.PHONY: sandbox
sandbox: build ## Run the sandbox and the sample extension in .sandbox until interrupted
	@hack/demo.sh stay

include $(addprefix hack/make/,generate.mk verify.mk test.mk bench.mk release.mk)
