"""Apache Kafka's own broker on loopback. $KAFKA_CLASSPATH names a file that lists its jars."""

import os
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
from servers import connect, free_port
from serving import running

os.environ |= {"SPARK_CONNECT_MODE_ENABLED": "1", "TZ": "UTC", "PYSPARK_PYTHON": sys.executable}


SETTINGS = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{control}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:{plain},SASL_SSL://127.0.0.1:{secure},CONTROLLER://127.0.0.1:{control}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
log.dirs={folder}/logs
num.partitions=3
offsets.topic.replication.factor=1
ssl.keystore.type=PEM
ssl.keystore.location={folder}/broker.pem
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.\
PlainLoginModule required user_ann="a secret";
"""


def make_certificate(folder):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost"
    command += " -addext subjectAltName=IP:127.0.0.1,DNS:localhost -keyout key.pem -out trusted.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    parts = [(folder / name).read_text() for name in ("key.pem", "trusted.pem")]
    (folder / "broker.pem").write_text("".join(parts))


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("broker")
    facts = {name: free_port() for name in ("plain", "secure", "control")} | {"folder": folder}
    make_certificate(folder)
    settings = folder / "server.properties"
    settings.write_text(SETTINGS.format(**facts))
    jars = Path(os.environ["KAFKA_CLASSPATH"]).read_text().strip()
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", "-cp", jars]
    storage = ["kafka.tools.StorageTool", "format", "-t", "Zmlyc3RlZWwta2Fma2EtMQ", "-c", settings]
    subprocess.run([*java, *storage], check=True, capture_output=True)
    with subprocess.Popen([*java, "kafka.Kafka", settings]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", facts["plain"])) == 0:
                        break
                time.sleep(0.5)
            assert process.poll() is None
            yield facts
        finally:
            process.kill()


@pytest.fixture(scope="session")
def spark(broker):
    with running() as server:
        session = connect(server.url)
        yield session
        session.stop()


@pytest.fixture
def topic(broker):
    """The options that read and write a new topic."""
    name = f"t-{uuid.uuid4()}"
    return {
        "kafka.bootstrap.servers": f"127.0.0.1:{broker['plain']}",
        "topic": name,
        "subscribe": name,
    }
