# `make bench BENCH='-rows 1000000 -engines duckdb -workloads single-pass'` narrows the benchmark.
BENCH ?=

.PHONY: build test lint bench docs

build:
	go build -o bin/assay ./cmd/assay

# An engine that cannot be started, or a program that is missing, is left out and named. In CI that is a failure.
test:
	@docker/engines up || [ -z "$$CI" ]
	@export ASSAY_TEST_MISSING="$$(mktemp)" && trap 'sort -u "$$ASSAY_TEST_MISSING"; rm "$$ASSAY_TEST_MISSING"' EXIT && \
	eval "$$(docker/engines env)" && go test -timeout 30m ./... && \
	if [ -n "$$ASSAY_TEST_WITHOUT" ]; then \
	  echo "NOT TESTED on: $$ASSAY_TEST_WITHOUT. Install Docker, or micromamba, npm and python3, to start them."; [ -z "$$CI" ]; \
	fi

lint:
	go vet ./...
	golangci-lint run
	CGO_ENABLED=0 go build -o /dev/null ./cmd/assay
	shellcheck docker/engines .ci/run
	docker-compose -f docker/compose.yaml config --quiet
	ruff check .
	mypy

bench: build
	@docker/engines up || true
	@eval "$$(docker/engines env)" && go run ./fixtures/bench $(BENCH)

docs:
	go run ./cmd/assay functions --format markdown > docs/functions.md
