"""The web page, in headless Chromium.

It saves a picture of a plan to $PICTURE, and of the Streaming tab to $STREAMS_PICTURE, if set.
"""

import base64
import json
import os
import shutil
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import firesteel
import pytest
from pyspark.errors import PySparkException

SECONDS_TO_WAIT = 30
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1200,860"
)
REPORT = """SELECT region, sum(price) AS revenue
FROM sales JOIN shops USING (shop) WHERE price > 20 GROUP BY region"""


class Browser:
    """Just enough of WebDriver."""

    def __init__(self, address):
        self.address = address
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        flags = [*FLAGS.split(), *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        wanted = {
            "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
            "goog:loggingPrefs": {"browser": "ALL"},
        }
        started = self.call("/session", {"capabilities": {"alwaysMatch": wanted}})
        self.address += f"/session/{started['sessionId']}"

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        with self.opener.open(
            urllib.request.Request(self.address + path, data, method=method)
        ) as reply:
            return json.load(reply)["value"]

    def texts(self, selector):
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((found) => found.checkVisibility()).map((found) => found.textContent)"""
        return self.call("/execute/sync", {"script": script, "args": [selector]})

    def wait(self, selector, accepts=bool):
        deadline = time.monotonic() + SECONDS_TO_WAIT
        while not accepts(texts := self.texts(selector)):
            assert time.monotonic() < deadline, (selector, texts)
            time.sleep(0.1)
        return texts

    def act(self, selector, action="click", **body):
        self.wait(selector)
        (found,) = self.call("/element", {"using": "css selector", "value": selector}).values()
        self.call(f"/element/{found}/{action}", body)

    def complaints(self):
        """Of scripts and of the security policy. A refused request is no fault of the page's."""
        return [e for e in self.call("/se/log", {"type": "browser"}) if e["source"] != "network"]


@pytest.fixture(scope="module")
def browser():
    with subprocess.Popen(
        ["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True
    ) as driver:
        try:
            started = next(line for line in driver.stdout if "successfully" in line)
            browser = Browser(f"http://127.0.0.1:{started.split()[-1].rstrip('.')}")
            yield browser
            browser.call("", method="DELETE")
        finally:
            driver.terminate()


@pytest.fixture
def pool():
    with ThreadPoolExecutor() as threads:
        yield threads


@pytest.fixture
def spark(pool, tmp_path):
    """It stops before the pool does, and so ends the queries that the pool waits for."""
    session = firesteel.session({"spark.sql.warehouse.dir": tmp_path}, ui_port=0, threads=1)
    yield session
    session.stop()


def save_picture(browser, variable):
    if variable in os.environ:
        Path(os.environ[variable]).write_bytes(base64.b64decode(browser.call("/screenshot")))


def make_tables(spark):
    tables = {
        "sales": spark.range(1000000).selectExpr("id % 400 AS shop", "id % 97 AS price"),
        "shops": spark.range(300).selectExpr("id AS shop", "concat('r', id % 6) AS region"),
    }
    for name, table in tables.items():
        table.write.saveAsTable(name)


def test_progress_a_plan_and_cancelling(browser, spark, pool, tmp_path):
    browser.call("/url", {"url": spark.ui_url})
    make_tables(spark)

    gate = tmp_path / "gate"

    def wait_half_way(n):
        while n >= 6 and not gate.exists():
            time.sleep(0.05)
        return n

    spark.udf.register("checked", wait_half_way, "long")
    slow = pool.submit(spark.sql("SELECT checked(id) FROM range(0, 10, 1, 10)").collect)
    browser.wait(".percent", lambda texts: texts and texts != ["0%"])

    assert len(spark.sql(REPORT).collect()) == 6
    browser.wait('[data-state="finished"] code', lambda texts: REPORT in texts)
    browser.act('[data-state="finished"] .open')
    browser.wait("#text", lambda texts: texts == [REPORT])
    names = browser.wait(".node b", lambda texts: texts.count("Scan") == 2)
    assert (
        any("Join" in name for name in names)
        and len(browser.texts(".graph path")) == len(names) - 1
    )
    assert browser.texts(".rows")[0] == "6 rows" and len(browser.texts(".costliest")) == 1
    assert any("price > 20" in text for text in browser.texts(".pushed"))
    save_picture(browser, "PICTURE")
    browser.act(".node:has(.pushed)")
    assert "ReadSchema" in browser.wait("#operator")[0]

    gate.touch()
    assert len(slow.result()) == 10
    browser.wait(".state", lambda texts: set(texts) == {"finished"})
    endless = pool.submit(spark.sql("SELECT max(hash(id)) FROM range(1000000000000)").collect)
    browser.act('[data-state="running"] .cancel')
    with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
        endless.result()
    browser.wait('[data-state="canceled"]')
    assert browser.complaints() == []


def test_it_asks_for_the_token_and_shows_markup_as_text(browser, spark):
    markup = "<img class=planted src=x onerror=alert(1)>"
    address, _, token = spark.ui_url.partition("#token=")
    spark.conf.set("firesteel.spill.always", "true")
    spark.sql(f"SELECT '{markup}' || id AS `{markup}` FROM range(9) ORDER BY 1").collect()
    browser.call("/url", {"url": address})
    browser.act("#token", "value", text="wrong\n")
    assert browser.texts("#list li") == []
    browser.act("#token", "value", text=token + "\n")
    assert markup in browser.wait("#text")[0] and markup in "".join(browser.wait(".node code"))
    assert browser.wait(".spill")[0].startswith("spilled")
    browser.act('[data-table="sessions"]')
    assert "Spark Connect" in browser.wait("td")
    assert browser.call("/elements", {"using": "css selector", "value": ".planted"}) == []
    assert browser.complaints() == []


def test_the_streaming_tab_follows_a_stream(browser, spark, tmp_path):
    def shown(name):
        """The stream's row, by heading."""
        headings, cells = browser.texts("th"), browser.texts("td")
        rows = [cells[at : at + len(headings)] for at in range(0, len(cells), len(headings) or 1)]
        return next((dict(zip(headings, row, strict=True)) for row in rows if name in row), {})

    def wait_for(name, **cells):
        wanted = {heading.replace("_", " "): text for heading, text in cells.items()}
        browser.wait("td", lambda _: wanted.items() <= shown(name).items())
        return shown(name)

    browser.call("/url", {"url": spark.ui_url})
    browser.act('[data-table="streams"]')
    assert browser.wait("#table .empty") == ["There are none."]

    inbox, name = tmp_path / "inbox", "<b class=planted>orders</b>"
    inbox.mkdir()
    (inbox / "first").write_text("1\n2\n3\n")
    lines = spark.readStream.text(str(inbox))
    stream = lines.writeStream.format("noop").queryName(name).start()
    row = wait_for(name, is_active="true", batches="1", rows_read="3")
    assert (row["id"], row["run id"]) == (stream.id, stream.runId)

    failing = lines.selectExpr("raise_error(value)").writeStream.format("noop")
    failing.queryName("failing").start()
    assert "USER_RAISED_EXCEPTION" in wait_for("failing", is_active="false")["status"]
    save_picture(browser, "STREAMS_PICTURE")

    stream.stop()
    wait_for(name, is_active="false", status="Stopped")
    assert browser.call("/elements", {"using": "css selector", "value": ".planted"}) == []
    assert browser.complaints() == []
