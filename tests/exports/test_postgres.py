"""What PostgreSQL exports arrives exactly."""

import re
import uuid
from datetime import time
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path

import tables
from databases import Postgres, postgres
from loading import FLAVOURS, ExportTest
from tables import Column, Table, drawn


class PostgresTest(ExportTest):
    database: Postgres

    @classmethod
    def setUpClass(cls) -> None:
        cls.database = cls.enterClassContext(postgres())

    def copy(self, table: Table, options: str) -> Path:
        self.database.fill(table)
        name = re.sub(r"\W+", "-", options)
        return self.file(f"{name}.txt", self.database.query(f"COPY t TO STDOUT ({options})"))

    def assert_arrives_as_text_and_csv(self, table: Table, *flavours: str) -> None:
        for options, dialect in [("FORMAT text", "postgres"), ("FORMAT csv, HEADER", "postgres-csv")]:
            export = self.copy(table, options)
            self.assert_arrives(table, export, "--dialect", dialect, flavours=flavours or FLAVOURS)

    def test_scalars(self) -> None:
        self.assert_arrives_as_text_and_csv(tables.scalars())

    def test_csv_needs_no_flag(self) -> None:
        self.assert_needs_no_flag_but_for_one_text(tables.scalars(), lambda table: self.copy(table, "FORMAT csv, HEADER"))

    def test_other_options_of_copy(self) -> None:
        table = tables.scalars()
        for options, flags in [
            ("FORMAT text, HEADER", ["--dialect=postgres"]),
            ("FORMAT text, DELIMITER '|'", ["--dialect=postgres", "--separator=|"]),
            ("FORMAT csv", ["--dialect=postgres-csv"]),
            ("FORMAT csv, HEADER, FORCE_QUOTE *", ["--dialect=postgres-csv"]),
            ("FORMAT csv, HEADER, DELIMITER ';'", ["--dialect=postgres-csv", "--separator=;"]),
        ]:
            self.assert_arrives(table, self.copy(table, options), *flags)

    def test_the_rows_of_a_dump_with_their_end_mark(self) -> None:
        table = tables.scalars()
        self.database.fill(table)
        _, rest = self.database.dump().split(b"FROM stdin;\n", 1)
        rows = rest[: rest.index(b"\n\\.\n")] + b"\n\\.\n"
        self.assert_arrives(table, self.file("dump.txt", rows), "--dialect=postgres")

    def test_rows_as_json(self) -> None:
        for table in [tables.scalars(), tables.documents(), tables.arrays()]:
            self.database.fill(table)
            lines = self.database.query("SELECT row_to_json(t) FROM t")
            self.assert_arrives(table, self.file(f"{table.names()[1]}.json", lines))

    def test_a_single_column(self) -> None:
        column = tables.text("code", "VARCHAR(48)", 3)
        for format, dialect in [("text", "postgres"), ("csv", "postgres-csv")]:
            self.assert_texts_arrive(column, self.copy(Table([column]), f"FORMAT {format}"), "--dialect", dialect)

    def test_nan_and_infinities(self) -> None:
        self.assert_arrives_as_text_and_csv(tables.special_floats())

    def test_json(self) -> None:
        self.assert_arrives_as_text_and_csv(tables.documents())

    def test_arrays(self) -> None:
        self.assert_arrives_as_text_and_csv(tables.arrays())

    def test_binary(self) -> None:
        table = tables.blobs()
        self.assert_arrives(table, self.copy(table, "FORMAT text"), "--dialect=postgres", flavours=["starrocks"])

    def test_types_that_are_kept_as_text(self) -> None:
        uuids = drawn("uuid", [], lambda dice: str(uuid.UUID(int=dice.getrandbits(128))))
        clocks = drawn("clock", ["00:00:00"], lambda dice: str(time(dice.randrange(24), dice.randrange(60))))
        table = Table.of(Column("uuid", "VARCHAR(36)", uuids, str), Column("clock", "VARCHAR(8)", clocks, str))
        self.assert_arrives_as_text_and_csv(table)

    def test_addresses(self) -> None:
        for type, kind, bits in [("IPV4", IPv4Address, 32), ("IPV6", IPv6Address, 128)]:
            values = drawn(type, [kind(0), kind(1), kind(2**bits - 1)], lambda dice: kind(dice.getrandbits(bits)))
            self.assert_arrives_as_text_and_csv(Table.of(Column("address", type, values, kind)), "doris")
