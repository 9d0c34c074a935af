"""Files at http:// and https:// addresses, from servers on loopback."""

import contextlib
import gzip
import http.server
import io
import os
import re
import ssl
import subprocess
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException

ROWS = 200_000


def parquet_bytes(first=0):
    output = io.BytesIO()
    table = pa.table({"id": range(first, first + ROWS), "half": [n / 2 for n in range(ROWS)]})
    pq.write_table(table, output, row_group_size=5000)
    return output.getvalue()


class Handler(http.server.BaseHTTPRequestHandler):
    """The query says how to behave."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        name, _, manner = self.path[1:].partition("?")
        content = self.server.files.get(name)
        self.server.count += 1
        if manner == "moved":
            return self.answer(302, b"", Location=f"/{name}")
        if content is None or (manner == "busy" and self.server.count % 4 == 1):
            return self.answer(404 if content is None else 503, b"")
        tag = f'"{hash(content)}"'
        if manner == "whole":
            return self.answer(200, content)
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        place = {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
        self.close_connection = manner == "cut" and self.server.count % 4 == 2
        return self.answer(206, content[first : last + 1], ETag=tag, **place)

    def answer(self, status, body, **headers):
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.server.sent += len(body)
        self.wfile.write(body[: len(body) // 2] if self.close_connection else body)


class Server(http.server.ThreadingHTTPServer):
    count = sent = 0

    def handle_error(self, request, client_address):
        """A client may hang up once it has enough."""


@contextlib.contextmanager
def serving(tls=None):
    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.files = {"t.parquet": parquet_bytes(), "t.txt.gz": gzip.compress(b"one\ntwo\n")}
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def web():
    with serving() as server:
        yield server


@pytest.mark.parametrize("manner", ["", "whole", "moved", "busy", "cut"])
def test_files_are_read_however_the_server_behaves(spark, web, manner):
    table = spark.read.parquet(f"{web.url}/t.parquet?{manner}").where("id < 20000")
    assert table.groupBy().sum().first() == (sum(range(20000)), sum(range(20000)) / 2)
    assert spark.read.text(f"{web.url}/t.txt.gz?{manner}").collect() == [("one",), ("two",)]


def test_a_selective_query_fetches_little(spark, web):
    assert spark.read.parquet(f"{web.url}/t.parquet").where("id = 7").collect() == [(7, 3.5)]
    assert web.sent < len(web.files["t.parquet"]) / 10


@pytest.mark.parametrize("kind", ["orc", "avro"])
def test_other_formats_are_read_in_few_requests(spark, web, tmp_path, kind):
    spark.range(0, ROWS, 1, 1).selectExpr("id", "id / 2 half").write.save(str(tmp_path / "t"), kind)
    web.files["t"] = next(tmp_path.glob(f"t/*.{kind}")).read_bytes()
    spark.conf.set("spark.sql.files.maxPartitionBytes", len(web.files["t"]) // 2 + 1)
    table = spark.read.load(f"{web.url}/t", kind).where("id >= 20000")
    assert table.groupBy().sum().first() == (sum(range(20000, ROWS)), sum(range(20000, ROWS)) / 2)
    assert web.count < 30


def test_a_changed_file_is_noticed(spark, web):
    def total():
        return spark.read.parquet(f"{web.url}/t.parquet").selectExpr("sum(id)").first()[0]

    spark.read.parquet(f"{web.url}/t.parquet").createOrReplaceTempView("t")
    assert total() == sum(range(ROWS))
    web.files["t.parquet"] = parquet_bytes(1)
    assert total() == sum(range(ROWS + 1))
    with pytest.raises(PySparkException, match="has changed"):
        spark.sql("SELECT sum(half) FROM t").collect()


def test_errors_and_plans_hide_what_grants_access(spark, web):
    signed = web.url.replace("//", "//me:s3cr3t@") + "/{}?a=1&X-Amz-Signature=s3cr3t"
    plan = spark.read.parquet(signed.format("t.parquet"))._explain_string()
    assert "t.parquet?a=1" in plan and "s3cr3t" not in plan
    with pytest.raises(PySparkException, match="PATH_NOT_FOUND") as failure:
        spark.read.parquet(signed.format("absent")).collect()
    assert "s3cr3t" not in str(failure.value)
    with pytest.raises(PySparkException, match="can only read"):
        spark.range(1).write.parquet(f"{web.url}/new")
    spark.conf.set("fs.s3a.secret.key", "s3cr3t")
    assert "s3cr3t" not in str(spark.conf.getAll) + str(spark.sql("SET").collect())


def test_certificates_are_checked(program, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    make = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"]
    make += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(make, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(tls) as web:
        command = [program, "sql", "-e", f"SELECT * FROM text.`{web.url}/t.txt.gz`"]
        assert "certificate" in subprocess.run(command, capture_output=True, text=True).stderr
        trusting = {
            **os.environ,
            "SSL_CERT_FILE": str(certificate),
            "AWS_CA_BUNDLE": str(certificate),
        }
        assert "two" in subprocess.check_output(command, env=trusting, text=True)


def test_the_log_shows_pushdown_and_no_secret(program, web):
    script = f"""SET spark.hadoop.fs.s3a.secret.key = s3cr3t;
        SELECT half FROM parquet.`{web.url}/t.parquet?token=s3cr3t` WHERE id = 7;
        CREATE TABLE t USING jdbc OPTIONS ('password' = 's3cr3t\\'s3cr3t') MISSPELLED"""
    command = [program, "sql", "--conf", "firesteel.log.level=debug", "-e", script]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "PushedFilters: [(id" in done.stderr and "MISSPELLED" in done.stderr
    assert "s3cr3t" not in done.stdout + done.stderr
