# Each target does its own set-up, and says what it installs.
#
#   make            build/firesteel and build/libfiresteel.{so,a}
#   make demo       runs a plain PySpark script on generated data
#   make test       the unit, SQL and Python tests
#   make test-s3    the S3 tests, on a real server and with no network
#   make test-browser    the web page, in headless Chromium
#   make test-cluster    the tests on Ray: three raylets, with no network
#   make cluster-answers   TPC-H, TPC-DS and the jobs on three raylets, against local mode: SCALE=1
#   make bench-cluster   races two workers on Ray against local mode and Apache Spark: SCALE=10
#   make test-iceberg    Iceberg tables, exchanged with pyiceberg and Spark on a REST server
#   make bench-lakes     TPC-H on table formats against plain Parquet: SCALE=1
#   make test-delta   Delta tables, exchanged with deltalake and Spark, and under killed writers
#   make bench-merge  races deltalake at merging 1% new rows into a Delta table: ROWS=60000000
#   make bench      races five engines: SUITE=tpch|tpcds|weblog SCALE=1 RACE='--peer duckdb'
#                   WRITER=pyarrow|zstd|spark first has the files written again by that writer
#   make bench-functions    races DuckDB on 30 functions and casts
#   make bench-formats   races DuckDB and Polars at reading CSV and JSON, and writing Parquet
#   make compare-jobs    `firesteel compare` on whole jobs, and on a planted difference
#   make bench-spatial   races the example plug-in's grid join against the nested loop
#   make guard      a short race that fails if the engine has become slower
#   make test-kafka    the Kafka tests, on Apache Kafka's own broker
#   make bench-streaming    races Apache Spark on a windowed aggregation, and watches memory
#   make latency    races Apache Spark from start-up, and on a tiny query
#   make responsiveness    times interrupts and small queries on a busy server, and watches its memory
#   make chains     measures the time of one request against the length of its plan
#   make clients    smoke tests with other PySpark releases, the JVM client, Ibis and Narwhals
#   make api-table  rewrites the table in docs/compatibility.md from a run of PySpark's examples
#   make udf        races Apache Spark on Python UDFs
#   make differential    compares random function calls with Apache Spark: CALLS=5000 SEED=1
#   make fuzz       runs libFuzzer on each parser: TARGETS='csv json' SECONDS=600
#   make answers    checks every TPC-DS query against Apache Spark at scale 1
#   make substrait  runs TPC-H and TPC-DS as Substrait plans, and exchanges them with DataFusion
#   make docs       rewrites docs/functions.md from the registry
#   make wheel      a wheel in dist/
#   make lint, make sanitize, make scoreboards    the rest of what CI runs
#   make check-all  all that, and what is too slow for CI

SUITE ?= tpch
SCALE ?= 1
CALLS ?= 5000
ROWS ?= 60000000
SECONDS ?= 600
SHARED ?= ../shared
JOBS ?= $(shell nproc)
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
FIRESTEEL_BINARY=$1/firesteel $(PYTHON) -m pytest -q
endef

# $(call environment,FOLDER,REQUIREMENTS)
define environment
@python3 -c 'import ensurepip' 2>/dev/null || tools/install-packages python3-venv
@echo "Installing into $1:" $$(grep -v '^#' $2)
@python3 -m venv $1
@$1/bin/pip install --quiet --disable-pip-version-check -r $2
endef

.PHONY: test-kafka bench-streaming test-delta bench-merge substrait test-iceberg bench-lakes portable-wheel compare-jobs test-browser all test-cluster cluster-answers bench-cluster responsiveness fuzz bench-jobs bench-spatial guard packages servers test-s3 java demo test bench bench-functions bench-formats latency udf chains clients api-table differential answers docs wheel lint sanitize scoreboards check-all clean
.NOTPARALLEL:

all: packages
	$(call build,build,-DCMAKE_BUILD_TYPE=Release,all)

demo: all .venv/ready data/tpch-1
	.venv/bin/firesteel submit examples/sales_report.py data/tpch-1

test: all .venv/ready servers
	$(call build,build,,unit_tests)
	$(call test,build)

test-browser: all .venv/ready
	@command -v chromedriver >/dev/null || tools/install-packages chromium chromium-driver
	$(PYTHON) -m pytest -q tests/browser

test-s3: all .venv/ready .seaweedfs/bin/weed
	@tools/install-packages iproute2
	tools/loopback-only $(PYTHON) -m pytest -q tests/s3

test-cluster: all .venv/ray
	tools/loopback-only $(PYTHON) -m pytest -q tests/cluster

cluster-answers: all .venv/ray data/tpch-$(SCALE) data/tpcds-$(SCALE)
	tools/loopback-only $(PYTHON) tests/cluster/same_answers.py --jobs $(SHARED)/jobs \
		--suite data/tpch-$(SCALE) $(SHARED)/bench/tpch --suite data/tpcds-$(SCALE) $(SHARED)/bench/tpcds

bench-cluster: all .venv/ray java data/tpch-1 data/tpch-$(SCALE) $(QUERIES)
	tools/loopback-only $(PYTHON) bench/cluster.py data/tpch-$(SCALE) $(QUERIES) --smaller data/tpch-1 $(RACE)

