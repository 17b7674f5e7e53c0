.PHONY: bench bench-calls bench-scale bench-lifecycle bench-policy
bench: bench-calls bench-scale bench-lifecycle bench-policy ## Compare with upstream Cluster API and measure scale; prints Markdown, writes bin/bench.json

BENCH_FLAGS := $(NO_VET) -run '^$$' -bench . -benchtime 1x -timeout 20m

bench-calls:
	@mkdir -p $(BIN)
	$(WITH_CONTROL_PLANE) go -C test/peer test ./bench $(BENCH_FLAGS) -ratios $(BIN)/bench.json

bench-scale:
	$(WITH_CONTROL_PLANE) go test ./test/scale $(BENCH_FLAGS)

bench-lifecycle:
	$(WITH_CONTROL_PLANE) go test $(NO_VET) -run '^$$' -bench . -benchtime 1x -timeout 30m ./test/e2e/fleet

bench-policy:
	$(WITH_CONTROL_PLANE) go test ./test/policy $(BENCH_FLAGS)
