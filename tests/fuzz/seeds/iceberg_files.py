"""Writes Iceberg tables by the specification, with files that no engine here would write."""

import itertools
import json
import struct
import uuid
import zlib

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap64

DATA, POSITIONS, EQUALITIES = range(3)
PATH_ID, POSITION_ID = 2147483546, 2147483545


def record(name, *fields):
    """A field is an id, a name and a type. One whose type is in a list may be null."""
    fields = [
        {"field-id": id, "name": name, "type": ["null", *kind] if isinstance(kind, list) else kind}
        for id, name, kind in fields
    ]
    return {"type": "record", "name": name, "fields": fields}


def entry_schema(partition):
    file = record(
        "r2",
        *[(134, "content", "int"), (100, "file_path", "string"), (101, "file_format", "string")],
        (102, "partition", record("r102", *partition)),
        *[(103, "record_count", "long"), (104, "file_size_in_bytes", "long")],
        (135, "equality_ids", [{"type": "array", "items": "int", "element-id": 136}]),
        (143, "referenced_data_file", ["string"]),
        *[(144, "content_offset", ["long"]), (145, "content_size_in_bytes", ["long"])],
    )
    return record("manifest_entry", (0, "status", "int"), (2, "data_file", file))


LIST_SCHEMA = record(
    "manifest_file",
    *[(500, "manifest_path", "string"), (501, "manifest_length", "long")],
    *[(502, "partition_spec_id", "int"), (517, "content", "int"), (515, "sequence_number", "long")],
    *[(516, "min_sequence_number", "long"), (503, "added_snapshot_id", "long")],
)


def column(id, name, kind, **more):
    return {"id": id, "name": name, "type": kind, "required": False, **more}


def with_ids(**columns):
    """Each column is an id, or None for none, and an array."""
    fields = [
        pa.field(name, values.type, metadata=id and {"PARQUET:field_id": str(id)})
        for name, (id, values) in columns.items()
    ]
    return pa.table([values for _, values in columns.values()], pa.schema(fields))


class Table:
    """Spec 0 has no fields, and spec 1 is by the column `p`, whose id is 9."""

    def __init__(self, folder, *columns, version=2, properties=None):
        self.folder, self.manifests, self.snapshots = folder, [], []
        self.numbers = itertools.count()
        (folder / "metadata").mkdir(parents=True)
        self.schema = {
            "type": "struct",
            "schema-id": 0,
            "fields": [*columns, column(9, "p", "int")],
        }
        by_p = {"name": "p", "transform": "identity", "source-id": 9, "field-id": 1000}
        self.specs = [{"spec-id": 0, "fields": []}, {"spec-id": 1, "fields": [by_p]}]
        self.metadata = {
            **{"format-version": version, "table-uuid": str(uuid.uuid4()), "location": str(folder)},
            **{"last-column-id": 9, "last-partition-id": 1000, "last-updated-ms": 0},
            **{"schemas": [self.schema], "current-schema-id": 0, "properties": properties or {}},
            **{"partition-specs": self.specs, "default-spec-id": 0, "next-row-id": 0},
            **{"sort-orders": [{"order-id": 0, "fields": []}], "default-sort-order-id": 0},
        }

    def new_path(self, suffix):
        return self.folder / f"{next(self.numbers)}.{suffix}"

    def write_avro(self, schema, records, /, **header):
        with (path := self.new_path("avro")).open("wb") as file:
            fastavro.writer(file, schema, records, metadata=header)
        return path

    def add(self, path, count, content=DATA, p=None, **more):
        """It is part of the next commit."""
        spec, sequence = int(p is not None), len(self.snapshots) + 1
        file = {"content": content, "file_path": str(path), "file_format": path.suffix[1:].upper()}
        file |= {"partition": {"p": p}, "record_count": count, **more}
        file["file_size_in_bytes"] = path.stat().st_size
        header = {"schema": self.schema, "partition-spec": self.specs[spec]["fields"]}
        manifest = self.write_avro(
            entry_schema([(1000, "p", ["int"])] * spec),
            [{"status": 1, "data_file": file}],
            **{key: json.dumps(value) for key, value in header.items()},
        )
        values = str(manifest), manifest.stat().st_size, spec, min(content, 1), *[sequence] * 3
        names = [field["name"] for field in LIST_SCHEMA["fields"]]
        self.manifests.append(dict(zip(names, values, strict=True)))
        return path

    def add_rows(self, rows, content=DATA, **more):
        pq.write_table(rows, path := self.new_path("parquet"), row_group_size=2)
        return self.add(path, len(rows), content, **more)

    def delete_positions(self, *pairs, **more):
        paths, rows = pa.array(str(path) for path, _ in pairs), pa.array(row for _, row in pairs)
        self.add_rows(
            with_ids(file_path=(PATH_ID, paths), pos=(POSITION_ID, rows)), POSITIONS, **more
        )

    def delete_by_vector(self, data, rows):
        body = bytes.fromhex("d1d33964") + BitMap64(rows).serialize()
        blob = struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))
        (path := self.new_path("puffin")).write_bytes(b"PFA1" + blob)
        place = {"content_offset": 4, "content_size_in_bytes": len(blob)}
        return self.add(path, len(rows), POSITIONS, referenced_data_file=str(data), **place)

    def commit(self):
        number = len(self.snapshots) + 1
        self.snapshots.append(
            {"snapshot-id": number, "sequence-number": number, "timestamp-ms": 1000 * number}
            | {"summary": {"operation": "overwrite"}}
            | {"manifest-list": str(self.write_avro(LIST_SCHEMA, self.manifests))}
        )
        log = [{key: s[key] for key in ("snapshot-id", "timestamp-ms")} for s in self.snapshots]
        self.metadata |= {"snapshots": self.snapshots, "snapshot-log": log}
        self.metadata |= {"current-snapshot-id": number, "last-sequence-number": number}
        self.metadata["last-updated-ms"] = 1000 * number
        (self.folder / f"metadata/v{number}.metadata.json").write_text(json.dumps(self.metadata))
