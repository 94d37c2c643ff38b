# `make bench BENCH='-rows 1000000 -engines duckdb -workloads single-pass'` narrows the benchmark.
BENCH ?=
# Where `make airflow` installs Airflow, for the provider's tests and type check.
AIRFLOW_ENV ?= $(or $(TMPDIR),/tmp)/assay-airflow
AIRFLOW_PYTHON = $(wildcard $(AIRFLOW_ENV)/bin/python)

# `make dist` builds a static, warehouse-only command for each of these, beside the full one.
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64

.PHONY: build dist test test-airflow airflow lint bench docs

build:
	go build -o bin/assay ./cmd/assay

dist:
	.ci/dist $(PLATFORMS)

# An engine that cannot be started, or a program that is missing, is left out and named. In CI that is a failure.
test:
	@docker/engines up || [ -z "$$CI" ]
	@export ASSAY_TEST_MISSING="$$(mktemp)" && trap 'sort -u "$$ASSAY_TEST_MISSING"; rm "$$ASSAY_TEST_MISSING"' EXIT && \
	eval "$$(docker/engines env)" && go test -timeout 30m ./... && $(MAKE) --no-print-directory test-airflow && \
	if [ -n "$$ASSAY_TEST_WITHOUT" ]; then \
	  echo "NOT TESTED on: $$ASSAY_TEST_WITHOUT. Install Docker, or micromamba, npm and python3, to start them."; [ -z "$$CI" ]; \
	fi

test-airflow:
ifeq ($(AIRFLOW_PYTHON),)
	@echo "NOT TESTED: the Airflow provider. Run \`make airflow\`, which needs micromamba."; [ -z "$$CI" ]
else
	@eval "$$(docker/engines env)" && $(AIRFLOW_PYTHON) -m pytest -q -rs integrations/airflow
endif

airflow:
	[ -x $(AIRFLOW_ENV)/bin/airflow ] || micromamba create -y -q -p $(AIRFLOW_ENV) -f integrations/airflow/tests/environment.yml

lint:
	go vet ./...
	golangci-lint run
	CGO_ENABLED=0 go build -o /dev/null ./cmd/assay
	shellcheck docker/engines .ci/run .ci/dist
	docker-compose -f docker/compose.yaml config --quiet
	ruff check .
	mypy $(if $(AIRFLOW_PYTHON),--python-executable $(AIRFLOW_PYTHON),fixtures)

bench: build
	@docker/engines up || true
	@eval "$$(docker/engines env)" && go run ./fixtures/bench $(BENCH)

docs:
	go run ./cmd/assay functions --format markdown > docs/functions.md
