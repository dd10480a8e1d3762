"""Each recipe of docs/recipes.md, run as written on every flavour."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from pathlib import Path
from subprocess import PIPE, STDOUT

import pyarrow
import pyarrow.parquet

from databases import mariadb, postgres
from loading import FLAVOURS, SECONDS_MAX, ExportTest, standin_after, stored_rows

PAGE = (Path(__file__).parents[2] / "docs/recipes.md").read_text()
# By the name of its test, the commands of each recipe.
RECIPES = {
    "test_" + re.sub(r"\W+", "_", section.split("\n")[0].lower()): "".join(re.findall("```sh\n(.*?)```", section, re.S))
    for section in PAGE.split("\n## ")[1:]
}

HEADER = "id,item,price,ordered\n"
TEA, RICE, PAN = "1,tea,4.50,2026-01-01", "2,rice,12.00,2026-01-02", "3,pan,31.90,2026-01-02"
DAYS = """PARTITION BY RANGE (ordered) (
    PARTITION p20260101 VALUES LESS THAN ("2026-01-02"), PARTITION p20260102 VALUES LESS THAN ("2026-01-03"))"""


class Shop:
    """A stand-in with the table shop.orders, and a directory to run a recipe in."""

    def __init__(self, flavour: str, url: str, directory: Path, recipe: str) -> None:
        self.flavour, self.url, self.directory, self.recipe = flavour, url, directory, recipe
        path = os.pathsep.join([str(directory), os.path.dirname(os.environ["LOADER"]), os.environ["PATH"]])
        self.environment = {"PATH": path, "HOME": str(directory), "STREAMLOADER_URL": url}

    def write(self, name: str, *rows: str, header: str = HEADER, encoding: str = "utf-8") -> None:
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_text(header + "".join(f"{row}\n" for row in rows), encoding)

    def start(self, script: str) -> subprocess.Popen[str]:
        command = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.Popen(command, cwd=self.directory, env=self.environment, text=True, stdout=PIPE, stderr=STDOUT)

    def finish(self, shell: subprocess.Popen[str]) -> None:
        output, _ = shell.communicate(timeout=SECONDS_MAX)
        assert shell.returncode == 0, output

    def run(self) -> None:
        self.finish(self.start(self.recipe))

    def stock(self, *rows: str) -> None:
        self.write("stock.csv", *rows)
        self.finish(self.start("streamloader --table shop.orders stock.csv"))

    def rows(self) -> list[str]:
        stored = stored_rows(self.url, self.flavour, "shop.orders")
        return sorted(",".join("∅" if cell is None else cell for cell in row) for row in stored)


class RecipeTest(ExportTest):
    def shops(self, is_keyed: bool = False, partitions: str = "") -> Iterator[Shop]:
        for flavour in FLAVOURS:
            with self.shop(flavour, is_keyed, partitions) as shop:
                yield shop

    @contextmanager
    def shop(self, flavour: str, is_keyed: bool, partitions: str) -> Iterator[Shop]:
        keys, properties = "DUPLICATE", '"replication_num" = "1"'
        if is_keyed and flavour == "starrocks":
            keys = "PRIMARY"
        elif is_keyed:
            keys, properties = "UNIQUE", properties + ', "enable_unique_key_merge_on_write" = "true"'
        create = f"""CREATE TABLE shop.orders (id INT NOT NULL, item STRING, price DECIMAL(10, 2), ordered DATE)
            {keys} KEY (id) {partitions} DISTRIBUTED BY HASH (id) BUCKETS 1 PROPERTIES ({properties})"""
        (self.directory / flavour).mkdir()
        with standin_after(["CREATE DATABASE shop", create], flavour) as url:
            yield Shop(flavour, url, self.directory / flavour, RECIPES[self._testMethodName])

    def assert_holds(self, shop: Shop, *rows: str) -> None:
        self.assertEqual(shop.rows(), list(rows), shop.flavour)

    def test_every_recipe_has_a_test(self) -> None:
        self.assertEqual([name for name, commands in RECIPES.items() if not (commands and hasattr(self, name))], [])

    def test_migrate_from_postgresql(self) -> None:
        with postgres() as database:
            database.query("""CREATE TABLE orders (id int, item text, price numeric(10, 2), ordered date);
                INSERT INTO orders VALUES (1, 'a,"b"', 4.5, '2026-01-01'), (2, '', NULL, NULL), (3, NULL, 0, NULL)""")
            for shop in self.shops():
                shop.environment.update(PGHOST="127.0.0.1", PGPORT=database.port, PGUSER="postgres")
                shop.run()
                self.assert_holds(shop, '1,a,"b",4.50,2026-01-01', "2,,∅,∅", "3,∅,0.00,∅")

    def test_migrate_from_mysql(self) -> None:
        with mariadb() as database:
            database.query("""CREATE DATABASE shop CHARSET utf8mb4; USE shop;
                CREATE TABLE orders (id INT, item TEXT, price DECIMAL(10, 2), ordered DATE);
                INSERT INTO orders VALUES (1, '茶\\t😀', 4.5, '2026-01-01'), (2, NULL, NULL, '0000-00-00')""")
            # The real client, told where our server is.
            client = shlex.join([shutil.which("mariadb") or "mariadb", *database.login])
            for shop in self.shops():
                shop.write("mysql", f'exec {client} "$@"', header="#!/bin/sh\n")
                (shop.directory / "mysql").chmod(0o755)
                shop.run()
                self.assert_holds(shop, "1,茶\t😀,4.50,2026-01-01", "2,∅,∅,∅")

    def test_load_a_lake_folder(self) -> None:
        prices, days = [Decimal("4.50"), Decimal("12.00")], [date(2026, 1, 1), date(2026, 1, 2)]
        orders = pyarrow.table({"id": [1, 2], "item": ["tea", "rice"], "price": prices, "ordered": days})
        for shop in self.shops():
            pyarrow.parquet.write_to_dataset(orders, shop.directory / "lake/orders", partition_cols=["ordered"])
            shop.run()
            self.assert_holds(shop, TEA, RICE)

    def test_load_a_spreadsheet(self) -> None:
        for shop in self.shops():
            rows = ["1;Käse;1.234,50;25.03.24\r", "2;Tee;4,5;01.04.24\r", ";;;\r"]
            shop.write("orders.csv", *rows, header="Id;Product;Price;Ordered\r\n", encoding="cp1252")
            shop.run()
            self.assert_holds(shop, "1,Käse,1234.50,2024-03-25", "2,Tee,4.50,2024-04-01")

    def test_load_a_drop_directory_every_night(self) -> None:
        for shop in self.shops():
            (shop.directory / "drop").mkdir()
            shop.run()
            for name, row in [("drop/b.csv", TEA), ("drop/a.csv", RICE)]:
                shop.write(name, row)
                shop.run()
            shop.run()
            self.assert_holds(shop, TEA, RICE)

    def test_follow_a_growing_log(self) -> None:
        tea, rice = (json.dumps(dict(zip(HEADER.strip().split(","), row.split(",")))) for row in [TEA, RICE])
        for shop in self.shops():
            shop.write("logs/orders.jsonl", tea, header="")
            with shop.start(f"exec {shop.recipe}") as follower:
                try:
                    deadline = time.monotonic() + SECONDS_MAX
                    while not shop.rows() and follower.poll() is None and time.monotonic() < deadline:
                        time.sleep(0.05)
                    (shop.directory / "logs/orders.jsonl").rename(shop.directory / "logs/orders.jsonl.1")
                    shop.write("logs/orders.jsonl", rice, header="")
                finally:
                    follower.terminate()
                shop.finish(follower)
            self.assert_holds(shop, TEA, RICE)

    def test_upsert_delete_and_update(self) -> None:
        for shop in self.shops(is_keyed=True):
            shop.stock(TEA, RICE, PAN)
            shop.run()
            self.assert_holds(shop, "1,green tea,4.75,2026-01-02", "3,pan,29.90,2026-01-02")

    def test_replace_a_day(self) -> None:
        for shop in self.shops(partitions=DAYS):
            shop.stock(TEA, RICE)
            shop.write("orders-2026-01-01.csv", "4,salt,0.80,2026-01-01")
            shop.run()
            self.assert_holds(shop, RICE, "4,salt,0.80,2026-01-01")

    def test_convert_a_value(self) -> None:
        for shop in self.shops():
            shop.write("orders.csv", "1,tea,$4.50,2026-01-01")
            shop.run()
            self.assert_holds(shop, TEA)

    def test_run_a_load_from_a_scheduler(self) -> None:
        for shop in self.shops():
            shop.environment["DAY"] = "2026-01-02"
            shop.write("exports/2026-01-02/part-0.csv", RICE, PAN)
            for sent in [2, 0]:
                shop.run()
                result = json.loads((shop.directory / "result.json").read_text())
                self.assertEqual((result["LoadedRows"], result["SentRows"]), (2, sent))
            self.assert_holds(shop, RICE, PAN)
