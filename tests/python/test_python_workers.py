"""The processes that run Python functions, and the artifacts that they are given."""

import os
import shutil
import socket
import sys
import tarfile
import threading
import time
import zlib
from pathlib import Path

import grpc
import pytest
from firesteel_worker import artifacts
from firesteel_worker.channel import NEXT, Channel, EngineGone
from pyspark.errors import PySparkException, PythonException
from pyspark.sql import functions as F
from pyspark.sql.connect import proto
from servers import connect
from serving import wait_until


def call(spark, function, kind="string"):
    return spark.range(0, 1, 1, 1).select(F.udf(function, kind)()).first()[0]


def is_gone(process):
    return not Path(f"/proc/{process}").exists()


def test_a_session_reuses_its_workers_and_shares_them_with_no_other(spark, server_url):
    def count_calls():
        sys.calls = getattr(sys, "calls", 0) + 1
        print("noise", end="", flush=True)
        return sys.calls

    other = connect(server_url)
    assert [call(s, count_calls, "int") for s in (spark, spark, other)] == [1, 2, 1]
    worker = call(other, lambda: os.getpid(), "int")
    other.stop()
    wait_until(lambda: is_gone(worker))


@pytest.mark.parametrize(
    ("die", "how"),
    [(lambda: os._exit(3), "exit status 3"), (lambda: os.kill(os.getpid(), 9), "signal 9")],
)
def test_a_function_that_kills_its_process_fails_only_its_query(spark, die, how):
    with pytest.raises(PySparkException, match=f"exited unexpectedly.*{how}"):
        call(spark, die)
    assert call(spark, lambda: "alive") == "alive"


def test_a_long_traceback_keeps_its_end(spark):
    def fail():
        raise ValueError("é" * 9000 + "the end")

    with pytest.raises(PythonException, match="(?s)Traceback.*the end"):
        call(spark, fail)


def test_an_interrupt_kills_the_worker(spark, tmp_path):
    def hang():
        (tmp_path / str(os.getpid())).touch()
        time.sleep(600)

    def interrupt():
        wait_until(lambda: any(tmp_path.iterdir()))
        spark.interruptAll()

    threading.Thread(target=interrupt).start()
    with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
        call(spark, hang)
    wait_until(lambda: is_gone(next(tmp_path.iterdir()).name))


def test_a_limit_stops_an_endless_function(spark):
    def endless(batches):
        batch = next(batches)
        while True:
            yield batch

    assert spark.range(0, 2, 1, 1).mapInArrow(endless, "id long").limit(5).count() == 5


def test_columns_that_only_pass_through_are_untouched(spark):
    kept = "INTERVAL '1-2' YEAR TO MONTH * id AS months", "CAST(X'ff' AS STRING) || id AS text"
    frame = spark.range(1, 2).selectExpr("id", *kept)
    frame = frame.withColumn("twice", F.udf(lambda n: 2 * n, "long")("id"))
    row = frame.selectExpr("CAST(months AS STRING)", "hex(text)", "twice").first()
    assert tuple(row) == ("INTERVAL '1-2' YEAR TO MONTH", "FF31", 2)


def test_a_call_may_stand_in_a_lambda(spark):
    twice = F.udf(lambda n: 2 * n, "int")
    frame = spark.range(1).select(F.transform(F.array(F.lit(1), F.lit(2)), lambda n: twice(n)))
    assert frame.first()[0] == [2, 4]


def test_workers_and_artifacts_end_with_the_engine(start_server, tmp_path):
    (tmp_path / "notes.txt").write_text("")
    with start_server() as url:
        spark = connect(url)
        spark.addArtifacts(str(tmp_path / "notes.txt"), file=True)
        worker, host, folder = call(
            spark, lambda: f"{os.getpid()} {os.getppid()} {Path.cwd()}"
        ).split()

    spark.stop()
    assert is_gone(worker) and is_gone(host) and not Path(folder).parent.exists()


@pytest.mark.parametrize(
    ("flags", "python", "problem"),
    [
        (["--conf", "firesteel.python.enabled=false"], sys.executable, "runs no Python code"),
        ([], "/no/such/python", "Cannot run /no/such/python.*PYSPARK_PYTHON"),
    ],
)
def test_an_engine_without_python_says_so(start_server, flags, python, problem):
    with start_server(*flags, env=os.environ | {"PYSPARK_PYTHON": python}) as url:
        spark = connect(url)
        with pytest.raises(PySparkException, match="firesteel.python.enabled"):
            spark.conf.set("firesteel.python.enabled", "true")
        with pytest.raises(PySparkException, match=problem):
            call(spark, lambda: "")
        spark.stop()


