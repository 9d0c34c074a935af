"""Writes the weblog tables: skewed, string-heavy page views, the same on every run.

    python make_weblog.py FOLDER [MILLIONS_OF_ROWS]

views.parquet holds every row; views_csv.csv and views_json.json hold the first fifth and tenth.
"""

import sys
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

VIEWS = """
CREATE MACRO mix(i, salt) AS (md5_number_lower(i::VARCHAR || '/' || salt::VARCHAR) >> 1)::BIGINT;
CREATE MACRO skewed(h, n, power) AS floor(n * pow(h % 1000003 / 1000003, power))::BIGINT;
CREATE MACRO word(h) AS ['red', 'winter', 'cheap', 'flight', 'hotel', 'café', 'guide', 'review',
    'phone', 'погода', 'recipe', 'near', 'best', 'used', 'bike', 'lamp', 'news'][1 + h % 17];
CREATE VIEW views AS
WITH dice AS (SELECT i, mix(i, 1) a, mix(i, 2) b, mix(i, 3) c FROM range({rows}) t(i)),
picks AS (SELECT *, skewed(a, {rows} // 5, 2) visitor, skewed(b, {rows} // 4, 4) page,
                 skewed(c, {rows} // 20, 3) phrase FROM dice)
SELECT a AS view_id,
       TIMESTAMP '2025-03-01' + to_seconds(i * 2592000 // {rows} + b % 60) AS seen_at,
       mix(visitor, 4) AS user_id,
       (page % 4001)::INT AS site_id,
       skewed(visitor * 7919, 200, 3)::INT AS region_id,
       ['mobile', 'mobile', 'desktop', 'desktop', 'tablet', 'tv'][1 + visitor % 6] AS device,
       'https://' || word(page % 4001) || page % 4001 || '.example/' || word(page // 7) || '/'
           || word(page // 119) || '-' || page || '?ref=' || hex(page * 2654435761) AS url,
       CASE WHEN c % 7 = 0
            THEN word(phrase) || ' ' || word(phrase // 17) || ' ' || phrase // 289 END AS search,
       CASE WHEN b % 50 = 0 THEN 404 WHEN b % 211 = 0 THEN 500 ELSE 200 END AS status,
       skewed(c >> 20, 30000, 5)::INT AS duration_ms,
       (b >> 24) % 100000 / 100.0::DOUBLE AS score,
       CASE WHEN a % 40 = 0 THEN ((c >> 8) % 50000 / 100)::DECIMAL(10, 2) END AS revenue
FROM picks
"""


def main() -> None:
    folder = Path(sys.argv[1])
    rows = int(float(sys.argv[2] if len(sys.argv) > 2 else 20) * 1e6)
    folder.mkdir(parents=True, exist_ok=True)
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute(VIEWS.format(rows=rows))
    batches = db.sql("FROM views").to_arrow_reader(1_000_000)
    parquet = folder / "views.parquet"
    with pq.ParquetWriter(parquet, batches.schema, store_decimal_as_integer=True) as writer:
        for batch in batches:
            writer.write_batch(batch)
    db.read_parquet(str(parquet)).create_view("written")
    for name, count in ("views_csv.csv", rows // 5), ("views_json.json", rows // 10):
        db.execute(f"COPY (FROM written LIMIT {count}) TO ?", [str(folder / name)])


if __name__ == "__main__":
    main()
