"""What MariaDB exports arrives exactly."""

import tables
from databases import MariaDb, mariadb
from loading import ExportTest
from tables import TEXTS, Column, Table, drawn


def scalars() -> Table:
    """Its text can hold NUL, and its exports name no zone."""
    return tables.scalars(more_texts=["a\0b", "\0", "\x000"]).without("instant")


class MariaDbTest(ExportTest):
    database: MariaDb

    @classmethod
    def setUpClass(cls) -> None:
        cls.database = cls.enterClassContext(mariadb())

    def assert_arrives_from_outfile_and_batch(self, table: Table) -> None:
        self.database.fill(table)
        self.assert_arrives(table, self.file("outfile.txt", self.database.into_outfile()), "--dialect=mysql")

        # The client prints NULL and the text NULL alike.
        table = table.avoiding(TEXTS, lambda text: text == "NULL")
        self.database.fill(table)
        printed = self.database.query("SELECT * FROM t")
        self.assert_arrives(table, self.file("batch.txt", printed), "--dialect=mysql-batch")

    def test_scalars(self) -> None:
        self.assert_arrives_from_outfile_and_batch(scalars())

    def test_other_options_of_into_outfile(self) -> None:
        table = scalars()
        self.database.fill(table)
        for name, options, flags in [
            ("commas.txt", "FIELDS TERMINATED BY ','", ["--separator=,"]),
            ("some-quoted.txt", "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"'", ["--separator=,", '--quote="']),
            ("all-quoted.txt", "FIELDS TERMINATED BY ';' ENCLOSED BY '\"'", ["--separator=;", '--quote="']),
        ]:
            self.assert_arrives(table, self.file(name, self.database.into_outfile(options)), "--dialect=mysql", *flags)

    def test_a_dump(self) -> None:
        table = scalars()
        self.database.fill(table)
        self.assert_arrives(table, self.file("t.txt", self.database.dump()), "--dialect=mysql")

    def test_a_single_column(self) -> None:
        column = tables.text("code", "VARCHAR(48)", 3)
        self.database.fill(Table([column]))
        self.assert_texts_arrive(column, self.file("outfile.txt", self.database.into_outfile()), "--dialect=mysql")

    def test_json(self) -> None:
        self.assert_arrives_from_outfile_and_batch(tables.documents())

    def test_binary(self) -> None:
        table = tables.blobs()
        self.database.fill(table)
        export = self.file("outfile.txt", self.database.into_outfile())
        self.assert_arrives(table, export, "--dialect=mysql", flavours=["starrocks"])

    def test_types_of_its_own(self) -> None:
        sizes = drawn("size", [], lambda dice: dice.choice(["small", "a,b", "back\\slash"]))
        clocks = drawn("clock", ["-838:59:59"], lambda dice: f"{dice.randrange(839):02}:{dice.randrange(60):02}:00")
        table = Table.of(
            tables.integer("tiny", "TINYINT", -128, 127),
            tables.integer("unsigned", "LARGEINT", 0, 2**64 - 1),
            Column("year", "SMALLINT", drawn("year", [], lambda dice: dice.randint(1901, 2155)), int),
            Column("size", "VARCHAR(10)", sizes, str),
            Column("clock", "VARCHAR(10)", clocks, str),
        )
        self.assert_arrives_from_outfile_and_batch(table)
