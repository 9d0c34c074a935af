"""A SeaweedFS server that checks signatures, behind a proxy that counts and can fail."""

import contextlib
import http.client
import http.server
import json
import os
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from firesteel.engine import find_program
from pyarrow import fs

WEED = Path(__file__).resolve().parents[2] / ".seaweedfs/bin/weed"
ACCESS_KEY, SECRET_KEY = "tester", "s3cr3t/key+1"
PORT = 8333  # the network namespace is ours alone


class Proxy(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.refuses(self.command, self.path):
            status, headers, answer = 503, [("Content-Length", "0")], b""
        else:
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", PORT)) as server:
                server.request(self.command, self.path, body, dict(self.headers))
                response = server.getresponse()
                status, headers, answer = response.status, response.getheaders(), response.read()
        self.server.requests.append((self.command, self.path, len(answer)))
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        if "Transfer-Encoding" in dict(headers):
            answer = (b"%x\r\n%s\r\n" % (len(answer), answer) if answer else b"") + b"0\r\n\r\n"
        with contextlib.suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(answer)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(handler):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture(scope="session", autouse=True)
def isolation():
    assert socket.if_nameindex() == [(1, "lo")], "run these tests under tools/loopback-only"
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # for pyarrow


@pytest.fixture(scope="session")
def store(isolation, tmp_path_factory):
    """The server, as pyarrow's client sees it. It has the bucket `lake`."""
    folder = tmp_path_factory.mktemp("seaweedfs")
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "tester", "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [WEED, "server", "-s3", "-s3.config=s3.json", f"-s3.port={PORT}", "-ip=127.0.0.1"]
    command += ["-dir=.", "-master.volumeSizeLimitMB=200", "-volume.max=30"]
    command += ["-master.raftHashicorp", "-master.electionTimeout=1s"]
    client = fs.S3FileSystem(
        access_key=ACCESS_KEY,
        secret_key=SECRET_KEY,
        endpoint_override=f"http://127.0.0.1:{PORT}",
        region="us-east-1",
        allow_bucket_creation=True,
    )
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stderr=log) as weed,
    ):
        try:
            for _ in range(300):
                with contextlib.suppress(OSError):
                    client.create_dir("lake")
                    with client.open_output_stream("lake/ready") as file:
                        file.write(b"yes" * 1000)
                    break
                time.sleep(0.2)
            yield client
        finally:
            weed.kill()


@pytest.fixture
def proxy(store):
    with serving(Proxy) as server:
        server.refuses = lambda method, path: False
        yield server


@pytest.fixture
def keys():
    return {"fs.s3a.access.key": ACCESS_KEY, "fs.s3a.secret.key": SECRET_KEY}


@pytest.fixture
def sql(proxy, keys, tmp_path):
    """Runs statements in a new process. Gives its rows, or its error if it `fails`."""

    def run(text, settings=keys, variables=None, fails=False):
        settings = {"fs.s3a.endpoint": proxy.url, **settings}
        flags = [f"--conf={key}={value}" for key, value in settings.items()]
        kept = {key: value for key, value in os.environ.items() if not key.startswith("AWS_")}
        done = subprocess.run(
            [find_program(), "sql", "--format", "json", *flags, "-e", text],
            env={**kept, "HOME": str(tmp_path), **(variables or {})},
            capture_output=True,
            text=True,
        )
        assert (done.returncode != 0) == fails, done.stderr
        assert "s3cr3t" not in done.stdout + done.stderr
        return (
            done.stderr
            if fails
            else [tuple(json.loads(x).values()) for x in done.stdout.splitlines()]
        )

    return run
