"""Runs every SQL and Python recipe of a page on the exports in a folder, and reads the workbook there with openpyxl.

Usage: read_exports.py PAGE FOLDER. recipes_test.go fills the folder.
"""

import json
import os
import re
import sys
from datetime import date, datetime
from decimal import Decimal, getcontext
from pathlib import Path

import duckdb
import numpy
import openpyxl
import pandas

getcontext().prec = 60
page, root = (Path(argument).resolve() for argument in sys.argv[1:])
recipes = re.findall(r"^```(?:sql|python)\n(.*?)^```", page.read_text(), re.M | re.S)
unused = set(recipes)


def recipe(words):
    [found] = [text for text in recipes if words in text]
    unused.discard(found)
    return found


def is_unset(value):
    if isinstance(value, dict):
        return all(map(is_unset, value.values()))
    if isinstance(value, (list, numpy.ndarray)):
        return len(value) == 0
    return pandas.isna(value) or value in ("", "false", 0)


def compare(got, want, place):
    """Checks what a reader gave against the API's JSON, in which an unset field is missing."""
    if want is None:
        assert is_unset(got), f"{place} is {got!r:.200}, want nothing"
    elif isinstance(want, dict):
        got = dict(json.loads(got) if isinstance(got, str) else got)
        for name in got.keys() | want.keys():
            compare(got.get(name), want.get(name), f"{place}.{name}")
    elif isinstance(want, list):
        got = json.loads(got) if isinstance(got, str) else got
        assert len(got) == len(want), f"{place} has {len(got)} elements, want {len(want)}"
        for index, element in enumerate(want):
            compare(got[index], element, f"{place}[{index}]")
    else:
        assert is_same(got, want), f"{place} is {got!r:.200}, want {want!r:.200}"


def is_same(got, want):
    if isinstance(got, datetime):
        return got.replace(tzinfo=None) == datetime.fromisoformat(want).replace(tzinfo=None)
    if isinstance(got, date):
        return got.isoformat() == want
    if isinstance(got, Decimal):
        return got == Decimal(want)
    return got == want or not isinstance(want, str) and got == json.dumps(want)


def capital(name):
    return name[0].upper() + name[1:]


def order_row(order):
    row = {}
    for name, value in order.items():
        if name.endswith("Address"):
            row |= {name.removesuffix("Address") + capital(inner): text for inner, text in value.items()}
        else:
            row[name] = value
    return row


def item_cells(order):
    for number, item in enumerate(order["items"], 1):
        cells = {"lineNumber": number, "lineTotal": str(item["quantity"] * Decimal(item["unitPrice"]))}
        for name, value in item.items():
            cells[name if name in ("sku", "name", "quantity", "unitPrice") else "item" + capital(name)] = value
        yield cells


def without(row, *names):
    return {name: value for name, value in row.items() if name not in names}


def only(row, *names):
    return {name: value for name, value in row.items() if name in names}


def wanted_rows(orders, request):
    if "fields" in request:
        return [only(order, "id", "version", *request["fields"]) for order in orders]
    if request["format"] != "csv":
        return orders
    if request["rows"] == "orders":
        return [without(order_row(order), "items") for order in orders]
    rows = []
    for order in orders:
        own = without(order_row(order), "items")
        for cells in item_cells(order):
            rows.append(own | cells)
            own = {name: value for name, value in own.items() if not name.lower().endswith("total") and not isinstance(value, list)}
    return rows


def read_folder(folder):
    return json.loads((folder / "manifest.json").read_text()), json.loads((folder / "wanted.json").read_text())["items"]


def compare_rows(got, want, place):
    compare(sorted(got, key=lambda row: row["id"]), sorted(want, key=lambda row: row["id"]), place)


def compare_table(db, want, place):
    compare_rows(db.sql("FROM orders").to_arrow_table().to_pylist(), want, place)


def check_digest(db, words, count, digest):
    got = db.execute(recipe(words)).fetchone()
    assert got == (count, digest), f"{os.getcwd()}: the digest query gave {got}, want {count} and {digest}"


