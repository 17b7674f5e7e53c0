.PHONY: test-python
test-python: ## Run the conformance check on the extension written in Python
	go build -o $(BIN)/runtime-sdk .
	@export PATH="$(TOOLS)/python/bin:$$PATH"; \
	if ! python3 -c 'import ssl, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null || ! command -v openssl >/dev/null; then \
		command -v micromamba >/dev/null || { echo "This needs Python 3.10 and openssl, or micromamba to fetch them" >&2; exit 1; }; \
		micromamba create --yes --quiet --prefix $(TOOLS)/python --channel conda-forge python=3.12 openssl; \
	fi; \
	test/python/check.sh $(BIN)/runtime-sdk
