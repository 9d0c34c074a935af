"""firesteel.session() and firesteel submit. They patch PySpark, so they run in subprocesses."""

import os
import select
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from firesteel.engine import Engine, EngineError
from pyspark.errors import PySparkException
from pyspark.sql.connect.session import SparkSession

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable}
    del environment["SPARK_CONNECT_MODE_ENABLED"]
    return subprocess.run(
        command, capture_output=True, text=True, env=environment, timeout=300, **options
    )


def output_of(done):
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.fixture
def submit(program, tmp_path):
    def submit(script, *flags, arguments=()):
        (tmp_path / "job.py").write_text(textwrap.dedent(script))
        return run(program, "submit", *flags, tmp_path / "job.py", *arguments)

    return submit


def test_session_is_a_pyspark_session_that_builders_find():
    script = """
        import firesteel
        from pyspark.sql import SparkSession, functions as F
        spark = firesteel.session({"spark.sql.ansi.enabled": False}, threads=1, memory_limit="1g")
        print(type(spark).__module__, spark.conf.get("spark.sql.ansi.enabled"))
        print(spark.range(4).agg(F.sum("id")).first()[0])
        print(SparkSession.builder.getOrCreate() is spark is SparkSession.getActiveSession())
    """
    done = run(sys.executable, "-c", textwrap.dedent(script))
    assert output_of(done) == ["pyspark.sql.connect.session false", "6", "True"]
    assert done.stderr == ""


def test_without_pyspark_it_says_what_to_install():
    done = run(sys.executable, "-S", "-c", "import firesteel; firesteel.session()")
    assert "pip install 'firesteel[client]'" in done.stderr


def test_an_engine_admits_only_its_token_and_does_not_show_it():
    def ask(parameters):
        spark = SparkSession(f"sc://{engine.address}/{parameters}")
        spark.client.set_retry_policies([])
        return spark.conf.get("my.password")

    engine = Engine([], {"my.password": "swordfish"})
    try:
        assert ask(f";authorization=Bearer%20{engine.token}") == "swordfish"
        for parameters in "", ";authorization=Bearer%20wrong":
            with pytest.raises(PySparkException, match="UNAUTHENTICATED"):
                ask(parameters)
        command = Path(f"/proc/{engine.process.pid}/cmdline").read_text()
        assert engine.token not in command and "swordfish" not in command
    finally:
        engine.stop()
    assert engine.process.returncode == 0


def test_an_engine_ends_when_its_parent_is_killed():
    script = (
        "from firesteel.engine import *; print(Engine([], {}).process.pid, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        engine = os.pidfd_open(int(parent.stdout.readline()))
        parent.send_signal(signal.SIGKILL)
    assert select.select([engine], [], [], 60)[0]
    os.close(engine)


def test_a_bad_setting_stops_the_engine_from_starting(capfd):
    with pytest.raises(EngineError):
        Engine([], {"spark.sql.session.timeZone": "Mars/Olympus"})
    assert "Mars/Olympus" in capfd.readouterr().err


def test_submit_runs_a_classic_script(submit, tmp_path):
    (tmp_path / "helper.py").write_text("ROWS = 3")
    script = """
        import sys
        import helper
        from pyspark.sql import SparkSession
        builder = SparkSession.builder.master("local[*]").appName("mine")
        spark = builder.config("a", "script").config("spark.driver.memory", "1g").getOrCreate()
        spark.sparkContext.setLogLevel("ERROR")
        print(__name__, sys.argv[1:], spark.sparkContext.appName)
        print(spark.conf.get("a"), spark.conf.get("b"), spark.range(helper.ROWS).count())
        spark.range(1).createTempView("v")
        spark.stop()
        SparkSession.builder.getOrCreate().range(2).createTempView("v")
        sys.exit(7)
    """
    flags = "--conf", "a=flag", "--conf", "b=flag", "--executor-memory", "2g", "--master", "yarn"
    done = submit(script, *flags, arguments=["--name", "x"])
    assert (done.returncode, done.stderr) == (7, "")
    assert done.stdout.splitlines() == ["__main__ ['--name', 'x'] mine", "script flag 3"]


def test_submit_stands_in_for_spark_context(submit):
    script = """
        from pyspark import SparkConf, SparkContext
        from pyspark.sql import SparkSession
        context = SparkContext(conf=SparkConf().setMaster("local[3]").set("a", "1"))
        spark = SparkSession(context)
        print(context.defaultParallelism, context.getConf().get("a"), spark.range(2).count())
        print(context.broadcast([5]).value, SparkContext.getOrCreate() is context)
        context.parallelize([1])
    """
    done = submit(script)
    assert done.stdout.splitlines() == ["3 1 2", "[5] True"]
    assert "SparkContext.parallelize is not supported" in done.stderr


def test_submit_names_a_missing_script(program):
    done = run(program, "submit", "nowhere.py")
    assert done.returncode == 2
    assert "nowhere.py does not exist" in done.stderr


def test_the_demo(program, tmp_path):
    generator = Path(sys.executable).with_name("tpchgen-cli")
    output_of(run(generator, "parquet", "--scale-factor", "0.01", "--output-dir", tmp_path))
    lines = output_of(run(program, "submit", ROOT / "examples" / "sales_report.py", tmp_path))
    expected = (ROOT / "tests" / "data" / "sales_report.out").read_text().splitlines()
    assert [line for line in lines if not line.endswith(" s)")] == expected


def test_submit_gives_workers_broadcasts_modules_and_files(submit, tmp_path):
    (tmp_path / "helper.py").write_text("def shout(word): return word.upper()")
    (tmp_path / "word.txt").write_text("file")
    script = """
        import helper
        from pyspark import SparkFiles
        from pyspark.sql import SparkSession, functions as F
        spark = SparkSession.builder.getOrCreate()
        spark.sparkContext.setLogLevel("ERROR")
        words = spark.sparkContext.broadcast(["broadcast"])
        read = lambda: open(SparkFiles.get("word.txt")).read()
        look = F.udf(lambda n: helper.shout(words.value[n] + read()))
        print(spark.range(1).select(look("id")).first()[0])
    """
    assert output_of(submit(script, "--files", tmp_path / "word.txt")) == ["BROADCASTFILE"]


def test_the_pytest_plugin_gives_a_session(tmp_path):
    script = """
        import pytest
        from pyspark.sql import functions as F

        @pytest.fixture(scope="session")
        def spark_conf():
            return {"spark.sql.session.timeZone": "Asia/Tokyo"}

        def twice(n):
            return 2 * n

        def test_it(spark):
            row = spark.range(2, 3).select(F.udf(twice)("id"), F.current_timezone()).first()
            assert tuple(row) == ("4", "Asia/Tokyo")
    """
    (tmp_path / "test_user.py").write_text(textwrap.dedent(script))
    command = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-m", "pytest", "-q"]
    done = run(*command, "-p", "firesteel.pytest_plugin", tmp_path)
    assert "1 passed" in output_of(done)[-1]
