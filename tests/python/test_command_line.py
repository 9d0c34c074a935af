"""The firesteel program: its flags, its output formats and its shell."""

import json
import os
import pty
import select
import signal
import socket
import subprocess

import pytest


@pytest.fixture
def run(program):
    def run(*words, stdin="", env=None):
        return subprocess.run(
            [program, *words],
            input=stdin,
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
            timeout=120,
        )

    return run


@pytest.fixture
def sql(run):
    def sql(*words, **options):
        done = run("sql", *words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return sql


def test_a_table_aligns_numbers_and_wide_characters(sql):
    assert sql("-e", r"SELECT * FROM VALUES (7, '日本'), (1234, 'a\nb'), (NULL, '') t(n, s)") == (
        "+------+------+\n"
        "|    n | s    |\n"
        "+------+------+\n"
        "|    7 | 日本 |\n"
        "| 1234 | a\\nb |\n"
        "| NULL |      |\n"
        "+------+------+\n"
    )


def test_a_long_table_has_one_heading(sql):
    lines = sql("-e", "SELECT * FROM range(25000)").splitlines()
    assert [line.strip("| ") for line in lines[3:-1]] == [str(n) for n in range(25000)]


def test_csv_tells_null_from_empty(sql):
    query = """SELECT NULL AS a, '' AS `b,c`, 'say "hi"' AS d, 1.50 AS e"""
    assert sql("--format", "csv", "-e", query) == 'a,"b,c",d,e\n,"","say ""hi""",1.50\n'


def test_json_keeps_numbers_and_nesting(sql):
    query = "SELECT 1.5 a, double('NaN') b, struct(true AS t, NULL AS n) c, DATE '2020-01-02' d"
    assert json.loads(sql("--format=json", "-e", query)) == {
        "a": 1.5,
        "b": "NaN",
        "c": {"t": True, "n": None},
        "d": "2020-01-02",
    }


def test_scripts_come_from_files_and_pipes(sql, tmp_path):
    (tmp_path / "first.sql").write_text("CREATE TEMP VIEW v AS SELECT ';' AS s; -- a comment;")
    (tmp_path / "second.sql").write_text("SELECT * FROM v;\nSELECT 2")
    flags = "--format", "tsv", "-i", tmp_path / "first.sql"
    assert sql(*flags, "-f", tmp_path / "second.sql") == ";\n2\n"
    assert sql(*flags, stdin="SELECT s, 3 FROM v; quit; SELECT 4") == ";\t3\n"


def test_a_script_stops_at_its_first_error(run):
    done = run(
        "sql", "--format", "tsv", "-e", "SELECT 1; SELECT nmae FROM VALUES 1 t(name); SELECT 3"
    )
    assert (done.returncode, done.stdout) == (1, "1\n")
    assert "[UNRESOLVED_COLUMN.WITH_SUGGESTION]" in done.stderr
    assert "^^^^" in done.stderr


def test_the_flags_of_spark_sql(run, tmp_path):
    (tmp_path / "defaults.conf").write_text("# comment\nfrom.file  one two \nboth=file\n")
    done = run(
        *("sql", "--master", "local[2]", "--driver-memory", "2g", "-S", "--format", "tsv"),
        *("--conf", "both=flag", "--properties-file", tmp_path / "defaults.conf"),
        *("--hivevar", "n=5", "-e", "SET from.file; SET both; SELECT ${n} + ${hivevar:n}"),
    )
    assert (done.stdout, done.stderr) == ("from.file\tone two\nboth\tflag\n10\n", "")


def test_the_time_zone_is_the_machines(sql):
    shown = sql("--format", "tsv", "-e", "SET TIME ZONE LOCAL", env={"TZ": "Asia/Tokyo"})
    assert shown == "spark.sql.session.timeZone\tAsia/Tokyo\n"


def test_reset_goes_back_to_the_command_line(sql):
    script = "SET k=2; RESET k; SET k; SET k=3; RESET; SET k"
    assert sql("--format", "tsv", "-c", "k=1", "-e", script).split()[1::2] == ["2", "1", "3", "1"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Usage"),
        ("serve", "unknown command 'serve'"),
        ("sql --nope", "unknown argument '--nope'"),
        ("sql -e", "-e needs a value"),
        ("server -c firesteel.allowedPath=/srv", 'no setting "firesteel.allowedPath"'),
        ("sql -f /no/such.sql", "cannot read /no/such.sql"),
        ("sql --format xml", "--format must be"),
        ("sql --conf key", "KEY=VALUE"),
        ("sql --conf spark.sql.ansi.enabled=maybe", "INVALID_CONF_VALUE"),
        ("server --port 70000", "from 0 to 65535"),
        ("server --threads 0", "--threads must be"),
        ("server --memory-limit lots", "--memory-limit must be"),
        ("server --attached", "ended early"),
    ],
)
def test_a_mistake_is_named(run, words, cause):
    done = run(*words.split())
    assert done.returncode > 0
    assert cause in done.stderr


