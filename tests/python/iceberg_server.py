"""A small Iceberg REST catalog. pyiceberg checks its requirements and applies its updates."""

import contextlib
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from pyiceberg.catalog import MetastoreCatalog
from pyiceberg.catalog.rest import CreateTableRequest
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.table import CommitTableRequest
from pyiceberg.table.metadata import new_table_metadata
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER
from pyiceberg.table.update import update_table_metadata

PREFIX = "/v1/north/1/"


class RefusalError(Exception):
    pass


class Catalog:
    """`on_commit` holds functions, one for each of the next commits, that are given its doer."""

    def __init__(self, warehouse):
        self.warehouse, self.namespaces, self.tables, self.with_each_table = warehouse, {}, {}, {}
        self.tokens, self.on_commit, self.requests = None, [], []

    def answer(self, method, url, authorization, body):
        self.requests.append(f"{method} {url.path}")
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        if url.path == "/v1/oauth/tokens":
            return self.sign_in(parse_qs(body.decode()))
        if self.tokens is not None and authorization not in [f"Bearer {t}" for t in self.tokens]:
            raise RefusalError(401, "NotAuthorizedException")
        if url.path == "/v1/config":
            return {"defaults": {"prefix": "south"}, "overrides": {"prefix": "north/1"}}
        assert url.path.startswith(PREFIX)
        parts = [unquote(part) for part in url.path.removeprefix(PREFIX).split("/")]
        body = json.loads(body) if body else None
        if parts == ["tables", "rename"]:
            old, new = ((*n["namespace"], n["name"]) for n in (body["source"], body["destination"]))
            self.tables[new] = self.tables.pop(old)
            return {}
        if len(parts) == 1:
            return self.answer_namespaces(query, body)
        namespace = tuple(parts[1].split("\x1f"))
        if namespace not in self.namespaces:
            raise RefusalError(404, "NoSuchNamespaceException")
        if parts[2:3] == ["tables"]:
            return self.answer_tables(method, namespace, parts[3:], query, body)
        if method == "DELETE":
            if any(name[:-1] == namespace for name in self.tables):
                raise RefusalError(409, "NamespaceNotEmptyException")
            return self.namespaces.pop(namespace)
        self.namespaces[namespace].update(body["updates"] if body else {})
        return {"namespace": namespace, "properties": self.namespaces[namespace]}

    def sign_in(self, form):
        if (form["client_id"], form["client_secret"]) != (["me"], ["s3 &cret"]):
            raise RefusalError(401, "invalid_client")
        self.tokens.append(uuid.uuid4().hex)
        return {"access_token": self.tokens[-1], "token_type": "bearer", "expires_in": 600}

    @staticmethod
    def page(key, items, query):
        at = int(query.get("pageToken", "at 0").split()[1])
        token = f"at {at + 1}" if at + 1 < len(items) else None
        return {key: items[at : at + 1], "next-page-token": token}

    def answer_namespaces(self, query, body):
        if body:
            self.namespaces[tuple(body["namespace"])] = body["properties"]
            return body
        parent = tuple(query["parent"].split("\x1f")) if "parent" in query else ()
        return self.page("namespaces", [n for n in self.namespaces if n[:-1] == parent], query)

    def answer_tables(self, method, namespace, rest, query, body):
        name = (*namespace, *rest)
        if method == "POST" and rest:
            hook = self.on_commit.pop(0) if self.on_commit else lambda commit: commit()
            return hook(lambda: self.commit(name, body))
        if method == "POST":
            return self.create((*namespace, body["name"]), body)
        if not rest:
            names = [{"namespace": namespace, "name": n[-1]} for n in self.tables]
            names = [n for n in names if (*namespace, n["name"]) in self.tables]
            return self.page("identifiers", names, query)
        if name not in self.tables:
            raise RefusalError(404, "NoSuchTableException")
        return self.loaded(self.tables.pop(name) if method == "DELETE" else self.tables[name])

    def loaded(self, metadata):
        document = json.loads(metadata.model_dump_json())
        return {"metadata-location": "none", "metadata": document, **self.with_each_table}

    def define(self, body):
        asked = CreateTableRequest(**{"location": None, "write-order": None, **body})
        location = f"{self.warehouse}/{uuid.uuid4().hex}"
        return new_table_metadata(
            asked.table_schema,
            asked.partition_spec,
            UNSORTED_SORT_ORDER,
            location,
            asked.properties,
        )

    def create(self, name, body):
        metadata = self.define(body)
        if not body.get("stage-create"):
            self.tables[name] = metadata
        return self.loaded(metadata)

    def commit(self, name, body):
        asked, base = CommitTableRequest(**body), self.tables.get(name)
        try:
            for requirement in asked.requirements:
                requirement.validate(base)
        except CommitFailedException:
            raise RefusalError(409, "CommitFailedException") from None
        if base is None:
            base = MetastoreCatalog._empty_table_metadata()
        is_new = name not in self.tables
        self.tables[name] = update_table_metadata(base, asked.updates, enforce_validation=is_new)
        return self.loaded(self.tables[name])


@contextlib.contextmanager
def serve(warehouse):
    catalog = Catalog(warehouse)

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asked = self.command, urlsplit(self.path), self.headers["Authorization"], body
            try:
                status, answer = 200, catalog.answer(*asked)
            except RefusalError as refusal:
                status, kind = refusal.args
                answer = {"error": {"code": status, "type": kind, "message": f"It is {kind}."}}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        do_GET = do_POST = do_DELETE = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        catalog.url = f"http://127.0.0.1:{server.server_port}"
        yield catalog
        server.shutdown()
