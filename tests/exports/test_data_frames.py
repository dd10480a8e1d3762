"""What DuckDB, pyarrow and pandas write arrives exactly."""

import csv
from pathlib import Path
from typing import Any

import duckdb
import pandas
import pyarrow.csv

import tables
from arrow_tables import to_arrow
from loading import ExportTest
from tables import TEXTS, Table


class DuckDbTest(ExportTest):
    def copy(self, table: Table, name: str, options: str, columns: str = "*") -> Path:
        path = self.directory / name
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            database.register("t", to_arrow(table))
            database.execute(f"SET TimeZone = 'Asia/Kolkata'; COPY (SELECT {columns} FROM t) TO '{path}' ({options})")
        return path

    def test_csv(self) -> None:
        table = tables.scalars()
        self.assert_needs_no_flag_but_for_one_text(table, lambda table: self.copy(table, "a.csv", "FORMAT csv"))
        self.assert_arrives(table, self.copy(table, "a.csv.zst", "FORMAT csv, HEADER false"), "--dialect=postgres-csv")
        tabs = self.copy(table, "a.tsv", "FORMAT csv, DELIMITER '\t'")
        self.assert_arrives(table, tabs, "--dialect=postgres-csv", "--separator=\\t")

    def test_json(self) -> None:
        table = tables.scalars()
        self.assert_arrives(table, self.copy(table, "lines.json", "FORMAT json"))
        self.assert_arrives(table, self.copy(table, "array.json", "FORMAT json, ARRAY true"))

    def test_nested_values(self) -> None:
        arrays, documents = tables.arrays(), tables.documents()
        self.assert_arrives(arrays, self.copy(arrays, "arrays.json", "FORMAT json"))
        for format in ["csv", "json"]:
            export = self.copy(documents, f"documents.{format}", f"FORMAT {format}", "id, document::JSON AS document")
            self.assert_arrives(documents, export)

    def test_nan_and_infinities(self) -> None:
        table = tables.special_floats()
        self.assert_arrives(table, self.copy(table, "a.csv", "FORMAT csv"))


class PyarrowTest(ExportTest):
    def write_csv(self, table: Table) -> Path:
        pyarrow.csv.write_csv(to_arrow(table), self.directory / "a.csv")
        return self.directory / "a.csv"

    def test_csv(self) -> None:
        table = tables.scalars()
        self.assert_needs_no_flag_but_for_one_text(table, self.write_csv)
        self.assert_arrives(table, self.write_csv(table), "--dialect=postgres-csv")


class PandasTest(ExportTest):
    def setUp(self) -> None:
        super().setUp()
        # It holds integers beside NULL as floats, and writes years before 1000 without their zeros.
        self.table = (
            tables.scalars()
            .avoiding(["big"], lambda number: number is not None and abs(number) > 2**53)
            .avoiding(["moment"], lambda moment: moment is not None and moment.year < 1000)
        )

    def to_csv(self, table: Table, name: str, **options: Any) -> Path:
        to_arrow(table).to_pandas().to_csv(self.directory / name, **options)
        return self.directory / name

    def sayable_in_csv(self, *lost: str | None) -> Table:
        """Plain CSV cannot say the text \\N, and Python before 3.13 leaves a final carriage return unquoted."""
        return self.table.avoiding(TEXTS, lambda text: text in ["\\N", *lost] or (text or "").endswith("\r"))

    def test_csv_with_its_index(self) -> None:
        # NULL and empty text are written alike.
        table = self.sayable_in_csv(None)
        self.assert_arrives(table, self.to_csv(table, "a.csv"))

    def test_csv_whose_empty_fields_are_null(self) -> None:
        table = self.sayable_in_csv("")
        self.assert_arrives(table, self.to_csv(table, "a.csv.gz", index=False), "--null=")

    def test_csv_in_other_styles(self) -> None:
        table = self.sayable_in_csv(None)
        self.assert_arrives(table, self.to_csv(table, "quoted.csv", index=False, quoting=csv.QUOTE_ALL))
        self.assert_arrives(table, self.to_csv(table, "quoted.tsv", index=False, sep="\t", quoting=csv.QUOTE_ALL))
        for_excel = self.to_csv(table, "excel.csv", index=False, encoding="utf-8-sig", lineterminator="\r\n")
        self.assert_arrives(table, for_excel)

    def test_csv_with_decimal_commas(self) -> None:
        # It keeps the point in a Decimal.
        table = self.sayable_in_csv(None).without("price", "precise")
        self.assert_arrives(table, self.to_csv(table, "a.csv", index=False, sep=";", decimal=","))

    def test_json(self) -> None:
        # It rounds fractions, and counts time in nanoseconds.
        table = self.table.without("single", "wide_float", "price", "precise")
        table = table.avoiding(["day", "moment"], lambda time: time is not None and not 1700 < time.year < 2200)
        frame: pandas.DataFrame = to_arrow(table).to_pandas()
        for name, lines in [("lines.json", True), ("array.json", False)]:
            frame.to_json(self.directory / name, orient="records", lines=lines, date_format="iso", date_unit="us")
            self.assert_arrives(table, self.directory / name)
