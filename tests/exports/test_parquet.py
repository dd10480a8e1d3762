"""Parquet that pyarrow, DuckDB and pandas write arrives exactly, and so do the files that Apache publishes."""

import json
import os
import subprocess
import unittest
from collections import Counter
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import duckdb
import pyarrow
import pyarrow.feather
import pyarrow.ipc
import pyarrow.parquet
from pyarrow import types

import tables
from arrow_tables import to_arrow
from loading import FLAVOURS, SECONDS_MAX, ExportTest, standin, stored_rows
from tables import ZONE, Column, Table


def column_type(type: pyarrow.DataType) -> str:
    if types.is_list(type):
        return f"ARRAY<{column_type(type.value_type)}>"
    if types.is_map(type):
        return f"MAP<{column_type(type.key_type)},{column_type(type.item_type)}>"
    if types.is_struct(type):
        return "STRUCT<" + ",".join(f"`{field.name}`:{column_type(field.type)}" for field in type) + ">"
    if types.is_decimal(type):
        return f"DECIMAL({type.precision},{type.scale})"
    names = [
        (types.is_boolean, "BOOLEAN"),
        (types.is_uint64, "LARGEINT"),
        (types.is_integer, "BIGINT"),
        (types.is_floating, "DOUBLE"),
        (types.is_date, "DATE"),
        (types.is_timestamp, "DATETIME(6)"),
    ]
    return next((name for is_meant, name in names if is_meant(type)), "STRING")