def test_a_port_in_use_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        done = run("server", "--port", port)
    assert done.returncode == 1
    assert port in done.stderr


class Terminal:
    def __init__(self, program, home):
        self.keyboard, screen = pty.openpty()
        environment = os.environ | {"HOME": str(home), "TERM": "dumb"}
        self.process = subprocess.Popen(
            [program, "sql", "-v"], stdin=screen, stdout=screen, stderr=screen, env=environment
        )
        os.close(screen)
        self.unread = b""
        self.expect("firesteel> ")

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.keyboard], [], [], 60)[0], self.unread
            self.unread += os.read(self.keyboard, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def enter(self, keys, *expected):
        os.write(self.keyboard, keys.encode())
        for text in expected:
            self.expect(text)


@pytest.fixture
def open_terminal(program, tmp_path):
    terminals = []
    yield lambda: terminals.append(Terminal(program, tmp_path)) or terminals[-1]
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.keyboard)


def test_the_shell_goes_on_after_an_error_and_keeps_history(open_terminal):
    shell = open_terminal()
    shell.enter("SELECT nope;\n", "UNRESOLVED_COLUMN", "firesteel> ")
    shell.enter("SELECT 6 *\n", "... ")
    shell.enter("7 AS n;\n", "| 42 |", "1 row in", "firesteel> ")
    shell.enter("exit\n")
    assert shell.process.wait(60) == 0
    open_terminal().enter("\x10\n", "| 42 |")  # Ctrl-P recalls it


def test_ctrl_c_cancels_the_query_and_not_the_shell(open_terminal):
    shell = open_terminal()
    shell.enter("SELECT id FROM range(1000000000000);\n", " 9999 |")
    shell.process.send_signal(signal.SIGINT)
    shell.expect("CANCEL")
    shell.expect("firesteel> ")
    shell.enter("SELECT 1 AS n;\n", "| 1 |")


def test_the_shell_shows_progress(open_terminal):
    shell = open_terminal()
    shell.enter("SELECT sum(hash(id)) FROM range(1000000000000);\n", "\r[....", "%", "rows read")
    shell.process.send_signal(signal.SIGINT)
    shell.expect("   \r[OPERATION_CANCELED]")  # the bar is wiped first


def test_the_shell_completes_keywords_tables_and_columns(open_terminal):
    shell = open_terminal()
    shell.enter("CREATE TEMP VIEW orchards AS SELECT 7 AS pear_trees, 8 AS pear_yield;\n", "Done")
    shell.expect("firesteel> ")
    shell.enter("sele\t pear_\t", "pear_trees  pear_yield")
    shell.enter("y\t FRO\t orch\t;\n", "select pear_yield FROM orchards;", "8 |", "firesteel> ")
    shell.enter("SELECT\t1 FROM firesteel.mem\t m WHERE m.used\t > 0;\n", "m.used_bytes", "1 row")


def test_a_script_is_one_statement_despite_its_semicolons(sql):
    script = """
        BEGIN
          DECLARE n = 0;
          WHILE n < 3 DO BEGIN SET n = CASE WHEN true THEN n + 1 END; END; END WHILE;
          SELECT n AS end;
        END;
        SELECT 4 AS begin; SELECT 5 AS last"""
    assert sql("--format", "csv", "-e", script).split() == ["end", "3", "begin", "4", "last", "5"]
