.PHONY: bench-lifecycle
bench: bench-lifecycle

bench-lifecycle:
	$(WITH_CONTROL_PLANE) go test -run '^$$' -bench CreateGate -benchtime 1x -timeout 30m ./test/e2e/fleet
