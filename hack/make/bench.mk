.PHONY: bench bench-calls bench-scale
bench: bench-calls bench-scale ## Compare with stock Cluster API and measure scale; prints Markdown, writes bin/bench.json

BENCH_FLAGS := -run '^$$' -bench . -benchtime 1x -timeout 20m

bench-calls:
	@mkdir -p $(BIN)
	$(WITH_CONTROL_PLANE) go -C test/peer test ./bench $(BENCH_FLAGS) -ratios $(BIN)/bench.json

bench-scale:
	$(WITH_CONTROL_PLANE) go test ./test/scale $(BENCH_FLAGS)
