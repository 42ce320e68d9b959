"""Reads and changes a table as users' engines do. The arguments are the table and the functions to run."""

import contextlib
import hashlib
import io
import json
import operator
import os
import re
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
from deltalake import DeltaTable, QueryBuilder, write_deltalake

uri = sys.argv[1]


def sql_on(table):
    session = QueryBuilder().register("orders", table)
    return lambda query: pa.table(session.execute(query).read_all())


def literal(value):
    if isinstance(value, datetime):  # A plain literal is in nanoseconds, which do not reach every year.
        return f"""arrow_cast('{value}', 'Timestamp(Microsecond, Some("UTC"))')"""
    return f"CAST('{value}' AS DECIMAL(38, 6))" if isinstance(value, Decimal) else f"'{value}'"


def state():
    """Prints the count and the digest of the rows, which both of deltalake's readers and DuckDB must agree on."""
    table = DeltaTable(uri)
    orders = table.to_pyarrow_dataset()
    rows = orders.to_table().sort_by("id")
    assert sql_on(table)("SELECT * FROM orders ORDER BY id").cast(rows.schema).equals(rows)
    keys = duckdb.sql("SELECT id || ':' || version FROM orders").fetchall()
    assert len(keys) == len(rows)
    digest = sum(int(hashlib.sha256(key.encode()).hexdigest()[:16], 16) for (key,) in keys)
    print(len(keys), f"{digest % 2**64:016x}")


def first_version_is_empty():
    table = DeltaTable(uri, version=0)
    assert len(table.to_pyarrow_table()) == len(sql_on(table)("SELECT id FROM orders")) == 0


def manual():
    """Runs the examples of the manual, and prints the cursor that the last one shows."""
    examples = re.findall(r"```python\n(.*?)```", Path("../../../../docs/delta.md").read_text(), re.DOTALL)
    with contextlib.redirect_stdout(io.StringIO()) as shown:
        exec("".join(examples).replace('DeltaTable("orders")', "DeltaTable(uri)"), {"uri": uri})
    assert "GBP" in shown.getvalue()
    print(json.loads(shown.getvalue().splitlines()[-1])["cursor"])


def filters():
    """Checks that the statistics are those of the rows, and that filters skip files and lose no row."""
    table = DeltaTable(uri)
    orders = table.to_pyarrow_dataset()
    rows = orders.to_table()
    files = {file["path"]: file for file in pa.table(table.get_add_actions(flatten=True)).to_pylist()}
    named = table.metadata().configuration["delta.dataSkippingStatsColumns"].split(",")
    with_stats = [name for name in named if "." not in name]
    assert {"createdAt", "paidAt", "deliveryDate", "status"} <= set(with_stats), named
    for fragment in orders.get_fragments():
        file, held = files[os.path.basename(fragment.path)], fragment.to_table(schema=orders.schema)
        assert file["num_records"] == len(held)
        for name in with_stats:
            values = held[name].drop_null().to_pylist()
            wanted = min(values, default=None), max(values, default=None), held[name].null_count
            assert (file[f"min.{name}"], file[f"max.{name}"], file[f"null_count.{name}"]) == wanted, (name, file)

    sql = sql_on(table)
    for name in ["createdAt", "paidAt", "deliveryDate", "status", "total", "email"]:
        values = sorted(rows[name].drop_null().to_pylist())
        assert orders.count_rows(ds.field(name).is_null()) == rows[name].null_count, name
        for value in values[0], values[-1]:
            for sign, compare in ("=", operator.eq), ("<", operator.lt), (">=", operator.ge):
                wanted = sum(compare(other, value) for other in values)
                assert orders.count_rows(compare(ds.field(name), value)) == wanted, (name, sign, value)
                query = f'SELECT id FROM orders WHERE "{name}" {sign} {literal(value)}'
                assert len(sql(query)) == wanted, query

    country = ds.field("shippingAddress", "country") == "GB"
    assert orders.count_rows(country) == len(rows.filter(country)) > 0

    newest = max(rows["createdAt"].to_pylist())
    assert len(list(orders.get_fragments(ds.field("createdAt") >= newest))) == 1 < len(files)


def change():
    """Adds rows twice, deletes others, compacts the files, and writes a checkpoint."""
    write_deltalake(uri, DeltaTable(uri).to_pyarrow_table().slice(0, 3), mode="append")
    table = DeltaTable(uri)
    table.delete("status = 'PAID'")
    table.optimize.compact()
    table.create_checkpoint()


for function in sys.argv[2:]:
    globals()[function]()
sys.stdout.flush()
os._exit(0)  # pyarrow's threads may otherwise abort the process while Python shuts down.
