"""Loading an export into each flavour of the stand-in, and comparing what it stores with the source."""

import json
import os
import subprocess
import tempfile
import unittest
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from tables import SEED, TEXTS, ZONE, Column, Table

FLAVOURS = ["doris", "doris-2023", "doris-cloud", "starrocks"]
# Only a hang takes this long.
SECONDS_MAX = 300
DIFFERENCES_SHOWN = 5


def create_statement(table: Table, flavour: str) -> str:
    columns = ", ".join(f"`{column.name}` {column.type}" for column in table.columns)
    if flavour == "starrocks":
        columns = columns.replace("DATETIME(6)", "DATETIME")
    layout = 'DUPLICATE KEY (id) DISTRIBUTED BY HASH (id) BUCKETS 1 PROPERTIES ("replication_num" = "1")'
    return f"CREATE TABLE d.t ({columns}) {layout}"


def standin(table: Table, flavour: str) -> AbstractContextManager[str]:
    """The address of a frontend that has `table` as d.t, empty."""
    return standin_after(["CREATE DATABASE d", create_statement(table, flavour)], flavour)


@contextmanager
def standin_after(statements: Sequence[str], flavour: str) -> Iterator[str]:
    command = [os.environ["STANDIN"], "--flavour", flavour, *[word for sql in statements for word in ["--sql", sql]]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            line = server.stdout.readline() if server.stdout else ""
            assert line.startswith("frontend="), "the stand-in did not start"
            yield line.strip().removeprefix("frontend=")
        finally:
            server.kill()


def stored_rows(url: str, flavour: str, table: str = "d.t") -> list[list[str | None]]:
    """Each cell as text. The loader has no part in this, so that it cannot hide its own mistakes."""
    is_starrocks = flavour == "starrocks"
    path = "/api/v1/catalogs/default_catalog/sql" if is_starrocks else "/api/query/default_cluster/information_schema"
    body = json.dumps({"query" if is_starrocks else "stmt": f"SELECT * FROM {table}"}).encode()
    headers = {"Authorization": "Basic cm9vdDo=", "Content-Type": "application/json"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url + path, body, headers), timeout=SECONDS_MAX) as response:
        replies = [json.loads(line, parse_float=str, parse_int=str) for line in response if line.strip()]
    rows = [reply["data"] for reply in replies if "data" in reply] if is_starrocks else replies[0]["data"]["data"]
    return [[json.dumps(cell) if isinstance(cell, bool) else cell for cell in row] for row in rows]


def unstorable_ids(table: Table, flavour: str) -> set[int]:
    cells = ((id, column, value) for column in table.columns for id, value in enumerate(column.values))
    return {id for id, column, value in cells if value is not None and column.is_unstorable(flavour, value)}


def differences(table: Table, stored: list[list[str | None]]) -> Iterator[str]:
    for row in stored:
        id = int(row[0] or "")
        for column, cell in zip(table.columns, row, strict=True):
            source: Any = column.values[id]
            expected = None if source is None else column.stored_as(source)
            found = None if cell is None else column.parse(cell)
            # A JSON null must not pass for NULL.
            if found != expected or (cell is None) != (source is None):
                yield f"row {id}, {column.name}: {source!r:.200} is stored as {cell!r:.200}"


class ExportTest(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name: str, content: bytes) -> Path:
        path = self.directory / name
        path.write_bytes(content)
        return path

    def assert_arrives(self, table: Table, export: Path, *flags: str, flavours: Sequence[str] = FLAVOURS) -> None:
        """On each flavour, in one range and in many, the export loads and every value equals the source's."""
        for flavour in flavours:
            for range_size in ["1G", "8K"]:
                with self.subTest(export=export.name, flags=flags, flavour=flavour, range_size=range_size, seed=SEED):
                    self.assert_arrives_on(flavour, table, [*flags, "--max-byte-per-task", range_size, str(export)])

    def assert_needs_no_flag_but_for_one_text(self, table: Table, export: Callable[[Table], Path]) -> None:
        """CSV with both bare and quoted empty fields is PostgreSQL's. But then \\N is text, and in plain CSV it is NULL."""
        for flavour in FLAVOURS:
            with self.subTest(flavour=flavour, seed=SEED), standin(table, flavour) as url:
                self.assertIn("--dialect postgres-csv", self.load(url, [str(export(table))], exit_code=1)["Error"])
                self.assertEqual(stored_rows(url, flavour), [])
        table = table.avoiding(TEXTS, lambda text: text == "\\N")
        self.assert_arrives(table, export(table))

    def assert_texts_arrive(self, column: Column, export: Path, *flags: str) -> None:
        """The same for a file of one text column, where an empty value can be a blank line."""
        for flavour in FLAVOURS:
            table = Table([replace(column, name="id")])
            with self.subTest(export=export.name, flavour=flavour, seed=SEED), standin(table, flavour) as url:
                self.load(url, [*flags, str(export)])
                self.assertEqual(Counter(row[0] for row in stored_rows(url, flavour)), Counter(column.values))

    def load(self, url: str, arguments: list[str], exit_code: int = 0) -> Any:
        """The result of a load."""
        with tempfile.TemporaryDirectory() as state:
            command = [os.environ["LOADER"], "--url", url, "--table=d.t", "--state-dir", state, "--timezone", ZONE.key]
            done = subprocess.run(command + arguments, env={}, capture_output=True, text=True, timeout=SECONDS_MAX)
        self.assertEqual(done.returncode, exit_code, done.stderr[-1500:])
        return json.loads(done.stdout)

    def assert_arrives_on(self, flavour: str, table: Table, arguments: list[str]) -> None:
        unstorable = unstorable_ids(table, flavour)
        if unstorable:
            arguments = ["--rejects", str(self.directory / "rejects"), "-H", "max_filter_ratio:1", *arguments]
        with standin(table, flavour) as url:
            result = self.load(url, arguments)
            stored = stored_rows(url, flavour)

        ids = sorted(int(row[0] or "") for row in stored)
        refused = unstorable - set(ids)
        self.assertEqual(ids, [id for id in table.columns[0].values if id not in refused])
        self.assertEqual((result["LoadedRows"], result["FilteredRows"]), (len(ids), len(refused)))
        if wrong := list(differences(table, stored)):
            self.fail(f"{len(wrong)} values differ:\n" + "\n".join(wrong[:DIFFERENCES_SHOWN]))
