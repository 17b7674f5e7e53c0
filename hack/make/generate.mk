CONTROLLER_GEN := $(TOOLS)/controller-gen

$(CONTROLLER_GEN): hack/tools/go.mod
	@hack/progress.sh "Building the generators" go -C hack/tools build -o $(TOOLS)/ tool
	@touch $@

.PHONY: generate generate-deepcopy generate-conversions generate-manifests
generate: generate-deepcopy generate-conversions generate-manifests ## Write all generated files

generate-deepcopy: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) object paths=./api/... paths=./exp/... paths=./internal/testhooks/...

generate-conversions: $(CONTROLLER_GEN)
	$(TOOLS)/conversion-gen --skip-unsafe --output-file zz_generated.conversion.go ./exp/runtime/hooks/api/v1alpha2

generate-manifests: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) crd paths=./api/... output:crd:dir=config/crd/bases
	$(CONTROLLER_GEN) crd:maxDescLen=0 paths=sigs.k8s.io/cluster-api/api/core/v1beta2 output:crd:dir=$(BIN)/capi-crds
	cp config/crd/bases/*.yaml $(BIN)/capi-crds/cluster.x-k8s.io_clusters.yaml internal/manifests/
