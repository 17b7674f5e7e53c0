.PHONY: test-peer
# -count=1, because the test cache does not see the source of the binary that the tests build.
test-peer: ## Test against stock Cluster API's client, server and manager
	$(WITH_CONTROL_PLANE) go -C test/peer test -count=1 -timeout 20m ./...