test-iceberg: all .venv/ready java
	@command -v mvn >/dev/null && command -v javac >/dev/null || tools/install-packages maven default-jdk-headless
	mvn -q -B -f tests/iceberg dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/build/iceberg-jars
	$(PYTHON) tests/iceberg/exchange.py $(SEED:%=--seed %)

bench-lakes: all .venv/ready data/tpch-$(SCALE) $(QUERIES)
	$(PYTHON) bench/lake_tpch.py data/tpch-$(SCALE) $(QUERIES) --format iceberg
	$(PYTHON) bench/lake_tpch.py data/tpch-$(SCALE) $(QUERIES) --format delta

bench: all .venv/peers java data/$(SUITE)-$(SCALE) $(TABLES) $(QUERIES)
	$(PYTHON) bench/race.py $(TABLES) $(QUERIES) $(RACE)

test-delta: all .venv/ready java
	@command -v mvn >/dev/null || tools/install-packages maven
	mvn -q -B -f tests/lakehouse dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/build/delta-jars -DincludeGroupIds=io.delta,io.unitycatalog,org.locationtech.jts
	$(PYTHON) tests/lakehouse/with_spark.py build/delta-jars $(PYTHON) tests/sqllogic --skip-own --remote {url} tests/sql/delta
	$(PYTHON) tests/lakehouse/with_spark.py build/delta-jars $(PYTHON) tests/lakehouse/delta_sequences.py --spark {url} $(SEED:%=--seed %)
	$(PYTHON) tests/lake_kills.py --format delta $(SEED:%=--seed %)

bench-merge: all .venv/ready
	$(PYTHON) bench/delta_merge.py --rows $(ROWS) --goal 1.5

bench-functions: all .venv/ready
	$(PYTHON) bench/functions.py --data data $(RACE)

bench-formats: all .venv/ready data/tpch-1
	$(PYTHON) bench/formats.py data/tpch-1

compare-jobs: all .venv/ready java
	$(PYTHON) tests/compare_jobs.py $(SHARED)/jobs --skip stream_orders $(COMPARE)

bench-spatial: all .venv/ready
	$(PYTHON) bench/spatial.py $(RACE)

bench-jobs: all .venv/ready java
	$(PYTHON) bench/jobs.py $(SHARED)/jobs stream_orders

# Scan, aggregation and join queries, which fail it if they lose their lead in the same run.
guard: all .venv/ready data/tpch-1 $(QUERIES)
	$(PYTHON) bench/race.py data/tpch-1 $(QUERIES) --peer duckdb --runs 5 --only 'q[01][1369]' --goal 2

test-kafka: all .venv/ready java
	@command -v mvn >/dev/null || tools/install-packages maven
	mvn --quiet --file tests/kafka/pom.xml dependency:build-classpath -Dmdep.outputFile=$(CURDIR)/build/kafka.classpath
	KAFKA_CLASSPATH=build/kafka.classpath $(PYTHON) -m pytest -q tests/kafka

bench-streaming: all .venv/ready java
	$(PYTHON) bench/streaming.py $(RACE)

latency: all .venv/ready java
	$(PYTHON) bench/latency.py

responsiveness: all .venv/ready
	$(PYTHON) bench/responsiveness.py

chains: all .venv/ready
	$(PYTHON) bench/chains.py

clients: all java
	@command -v mvn >/dev/null && command -v javac >/dev/null || tools/install-packages maven default-jdk-headless
	tests/clients/run build/firesteel build/clients

api-table: all .venv/ready
	PYSPARK_PYTHON=$(CURDIR)/$(PYTHON) TZ=UTC $(PYTHON) $(SHARED)/conformance/doctests.py --min 0 \
		--start '$(CURDIR)/build/firesteel server --port {port}' --json build/doctests.json
	$(PYTHON) tools/api_table.py build/doctests.json

udf: all .venv/ready java
	$(PYTHON) bench/udf.py

differential: all .venv/ready java
	$(PYTHON) bench/servers.py $(PYTHON) tests/differential --spark {url} --calls $(CALLS) $(SEED:%=--seed %)

fuzz: all .venv/ready
	@tools/install-packages clang libclang-rt-dev
	$(call build,build-fuzz,-DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug -DFIRESTEEL_LIBFUZZER=ON -DFIRESTEEL_SANITIZE=address$(,)undefined,fuzz)
	$(PYTHON) tests/fuzz build-fuzz/fuzz $(TARGETS) --seconds $(SECONDS)

answers: all .venv/ready java data/tpcds-1
	$(PYTHON) bench/check_answers.py data/tpcds-1 $(SHARED)/bench/tpcds data/tpcds-1-answers

substrait: all .venv/peers data/tpch-$(SCALE) data/tpcds-$(SCALE)
	$(PYTHON) tests/substrait_round_trip.py data/tpch-$(SCALE) $(SHARED)/bench/tpch --datafusion 18
	$(PYTHON) tests/substrait_round_trip.py data/tpcds-$(SCALE) $(SHARED)/bench/tpcds

