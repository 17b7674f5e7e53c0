CONTROLLER_GEN := $(TOOLS)/controller-gen

$(CONTROLLER_GEN): hack/tools/go.mod
	@hack/progress.sh "Building the generators" go -C hack/tools build -o $(TOOLS)/ tool
	@touch $@

.PHONY: generate generate-deepcopy generate-conversions generate-openapi generate-openapi-document generate-manifests
generate: generate-deepcopy generate-conversions generate-openapi generate-openapi-document generate-manifests ## Write all generated files

generate-deepcopy: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) object paths=./api/... paths=./exp/... paths=./internal/testhooks/...

generate-conversions: $(CONTROLLER_GEN)
	$(TOOLS)/conversion-gen --skip-unsafe --output-file zz_generated.conversion.go ./exp/runtime/hooks/api/v1alpha2

HOOKS := ./exp/runtime/hooks
# The packages whose types the hooks carry.
OPENAPI_IMPORTS := sigs.k8s.io/cluster-api/api/core/v1beta2 k8s.io/api/core/v1 k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1 \
	k8s.io/apimachinery/pkg/apis/meta/v1 k8s.io/apimachinery/pkg/runtime k8s.io/apimachinery/pkg/util/intstr k8s.io/apimachinery/pkg/api/resource
# Takes the package to write to. The report is about conventions for the API server's resources.
OPENAPI_GEN = $(TOOLS)/openapi-gen --report-filename /dev/null --output-file zz_generated.openapi.go \
	--output-dir $(1) --output-pkg github.com/capi-runtime/runtime-sdk/$(1:./%=%)

generate-openapi: $(CONTROLLER_GEN)
	$(call OPENAPI_GEN,$(HOOKS)/api/v1alpha1) $(HOOKS) $(HOOKS)/api/v1alpha1
	$(call OPENAPI_GEN,$(HOOKS)/api/v1alpha2) $(HOOKS)/api/v1alpha2
	$(call OPENAPI_GEN,./internal/importedschemas) $(HOOKS)/... $(OPENAPI_IMPORTS)
	go run hack/tools/trim-openapi/main.go -- $(HOOKS)/api/*/zz_generated.openapi.go
	go run hack/tools/trim-openapi/main.go -imported internal/importedschemas/zz_generated.openapi.go

generate-openapi-document:
	@mkdir -p $(BIN)
	go run hack/tools/write-openapi/main.go > $(BIN)/openapi.yaml
	mv $(BIN)/openapi.yaml docs/openapi.yaml

generate-manifests: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) crd paths=./api/... output:crd:dir=config/crd/bases
	$(CONTROLLER_GEN) crd:maxDescLen=0 paths=sigs.k8s.io/cluster-api/api/core/v1beta2 output:crd:dir=$(BIN)/capi-crds
	cp config/crd/bases/*.yaml $(BIN)/capi-crds/cluster.x-k8s.io_clusters.yaml internal/manifests/
