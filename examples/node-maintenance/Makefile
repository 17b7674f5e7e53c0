CONTROLLER_GEN ?= go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.21.0
CONVERSION_GEN ?= go run k8s.io/code-generator/cmd/conversion-gen@v0.36.3
OPENAPI_GEN ?= go run k8s.io/kube-openapi/cmd/openapi-gen@v0.0.0-20260427204847-8949caaa1199

MODULE := example.com/node-maintenance
VERSIONS := v1alpha1 v1beta1 v1

.PHONY: generate
generate:
	$(CONTROLLER_GEN) object paths=./hooks/...
	$(CONVERSION_GEN) --skip-unsafe --output-file zz_generated.conversion.go ./hooks/v1alpha1 ./hooks/v1beta1
	for version in $(VERSIONS); do \
		$(OPENAPI_GEN) --report-filename /dev/null --output-file zz_generated.openapi.go \
			--output-dir hooks/$$version --output-pkg $(MODULE)/hooks/$$version ./hooks/$$version || exit; \
	done
	@# Leaves out Kubernetes' own descriptions of kind and apiVersion.
	sed -i.bak -E '/Description: "(Kind is|APIVersion defines) /d' hooks/*/zz_generated.openapi.go
	rm hooks/*/*.bak
	gofmt -w hooks/*/zz_generated.openapi.go
	go run ./hack/openapi