docs: all .venv/ready
	$(PYTHON) tools/function_docs.py build/firesteel > docs/functions.md

wheel: packages .venv/ready
	.venv/bin/pip wheel --no-deps --wheel-dir dist .

portable-wheel: packages .venv/ready
	@tools/install-packages patchelf
	@.venv/bin/pip install --quiet --disable-pip-version-check auditwheel wheel
	tools/portable-wheel $(PYTHON) dist

lint: all .venv/ready
	@tools/install-packages clang-format clang-tidy
	git ls-files '*.c' '*.h' | xargs clang-format --dry-run --Werror
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	$(PYTHON) tools/check_source.py
	$(PYTHON) tools/function_docs.py build/firesteel | cmp - docs/functions.md || { echo "Run make docs."; exit 1; }
	$(PYTHON) tools/check_vectorized.py build/firesteel
	tools/tidy

sanitize: packages .venv/ready servers
	$(call build,build-address,-DCMAKE_BUILD_TYPE=Debug -DFIRESTEEL_SANITIZE=address$(,)undefined,firesteel libraries unit_tests)
	$(call test,build-address,--variant default --variant tiny-batches --variant distributed)

scoreboards: all .venv/ready data/tpch-0.01
	$(PYTHON) tools/scoreboards.py $(SHARED) $(BOARDS)

check-all: test test-kafka test-delta substrait test-iceberg compare-jobs test-browser clients test-s3 test-cluster cluster-answers lint sanitize answers data/tpch-0.01 java
	$(PYTHON) tools/scoreboards.py $(SHARED) --whole
	$(call build,build-thread,-DCMAKE_BUILD_TYPE=Debug -DFIRESTEEL_SANITIZE=thread,firesteel libraries unit_tests)
	$(call test,build-thread,--variant tiny-batches)
	$(PYTHON) bench/servers.py $(PYTHON) tests/sqllogic --skip-own --remote {url} $(filter-out %/delta,$(wildcard tests/sql/*))
	$(PYTHON) bench/servers.py $(PYTHON) tests/file_exchange.py build/firesteel {url}
	$(PYTHON) tests/random_queries --binary build/firesteel --count 20000
	$(PYTHON) bench/servers.py $(PYTHON) tests/random_queries --binary build/firesteel --spark {url} --count 1000
	KILLS=100 $(PYTHON) -m pytest -q tests/python/test_safe_writes.py tests/python/test_streaming_kills.py -k killed
	$(PYTHON) tests/bounded_memory.py --binary build/firesteel
	FAULT_STRIDE=1 build-address/faults_test
	tools/check-install

clean:
	rm -rf build build-* dist

, := ,

packages:
	@tools/install-packages $$(grep -v '^#' tools/packages.txt)

# What the tests of sources start for themselves.
servers:
	@tools/install-packages postgresql

.seaweedfs/bin/weed:
	@command -v micromamba >/dev/null || { echo "The S3 tests need micromamba, to install SeaweedFS."; exit 1; }
	@echo "Installing into .seaweedfs: seaweedfs, from conda-forge"
	@micromamba create --quiet --yes --prefix $(CURDIR)/.seaweedfs --override-channels -c conda-forge seaweedfs

java:
	@command -v java >/dev/null || tools/install-packages default-jre-headless

# The package is installed in place, and finds the program in build/.
.venv/ready: tools/requirements.txt pyproject.toml
	$(call environment,.venv,$<)
	@.venv/bin/pip install --quiet --disable-pip-version-check --config-settings wheel.cmake=false -e .
	@touch $@

.venv/ray: tests/cluster/requirements.txt .venv/ready
	@tools/install-packages iproute2
	$(call environment,.venv,$<)
	@touch $@

.venv/peers: bench/requirements-peers.txt .venv/ready
	$(call environment,.venv,$<)
	@touch $@

.venv-tpc/ready: bench/requirements-tpc.txt
	$(call environment,.venv-tpc,$<)
	@touch $@

# Data gets its name only when it is whole.
data/tpch-queries data/tpcds-queries: data/%-queries: | .venv-tpc/ready
	.venv-tpc/bin/python bench/tpc.py queries $* $@.part && mv $@.part $@

data/tpch-%: | .venv/ready
	rm -rf $@.part && .venv/bin/tpchgen-cli parquet --scale-factor $* --output-dir $@.part && mv $@.part $@

data/tpcds-%: | .venv-tpc/ready
	.venv-tpc/bin/python bench/tpc.py tpcds-data $* $@.part && mv $@.part $@

data/pyarrow/%: data/% | .venv/ready
	$(PYTHON) bench/rewrite.py pyarrow $< $@.part && mv $@.part $@

data/zstd/%: data/% | .venv/ready
	$(PYTHON) bench/rewrite.py zstd $< $@.part && mv $@.part $@

data/spark/%: data/% | .venv/ready java
	$(PYTHON) bench/rewrite.py spark $< $@.part && mv $@.part $@

data/weblog-%: | .venv/ready
	$(PYTHON) bench/make_weblog.py $@.part $* && mv $@.part $@
