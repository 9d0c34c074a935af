import pyarrow as pa

from . import in_each_variant
from .iceberg_files import EQUALITIES, Table, column, with_ids

FOLDER = b"/the/folder/of/the/table/whose/name/is/replaced/by/another/of/its/length"


def seeds(spark, scratch):
    folder = scratch / "t".ljust(len(FOLDER) - len(str(scratch)) - 1, "t")
    items = {"type": "list", "element-id": 4, "element": "string", "element-required": False}
    default = column(2, "d", "decimal(5, 2)", **{"initial-default": "1.50"})
    table = Table(folder, column(1, "k", "long"), default, column(3, "l", items), version=3)
    data = table.add_rows(with_ids(k=(1, pa.array([1, 2, 3]))), p=1)
    table.add_rows(with_ids(k=(1, pa.array([2]))), EQUALITIES, equality_ids=[1])
    table.delete_by_vector(data, [0])
    table.manifests[1]["sequence_number"] = 2
    table.commit()
    files = [folder / "metadata/v1.metadata.json", *sorted(folder.glob("*.*"))]
    whole = b"\n--next--\n".join(file.read_bytes() for file in files)
    return in_each_variant(5, [whole.replace(bytes(folder), FOLDER)])
