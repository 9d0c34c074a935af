"""with_spark.py JARS COMMAND...: runs the command while Apache Spark with Delta is up at {url}."""

import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
import servers

if __name__ == "__main__":
    jars = sorted(Path(sys.argv[1]).resolve().glob("*.jar"))
    settings = {
        "spark.driver.extraClassPath": ":".join(map(str, jars)),
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": "1",
    }
    with servers.spark(2, settings) as server:
        sys.exit(subprocess.call([word.replace("{url}", server.url) for word in sys.argv[2:]]))
