# The checks besides `make test`.

.PHONY: test-browser test-s3 test-cluster cluster-answers test-iceberg test-delta compare-jobs \
	test-kafka clients differential fuzz answers substrait check-install test-aarch64 lint sanitize \
	test-threads test-on-spark scoreboards check-all

## test-browser: the web page, in headless Chromium
test-browser: all .venv/ready
	@command -v chromedriver >/dev/null || tools/install-packages chromium chromium-driver
	$(PYTHON) -m pytest -q tests/browser

## test-s3: the S3 tests, on a real server and with no network
test-s3: all .venv/ready .seaweedfs/bin/weed
	@tools/install-packages iproute2
	tools/loopback-only $(PYTHON) -m pytest -q tests/s3

## test-cluster: the tests on Ray: three raylets, with no network
test-cluster: all .venv/ray
	tools/loopback-only $(PYTHON) -m pytest -q tests/cluster

## cluster-answers: TPC-H, TPC-DS and the jobs on three raylets, against local mode: SCALE=1
cluster-answers: all .venv/ray data/tpch-$(SCALE) data/tpcds-$(SCALE)
	tools/loopback-only $(PYTHON) tests/cluster/same_answers.py --jobs $(SHARED)/jobs \
		--suite data/tpch-$(SCALE) $(SHARED)/bench/tpch --suite data/tpcds-$(SCALE) $(SHARED)/bench/tpcds

## test-iceberg: Iceberg tables, exchanged with pyiceberg and Spark on a REST server
test-iceberg: all .venv/ready java
	@command -v mvn >/dev/null && command -v javac >/dev/null || tools/install-packages maven default-jdk-headless
	mvn -q -B -f tests/iceberg dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/build/iceberg-jars
	$(PYTHON) tests/iceberg/exchange.py $(SEED:%=--seed %)

## test-delta: Delta tables, exchanged with deltalake and Spark, and under killed writers
test-delta: all .venv/ready java
	@command -v mvn >/dev/null || tools/install-packages maven
	mvn -q -B -f tests/lakehouse dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/build/delta-jars -DincludeGroupIds=io.delta,io.unitycatalog,org.locationtech.jts
	$(PYTHON) tests/lakehouse/with_spark.py build/delta-jars $(PYTHON) tests/sqllogic --skip-own --remote {url} tests/sql/delta
	$(PYTHON) tests/lakehouse/with_spark.py build/delta-jars $(PYTHON) tests/lakehouse/delta_sequences.py --spark {url} $(SEED:%=--seed %)
	$(PYTHON) tests/lake_kills.py --format delta $(SEED:%=--seed %)

## compare-jobs: `firesteel compare` on whole jobs, and on a planted difference
compare-jobs: all .venv/ready java
	$(PYTHON) tests/compare_jobs.py $(SHARED)/jobs --skip stream_orders $(COMPARE)
	$(PYTHON) -m pytest -q tests/spark

## test-kafka: the Kafka tests, on Apache Kafka's own broker
test-kafka: all .venv/ready java
	@command -v mvn >/dev/null || tools/install-packages maven
	mvn --quiet --file tests/kafka/pom.xml dependency:build-classpath -Dmdep.outputFile=$(CURDIR)/build/kafka.classpath
	KAFKA_CLASSPATH=build/kafka.classpath $(PYTHON) -m pytest -q tests/kafka

## clients: smoke tests with other PySpark releases, the JVM client, Ibis and Narwhals
clients: all java
	@command -v mvn >/dev/null && command -v javac >/dev/null || tools/install-packages maven default-jdk-headless
	tests/clients/run build/firesteel build/clients

## differential: compares random function calls with Apache Spark: CALLS=5000 SEED=1
differential: all .venv/ready avro-jars
	SPARK_JARS=build/avro-jars $(PYTHON) bench/servers.py $(PYTHON) tests/differential --spark {url} --calls $(CALLS) $(SEED:%=--seed %)

