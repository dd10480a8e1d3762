"""What R writes arrives exactly."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import tables
from databases import run
from loading import ExportTest
from tables import TEXTS, Column, Table


def scalars() -> Table:
    """R's numbers are doubles, which it writes to 15 digits. It writes whole seconds, and years without their zeros."""
    table = tables.scalars().without("big", "precise", "instant")
    table = table.avoiding(["wide_float"], lambda number: number is not None and float(f"{number:.15g}") != number)
    table = table.avoiding(["day", "moment"], lambda time: time is not None and time.year < 1000)
    table = table.avoiding(["moment"], lambda moment: moment is not None and moment.microsecond > 0)
    # Plain CSV cannot say this text.
    table = table.avoiding(TEXTS, lambda text: text == "\\N")
    return Table([replace(c, name="Sepal.Length") if c.name == "wide_float" else c for c in table.columns])


def vector(column: Column) -> str:
    def literal(value: Any) -> str:
        if value is None or isinstance(value, bool):
            return "NA" if value is None else str(value).upper()
        if isinstance(value, str):
            return f"intToUtf8(c({','.join(str(ord(character)) for character in value)}))"
        if isinstance(value, float):
            return value.hex()
        return f"'{value}'" if column.type.startswith("DATE") else str(value)

    values = "c(" + ",\n".join(map(literal, column.values)) + ")"
    wrappers = {"DATE": f"as.Date({values})", "DATETIME(6)": f"as.POSIXct({values}, tz = 'UTC')"}
    return wrappers.get(column.type, values)


class RTest(ExportTest):
    def write(self, table: Table, function: str, options: str = "") -> Path:
        path = self.directory / f"{function}.txt"
        columns = ",\n".join(f"{column.name} = {vector(column)}" for column in table.columns)
        script = self.file("write.R", f"{function}(data.frame({columns}), '{path}'{options})\n".encode())
        run(["Rscript", "--vanilla", str(script)])
        return path

    def test_csv_with_row_names(self) -> None:
        table = scalars()
        self.assert_arrives(table, self.write(table, "write.csv"), "--null=NA")

    def test_csv_with_semicolons_and_decimal_commas(self) -> None:
        table = scalars()
        self.assert_arrives(table, self.write(table, "write.csv2", ", row.names = FALSE"), "--null=NA")

    def test_quoted_text_between_tabs(self) -> None:
        table = scalars()
        export = self.write(table, "write.table", ", sep = '\\t', qmethod = 'double', row.names = FALSE")
        self.assert_arrives(table, export, "--null=NA")