def load(folder):
    """Runs the folder's recipes, and returns the DuckDB database."""
    os.chdir(folder)
    manifest, orders = read_folder(folder)
    request, state = manifest["request"], manifest["state"]
    want = wanted_rows(orders, request)
    in_duckdb, in_pandas = {
        "parquet": ("AS FROM 'orders-*.parquet'", "pd.read_parquet"),
        "jsonl": ("FROM read_json", "pd.read_json"),
        "csv": ("FROM read_csv", "pd.read_csv"),
    }[request["format"]]

    db = duckdb.connect(config={"threads": 1})
    db.execute("SET TimeZone = 'UTC'")
    db.execute(recipe(in_duckdb))
    compare_table(db, want, f"{folder} in DuckDB")
    db.execute(recipe("CREATE MACRO"))
    query = "generate_series" if request.get("rows") == "items" else "version) FROM orders;"
    check_digest(db, query, manifest["recordCount"], manifest["digest"])
    if request["format"] == "jsonl" and "fields" not in request:
        check_digest(db, "read_ndjson_objects", state["count"], state["contentDigest"])

    variables = {}
    exec(recipe(in_pandas), variables)
    compare_rows(variables["orders"].to_dict("records"), want, f"{folder} in pandas")
    return db


def merge(db, folder):
    os.chdir(folder)
    manifest, orders = read_folder(folder / "changes")
    for _ in range(2):
        db.execute(recipe("changes/deletions"))
        compare_table(db, orders, f"{folder} merged")
    check_digest(db, "version) FROM orders;", manifest["state"]["count"], manifest["state"]["digest"])


def cell_value(column, cell):
    """Checks that the cell has the type of its column."""
    if cell.value is None:
        return None
    if re.search("^(version|lineNumber|quantity|amount|total|unitPrice|itemDiscount|itemTax|itemTaxRate|.+Total)$", column):
        assert cell.data_type == "n", f"{column} is no number: {cell.value!r}"
        return Decimal(str(cell.value))
    if re.search("^at$|At$|Date$", column):
        assert cell.is_date or cell.value < "1900", f"{column} is no date: {cell.value!r}"
        return cell.value
    if column == "taxIncluded":
        assert cell.data_type == "b", f"{column} is no boolean: {cell.value!r}"
        return cell.value
    assert cell.data_type == "s", f"{column} is no text: {cell.value!r}"
    # Unlike a spreadsheet, openpyxl leaves the escapes of the characters that XML cannot hold.
    return re.sub("_x(00[01].|FFF[EF])_", lambda escape: chr(int(escape[1], 16)), cell.value)


def read_workbook(folder):
    manifest, orders = read_folder(folder)
    orders = [order for order in orders if order.get("customerId") == manifest["request"]["filter"]["customerId"]]
    beside_items = ("id", "externalId", "status", "currency", "paidAt", "createdAt")
    want = {
        "Orders": [without(order_row(order), "items", "refunds") for order in orders],
        "Items": [only(order, *beside_items) | cells for order in orders for cells in item_cells(order)],
        "Refunds": [only(order, "id", "externalId", "currency") | refund for order in orders for refund in order.get("refunds", [])],
    }
    [part] = manifest["parts"]
    for read_only in (False, True):
        book = openpyxl.load_workbook(folder / part["file"], read_only=read_only)
        assert book.sheetnames == list(want), book.sheetnames
        for sheet in book:
            header, *rows = sheet.iter_rows()
            got = [{title.value: cell_value(title.value, cell) for title, cell in zip(header, row, strict=True)} for row in rows]
            assert got, f"{sheet.title} is empty"
            compare(got, want[sheet.title], sheet.title)


databases = {folder: load(folder) for folder in sorted(root.glob("load/*/*"))}
for step in sorted(root.glob("merge/*")):
    merge(databases[root / "load/full/parquet"], step)
read_workbook(root / "workbook")
assert not unused, f"these recipes were not run: {unused}"
