# Each target does its own set-up, and says what it installs. `make help` lists them.

SUITE ?= tpch
SCALE ?= 1
CALLS ?= 5000
ROWS ?= 60000000
SECONDS ?= 600
SHARED ?= ../shared
JOBS ?= $(shell nproc)
, := ,
PYTHON := .venv/bin/python
TABLES := data/$(WRITER:%=%/)$(SUITE)-$(SCALE)
QUERIES := $(firstword $(wildcard bench/$(SUITE) $(SHARED)/bench/$(SUITE)) data/$(SUITE)-queries)

# $(call build,FOLDER,CMAKE OPTIONS,TARGETS)
define build
@test -f $1/compile_commands.json || \
	cmake -S . -B $1 $(if $(shell command -v ninja),-G Ninja) $2 $(CMAKE_FLAGS)
cmake --build $1 -j $(JOBS) --target $3
endef

# $(call test,FOLDER,SQL TEST OPTIONS)
define test
ctest --test-dir $1 --output-on-failure --no-tests=error
$(PYTHON) tests/sqllogic --binary $1/firesteel $2
$(PYTHON) tests/random_queries --binary $1/firesteel
$(PYTHON) tests/random_queries --binary $1/firesteel --variant shuffled --count 300
FIRESTEEL_BINARY=$1/firesteel $(PYTHON) -m pytest -q -n $(JOBS) --maxprocesses 4 --dist loadfile
endef

# $(call environment,FOLDER,REQUIREMENTS)
define environment
@python3 -c 'import ensurepip' 2>/dev/null || tools/install-packages python3-venv
@echo "Installing into $1:" $$(grep -v '^#' $2)
@python3 -m venv $1
@$1/bin/pip install --quiet --disable-pip-version-check -r $2
endef

.NOTPARALLEL:
.PHONY: all demo test api-table docs wheel clean help

## all: builds build/firesteel and build/libfiresteel.{so,a}
all: packages
	$(call build,build,-DCMAKE_BUILD_TYPE=Release,all)

## demo: runs a plain PySpark script on generated data
demo: all .venv/ready data/tpch-1
	.venv/bin/firesteel submit examples/sales_report.py data/tpch-1

## test: the unit, SQL and Python tests
test: all .venv/ready servers
	$(call build,build,,unit_tests)
	$(call test,build)

## api-table: rewrites the table in docs/compatibility.md from a run of PySpark's examples
api-table: all .venv/ready
	PYSPARK_PYTHON=$(CURDIR)/$(PYTHON) TZ=UTC $(PYTHON) $(SHARED)/conformance/doctests.py --min 0 \
		--start '$(CURDIR)/build/firesteel server --port {port}' --json build/doctests.json
	$(PYTHON) tools/api_table.py build/doctests.json

## docs: rewrites docs/functions.md and docs/settings.md from the tables in the code
docs: all .venv/ready
	$(PYTHON) tools/function_docs.py build/firesteel > docs/functions.md
	$(PYTHON) tools/settings_docs.py > docs/settings.md

## wheel: a wheel in dist/ that holds the program and its libraries
wheel: packages .venv/wheel
	tools/build-wheel .venv dist

## clean: removes what was built
clean:
	rm -rf build build-* dist

help:
	@sed -n 's/^## //p' $(MAKEFILE_LIST) | awk -F': ' '{ printf "%-18s%s\n", $$1, substr($$0, length($$1) + 3) }'

include make/checks.mk make/benchmarks.mk make/setup.mk