## test-on-spark: the SQL tests, random queries and each other's files, on a live Apache Spark
test-on-spark: all .venv/ready avro-jars
	SPARK_JARS=build/avro-jars $(PYTHON) bench/servers.py $(PYTHON) tests/sqllogic --skip-own --remote {url} $(filter-out %/delta,$(wildcard tests/sql/*))
	$(PYTHON) bench/servers.py $(PYTHON) tests/file_exchange.py build/firesteel {url}
	$(PYTHON) bench/servers.py $(PYTHON) tests/random_queries --binary build/firesteel --spark {url} --count 1000

## fuzz: runs libFuzzer on each parser: TARGETS='csv json' SECONDS=600
fuzz: all .venv/ready
	@tools/install-packages clang libclang-rt-dev
	$(call build,build-fuzz,-DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug -DFIRESTEEL_LIBFUZZER=ON -DFIRESTEEL_SANITIZE=address$(,)undefined,fuzz)
	$(PYTHON) tests/fuzz build-fuzz/fuzz $(TARGETS) --seconds $(SECONDS)

## answers: checks every TPC-DS query against Apache Spark at scale 1
answers: all .venv/ready java data/tpcds-1
	$(PYTHON) bench/check_answers.py data/tpcds-1 $(SHARED)/bench/tpcds data/tpcds-1-answers

## substrait: runs TPC-H and TPC-DS as Substrait plans, and exchanges them with DataFusion
substrait: all .venv/peers data/tpch-$(SCALE) data/tpcds-$(SCALE)
	$(PYTHON) tests/substrait_round_trip.py data/tpch-$(SCALE) $(SHARED)/bench/tpch --datafusion 18
	$(PYTHON) tests/substrait_round_trip.py data/tpcds-$(SCALE) $(SHARED)/bench/tpcds

## check-install: the README's commands and the wheel, each in a bare Debian; it needs root
check-install:
	tools/check-install

## test-aarch64: the unit and SQL tests on 64-bit Arm, cross-compiled and emulated; it needs root
test-aarch64:
	tools/bare-root ccache tools/check-aarch64

## lint: formatting, types, layers and clang-tidy
lint: all .venv/ready
	@tools/install-packages clang-format clang-tidy
	git ls-files '*.c' '*.h' | xargs clang-format --dry-run --Werror
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	$(PYTHON) tools/check_source.py
	$(PYTHON) tools/function_docs.py build/firesteel | cmp - docs/functions.md || { echo "Run make docs."; exit 1; }
	$(PYTHON) tools/settings_docs.py | cmp - docs/settings.md || { echo "Run make docs."; exit 1; }
	$(PYTHON) tools/check_vectorized.py build/firesteel
	tools/tidy

## sanitize: the tests under ASan and UBSan
sanitize: packages .venv/ready servers
	$(call build,build-address,-DCMAKE_BUILD_TYPE=Debug -DFIRESTEEL_SANITIZE=address$(,)undefined,firesteel libraries unit_tests)
	$(call test,build-address,--variant default --variant tiny-batches --variant distributed)

## test-threads: the tests under ThreadSanitizer
test-threads: packages .venv/ready servers
	$(call build,build-thread,-DCMAKE_BUILD_TYPE=Debug -DFIRESTEEL_SANITIZE=thread,firesteel libraries unit_tests)
	$(call test,build-thread,--variant tiny-batches)

## scoreboards: the shared scoreboards, held to .ci/floors.txt
scoreboards: all .venv/ready data/tpch-0.01
	$(PYTHON) tools/scoreboards.py $(SHARED) $(BOARDS)

## check-all: what CI runs, and all that is too slow for it
check-all: test test-kafka test-delta substrait test-iceberg compare-jobs test-browser clients test-s3 test-cluster cluster-answers lint sanitize test-threads answers test-on-spark data/tpch-0.01
	$(PYTHON) tools/scoreboards.py $(SHARED) --whole
	$(PYTHON) tests/random_queries --binary build/firesteel --count 20000
	KILLS=100 $(PYTHON) -m pytest -q tests/python/test_safe_writes.py tests/python/test_streaming_kills.py -k killed
	$(PYTHON) tests/bounded_memory.py --binary build/firesteel
	FAULT_STRIDE=1 build-address/faults_test
	tools/check-install