# ---- Artifacts


def test_modules_files_and_archives_reach_the_workers(spark, tmp_path):
    (tmp_path / "single.py").write_text("WORD = 'module'")
    (tmp_path / "tree" / "packed").mkdir(parents=True)
    (tmp_path / "tree" / "packed" / "__init__.py").write_text("WORD = 'package'")
    (tmp_path / "notes.txt").write_text("file" * 20000)
    library = shutil.make_archive(str(tmp_path / "library"), "zip", tmp_path / "tree")
    archive = shutil.make_archive(str(tmp_path / "data"), "gztar", tmp_path / "tree")
    assert call(spark, lambda: "started") == "started"
    spark.addArtifacts(str(tmp_path / "single.py"), library, pyfile=True)
    spark.addArtifacts(str(tmp_path / "notes.txt"), file=True)
    spark.addArtifacts(f"{archive}#data", archive=True)

    def look():
        import packed
        import single
        from pyspark import SparkFiles

        notes = Path(SparkFiles.get("notes.txt")).read_text()
        return f"{single.WORD} {packed.WORD} {len(notes)} {Path('data/packed').is_dir()}"

    assert call(spark, look) == call(spark.cloneSession(), look) == "module package 80000 True"
    spark.addArtifacts(str(tmp_path / "notes.txt"), file=True)
    (tmp_path / "notes.txt").write_text("other")
    with pytest.raises(Exception, match="ARTIFACT_ALREADY_EXISTS"):
        spark.addArtifacts(str(tmp_path / "notes.txt"), file=True)


@pytest.mark.parametrize("name", ["files/../x", "/files/x", "files/", "archives/a.zip#../x"])
def test_an_artifacts_name_cannot_leave_the_folder(spark, name):
    artifact = {"name": name, "data": {"data": b"x", "crc": zlib.crc32(b"x")}}
    request = proto.AddArtifactsRequest(
        session_id=spark.session_id, batch={"artifacts": [artifact]}
    )
    with pytest.raises(grpc.RpcError, match="INVALID_ARTIFACT_PATH"):
        spark.client._stub.AddArtifacts(iter([request]))


def test_an_archives_member_cannot_leave_the_folder(spark, tmp_path):
    with tarfile.open(tmp_path / "climbs.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../outside"))
    spark.addArtifacts(str(tmp_path / "climbs.tar"), archive=True)
    with pytest.raises(PythonException, match="would leave its folder"):
        call(spark, lambda: "")


def test_a_copy_that_was_cut_short_is_not_taken_for_the_artifact(tmp_path, monkeypatch):
    def copy_a_part(_, target):
        Path(target).write_text("LIMIT = 1")
        raise KeyboardInterrupt

    contents, root = tmp_path / "contents", tmp_path.resolve() / "root"
    contents.write_text("LIMIT = 1000")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "copyfile", copy_a_part)
        artifacts.place("pyfiles/limits.py", contents, root)
    artifacts.place("pyfiles/limits.py", contents, root)
    assert (root / "limits.py").read_text() == "LIMIT = 1000"


def test_an_engine_that_leaves_a_message_unread_is_gone():
    engine, worker = socket.socketpair()
    with worker, pytest.raises(EngineGone):
        channel = Channel(worker)
        channel.send(NEXT)
        engine.close()
        channel.receive()


def test_partitions_and_groups_may_come_from_disk(spark):
    spark.conf.set("firesteel.spill.always", True)
    numbers = spark.range(0, 9000, 1, 3).selectExpr("id % 50 AS k", "string(id) AS text")
    mapped = numbers.mapInArrow(lambda batches: batches, numbers.schema)
    grouped = mapped.groupBy("k").applyInArrow(lambda table: table, "k long, text string")
    assert grouped.selectExpr("sum(int(text))").first()[0] == sum(range(9000))


def test_a_function_imports_from_its_additional_includes(spark, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/included.py").write_text("WORD = 'found'")
    archive = shutil.make_archive(str(tmp_path / "extra"), "zip", tmp_path / "source")
    spark.addArtifacts(archive, file=True)
    frame = spark.range(1).select(F.udf(lambda: __import__("included").WORD)())
    with pytest.raises(PythonException, match="No module named 'included'"):
        frame.collect()
    plan = frame._plan.to_proto(spark.client)
    function = plan.root.project.expressions[0].common_inline_user_defined_function
    function.python_udf.additional_includes.append("extra.zip")
    assert spark.client.to_table(plan, {})[0].column(0).to_pylist() == ["found"]
