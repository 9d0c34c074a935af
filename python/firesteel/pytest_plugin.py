"""A `spark` fixture for pytest. Installing the package makes it available."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession


@pytest.fixture(scope="session")
def spark_conf() -> Mapping[str, object]:
    """The settings that `spark` starts with. Define your own in conftest.py to change them."""
    return {}


@pytest.fixture(scope="session")
def spark(
    spark_conf: Mapping[str, object], tmp_path_factory: pytest.TempPathFactory
) -> Iterator[SparkSession]:
    """A SparkSession on Firesteel, for the whole test run. Its tables go in a temporary folder."""
    from firesteel import session, stand_ins

    warehouse = tmp_path_factory.mktemp("spark-warehouse")
    started = session({"spark.sql.warehouse.dir": warehouse, **spark_conf})
    stand_ins.SparkContext.attach(started)
    yield started
    started.stop()
