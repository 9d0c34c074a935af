# The benchmarks. docs/performance.md has their figures.

.PHONY: bench-cluster bench-lakes bench bench-merge bench-functions bench-formats bench-spatial \
	bench-jobs guard bench-streaming latency responsiveness chains udf

## bench-cluster: races two workers on Ray against local mode and Apache Spark: SCALE=10
bench-cluster: all .venv/ray java data/tpch-1 data/tpch-$(SCALE) $(QUERIES)
	tools/loopback-only $(PYTHON) bench/cluster.py data/tpch-$(SCALE) $(QUERIES) --smaller data/tpch-1 $(RACE)

## bench-lakes: TPC-H on table formats against plain Parquet: SCALE=1
bench-lakes: all .venv/ready data/tpch-$(SCALE) $(QUERIES)
	$(PYTHON) bench/lake_tpch.py data/tpch-$(SCALE) $(QUERIES) --format iceberg
	$(PYTHON) bench/lake_tpch.py data/tpch-$(SCALE) $(QUERIES) --format delta

## bench: races five engines: SUITE=tpch|tpcds|weblog SCALE=1 WRITER=pyarrow|zstd|spark RACE='--peer duckdb'
bench: all .venv/peers java data/$(SUITE)-$(SCALE) $(TABLES) $(QUERIES)
	$(PYTHON) bench/race.py $(TABLES) $(QUERIES) $(RACE)

## bench-merge: races deltalake at merging 1% new rows into a Delta table: ROWS=60000000
bench-merge: all .venv/ready
	$(PYTHON) bench/delta_merge.py --rows $(ROWS) --goal 1.5

## bench-functions: races DuckDB on 30 functions and casts
bench-functions: all .venv/ready
	$(PYTHON) bench/functions.py --data data $(RACE)

## bench-formats: races DuckDB and Polars at reading CSV and JSON, and writing Parquet
bench-formats: all .venv/ready data/tpch-1
	$(PYTHON) bench/formats.py data/tpch-1

## bench-spatial: races the example plug-in's grid join against the nested loop
bench-spatial: all .venv/ready
	$(PYTHON) bench/spatial.py $(RACE)

## bench-jobs: races Apache Spark on small, whole jobs
bench-jobs: all .venv/ready java
	$(PYTHON) bench/jobs.py $(SHARED)/jobs stream_orders

# Scan, aggregation and join queries, which fail it if they lose their lead in the same run.
## guard: a short race that fails if the engine has become slower
guard: all .venv/ready data/tpch-1 $(QUERIES)
	$(PYTHON) bench/race.py data/tpch-1 $(QUERIES) --peer duckdb --runs 5 --only 'q[01][1369]' --goal 2

## bench-streaming: races Apache Spark on a windowed aggregation, and watches memory
bench-streaming: all .venv/ready java
	$(PYTHON) bench/streaming.py $(RACE)

## latency: races Apache Spark from start-up, and on a tiny query
latency: all .venv/ready java
	$(PYTHON) bench/latency.py

## responsiveness: times interrupts and small queries on a busy server, and watches its memory
responsiveness: all .venv/ready
	$(PYTHON) bench/responsiveness.py

## chains: measures the time of one request against the length of its plan
chains: all .venv/ready
	$(PYTHON) bench/chains.py

## udf: races Apache Spark on Python UDFs
udf: all .venv/ready java
	$(PYTHON) bench/udf.py
