import base64
import json
import struct

import pyarrow as pa
import pyarrow.parquet as pq

Z85 = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
B85 = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"

ARRAY = struct.pack("<QIIIHHIHH", 1, 0, 12346, 1, 0, 1, 16, 3, 7)
RUNS = struct.pack("<QIIBHHHHH", 1, 0, 12347, 1, 1, 4, 1, 2, 4)
DENSE = struct.pack("<QIIIHHI", 1, 0, 12346, 1, 0, 32767, 16) + b"\x55" * 8192


def actions(mode):
    fields = [
        {"name": name, "type": kind, "nullable": True}
        | {"metadata": {"delta.columnMapping.id": i, "delta.columnMapping.physicalName": name}}
        for i, (name, kind) in enumerate(
            [("k", "long"), ("s", "string"), ("at", "timestamp"), ("p", "integer")]
        )
    ]
    bounds = {"k": 9, "s": "w", "at": "2021-01-01T00:00:00.000Z"}
    statistics = {"numRecords": 10, "minValues": bounds, "maxValues": bounds, "nullCount": {"k": 0}}
    bitmap = base64.b85encode(struct.pack("<I", 1681511377) + ARRAY)
    vector = {"storageType": "i", "sizeInBytes": 36, "cardinality": 2}
    vector["pathOrInlineDv"] = bitmap.translate(bytes.maketrans(B85, Z85)).decode()
    file = {"path": "rows.parquet", "partitionValues": {"p": "1"}, "size": 2000, "dataChange": True}
    return {
        "commitInfo": {"operation": "WRITE", "operationParameters": {"mode": "Append"}},
        "protocol": {"minReaderVersion": 3, "minWriterVersion": 7}
        | dict.fromkeys(["readerFeatures", "writerFeatures"], ("deletionVectors", "columnMapping")),
        "metaData": {
            "id": "1",
            "schemaString": json.dumps({"type": "struct", "fields": fields}),
            "partitionColumns": ["p"],
            "configuration": {
                "delta.columnMapping.mode": mode,
                "delta.enableChangeDataFeed": "true",
            },
        },
        "txn": {"appId": "job", "version": 3},
        "remove": file | {"deletionTimestamp": 5},
        "add": file | {"stats": json.dumps(statistics), "deletionVector": vector},
    }


def seeds(spark, scratch):
    for mode in "none", "name", "id":
        commit = actions(mode)
        yield b"\0" + "\n".join(json.dumps({kind: commit[kind]}) for kind in commit).encode()
        checkpoint = pa.BufferOutputStream()
        pq.write_table(pa.Table.from_pylist([commit]), checkpoint, compression="none")
        yield b"\1" + checkpoint.getvalue().to_pybytes()
    for bitmap in ARRAY, RUNS, DENSE:
        yield b"\2" + bitmap
