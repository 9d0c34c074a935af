# What other targets need: packages, Python environments and data.

.PHONY: packages servers java avro-jars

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

# Without them, Apache Spark has no Avro functions.
avro-jars: java
	@command -v mvn >/dev/null || tools/install-packages maven
	mvn -q -B -f tests/sqllogic dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/build/avro-jars -DexcludeTransitive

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

.venv/wheel: tools/requirements-wheel.txt .venv/ready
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