def comparable(type: pyarrow.DataType, value: Any) -> Any:
    """One form for a value as pyarrow gives it, and as the text or JSON that a server gives back."""
    if value is None:
        return None
    if types.is_nested(type) and isinstance(value, str):
        value = json.loads(value, parse_float=str)
    if types.is_map(type):
        pairs = value.items() if isinstance(value, dict) else value
        return [(comparable(type.key_type, key), comparable(type.item_type, item)) for key, item in pairs]
    if types.is_list(type):
        return [comparable(type.value_type, item) for item in value]
    if types.is_struct(type):
        return [comparable(field.type, member) for field, member in zip(type, value.values(), strict=True)]
    if types.is_floating(type):
        # NaN equals nothing, and the sign of a zero is not kept by every server.
        return repr(float(value) + 0.0)
    if types.is_boolean(type):
        return str(value).lower() in ["1", "true"]
    if types.is_integer(type) or types.is_decimal(type):
        return Decimal(value)
    if types.is_timestamp(type):
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        return moment.astimezone(ZONE).replace(tzinfo=None) if moment.tzinfo else moment
    if types.is_time(type):
        return time.fromisoformat(str(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def column_of(name: str, type: pyarrow.DataType, values: list[Any]) -> Column:
    def is_unstorable(flavour: str, value: Any) -> bool:
        return flavour == "doris-2023" and types.is_floating(type) and comparable(type, value) in ["nan", "inf", "-inf"]

    def in_one_form(value: Any) -> Any:
        return comparable(type, value)

    return Column(name, column_type(type), values, in_one_form, in_one_form, is_unstorable)


def table_of(arrow: pyarrow.Table) -> Table:
    return Table([column_of(field.name, field.type, arrow[field.name].to_pylist()) for field in arrow.schema])


def assorted() -> pyarrow.Table:
    """The types that text exports do not have."""
    point = pyarrow.struct([("x", pyarrow.float32()), ("tags", pyarrow.list_(pyarrow.string()))])
    instant = pyarrow.timestamp("ms", "UTC")
    arrays = {
        "unsigned": (pyarrow.uint64(), lambda dice: dice.getrandbits(64)),
        "octet": (pyarrow.uint8(), lambda dice: dice.getrandbits(8)),
        "clock": (pyarrow.time64("us"), lambda dice: tables.random_moment(dice).time()),
        "nanos": (pyarrow.timestamp("ns"), tables.random_moment),
        "token": (pyarrow.uuid(), lambda dice: UUID(int=dice.getrandbits(128)).bytes),
        "instants": (pyarrow.list_(instant), lambda dice: [dice.getrandbits(40), None][: dice.randrange(3)]),
        "grid": (
            pyarrow.list_(pyarrow.list_(pyarrow.int64())),
            lambda dice: [dice.choice([None, [], [None], [dice.getrandbits(63), 1]]) for _ in range(dice.randrange(4))],
        ),
        "prices": (
            pyarrow.map_(pyarrow.string(), pyarrow.decimal128(30, 4)),
            lambda dice: [(f"k {n}", Decimal(f"{dice.getrandbits(90)}e-4")) for n in range(dice.randrange(3))],
        ),
        "point": (point, lambda dice: {"x": dice.random(), "tags": dice.choice([None, [], ["a,b", "", None, "null"]])}),
    }
    columns = {name: pyarrow.array(tables.drawn(name, [], draw), type) for name, (type, draw) in arrays.items()}
    return pyarrow.table({"id": range(tables.ROWS), **columns})


def load(url: str, path: Path, *flags: str) -> subprocess.CompletedProcess[str]:
    command = [os.environ["LOADER"], "--url", url, "--table", "d.t", *flags, str(path)]
    return subprocess.run(command, env={}, capture_output=True, text=True, timeout=SECONDS_MAX)


class PyarrowParquetTest(ExportTest):
    def write(self, arrow: pyarrow.Table, **options: Any) -> Path:
        path = self.directory / "a.parquet"
        pyarrow.parquet.write_table(arrow, path, **options)
        return path

    def test_scalars_in_each_layout(self) -> None:
        table = tables.scalars()
        layouts: list[dict[str, Any]] = [
            {},
            {"compression": "zstd", "data_page_version": "2.0", "use_dictionary": False, "row_group_size": 70},
            {"compression": "gzip", "write_page_checksum": True, "data_page_size": 200, "write_batch_size": 9},
            {"compression": "lz4", "store_decimal_as_integer": True, "write_page_index": True},
        ]
        for options in layouts:
            self.assert_arrives(table, self.write(to_arrow(table), **options))

    def test_int96_as_spark_writes_it(self) -> None:
        table = Table.of(tables.instant())
        self.assert_arrives(table, self.write(to_arrow(table), flavor="spark"))

    def test_other_types(self) -> None:
        arrow = assorted()
        self.assert_arrives(table_of(arrow), self.write(arrow))
        small_pages = self.write(arrow, data_page_size=100, write_batch_size=7, use_compliant_nested_type=False)
        self.assert_arrives(table_of(arrow), small_pages)
        for table in [tables.arrays(), tables.documents(), tables.special_floats()]:
            self.assert_arrives(table, self.write(to_arrow(table)))
        self.assert_arrives(tables.blobs(), self.write(to_arrow(tables.blobs())), flavours=["starrocks"])

    def test_a_partitioned_folder(self) -> None:
        cities = tables.drawn("city", [], lambda dice: dice.choice(["Oslo", "São Paulo", "a/b=c%"]))
        table = Table.of(tables.double(), Column("city", "STRING", cities, tables.same))
        lake = self.directory / "lake"
        pyarrow.parquet.write_to_dataset(to_arrow(table), lake, partition_cols=["city"])
        self.assert_arrives(table, lake)

    def test_pandas_with_its_index(self) -> None:
        table, path = Table.of(tables.double(), tables.instant()), self.directory / "a.parquet"
        to_arrow(table).to_pandas().to_parquet(path, index=True)
        self.assert_arrives(table, path)

    def test_files_that_cannot_be_read_are_named(self) -> None:
        table = Table.of(tables.double())
        arrow, feather, stream = to_arrow(table), self.directory / "b", self.directory / "c"
        pyarrow.feather.write_feather(arrow, feather)
        with pyarrow.ipc.new_stream(stream, arrow.schema) as writer:
            writer.write(arrow)
        with standin(table, "doris") as url:
            for path, words in [(self.write(arrow, compression="brotli"), "Brotli"), (feather, "Arrow"), (stream, "Arrow")]:
                refused = load(url, path, f"--state-dir={self.directory}/state")
                self.assertEqual(refused.returncode, 1)
                self.assertIn(words, json.loads(refused.stdout)["Error"])
            self.assertEqual(stored_rows(url, "doris"), [])


class DuckDbParquetTest(ExportTest):
    def copy(self, arrow: pyarrow.Table, name: str, options: str = "", columns: str = "*") -> Path:
        path = self.directory / name
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            database.register("t", arrow)
            database.execute(f"COPY (SELECT {columns} FROM t) TO '{path}' (FORMAT parquet{options})")
        return path

    def test_scalars(self) -> None:
        table = tables.scalars()
        for options in ["", ", PARQUET_VERSION v2, COMPRESSION zstd"]:
            self.assert_arrives(table, self.copy(to_arrow(table), "a.parquet", options))

    def test_other_types(self) -> None:
        self.assert_arrives(table_of(assorted()), self.copy(assorted(), "a.parquet"))
        documents = tables.documents()
        self.assert_arrives(documents, self.copy(to_arrow(documents), "b.parquet", "", "id, document::JSON AS document"))

    def test_a_partitioned_folder(self) -> None:
        days = tables.drawn("dt", [], lambda dice: date(2026, 1, dice.randint(1, 9)))
        table = Table.of(tables.double(), Column("dt", "DATE", days, date.fromisoformat))
        self.assert_arrives(table, self.copy(to_arrow(table), "lake", ", PARTITION_BY dt"))


@unittest.skipUnless(os.environ.get("PUBLIC_CASES"), "PUBLIC_CASES names the folder that holds apache-parquet")
class PublishedParquetTest(ExportTest):
    def test_each_file_gives_pyarrows_values(self) -> None:
        paths = sorted(Path(os.environ["PUBLIC_CASES"], "apache-parquet").glob("*.parquet"))
        self.assertTrue(paths)
        for path in paths:
            for flavour in FLAVOURS:
                for range_size in ["1G", "2K"]:
                    with self.subTest(file=path.name, flavour=flavour, range_size=range_size):
                        self.assert_gives_pyarrows_values(path, flavour, range_size)

    def assert_gives_pyarrows_values(self, path: Path, flavour: str, range_size: str) -> None:
        """A row is refused if, and only if, it holds a value that the server cannot store."""
        arrow = pyarrow.parquet.read_table(path, coerce_int96_timestamp_unit="us")
        columns = [column_of(field.name, field.type, []) for field in arrow.schema]
        expected: Counter[str] = Counter()
        for cells in zip(*arrow.columns, strict=True):
            try:
                row = [(column, cell.as_py()) for column, cell in zip(columns, cells, strict=True)]
            except OverflowError:
                # Python's years end at 9999, like the servers'.
                continue
            if not any(column.is_unstorable(flavour, value) for column, value in row):
                expected[repr([column.stored_as(value) for column, value in row])] += 1

        key = [] if columns[0].name.lower() == "id" else [Column("id", "INT", [], int)]
        # pyarrow shows an INT96 without its zone, which is UTC.
        flags = ["--timezone=UTC", f"--state-dir={self.directory}/state", f"--max-byte-per-task={range_size}"]
        with standin(Table([*key, *columns]), flavour) as url:
            loaded = load(url, path, *flags, f"--rejects={self.directory}/rejects", "-H", "max_filter_ratio:1")
            self.assertEqual(loaded.returncode, 0, loaded.stderr[-1500:])
            stored = [zip(columns, row[len(key) :], strict=True) for row in stored_rows(url, flavour)]

        self.assertEqual(Counter(repr([cell if cell is None else column.parse(cell) for column, cell in row]) for row in stored), expected)
        self.assertEqual(json.loads(loaded.stdout)["FilteredRows"], arrow.num_rows - expected.total())
