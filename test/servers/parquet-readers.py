"""See parquet-readers. Bytes are printed as Latin-1, and times in UTC."""
import json
import pathlib
import sys

import duckdb
import pyarrow
import pyarrow.parquet

reader, folder = sys.argv[1:]
paths = sorted(str(path) for path in pathlib.Path(folder).rglob("*.parquet"))
if reader == "duckdb":
    duckdb.execute("SET autoinstall_known_extensions = false")
    relation = duckdb.read_parquet(paths, hive_partitioning=False)
    types = relation.types
    table = pyarrow.table(relation)
else:
    files = (pyarrow.parquet.ParquetFile(path, page_checksum_verification=True) for path in paths)
    table = pyarrow.concat_tables(file.read() for file in files)
    table.validate(full=True)
    types = table.schema.types

print(json.dumps([f"{name} {kind}" for name, kind in zip(table.column_names, types)]))
columns = [c.cast(pyarrow.timestamp("us")) if pyarrow.types.is_timestamp(c.type) else c for c in table.columns]
for row in zip(*(column.to_pylist() for column in columns)):
    print(json.dumps(row, default=lambda v: v.decode("latin-1") if isinstance(v, bytes) else v.isoformat()))
