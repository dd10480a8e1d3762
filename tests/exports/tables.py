"""Tables of seeded awkward values, as Python holds them. They are the truth that every export is held to."""

import json
import os
import random
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

SEED = int(os.environ.get("SEED") or 1)
ROWS = int(os.environ.get("ROWS") or 400)
# The zone of every load. It has daylight saving, and is neither a server's default nor an exporter's.
ZONE = ZoneInfo("Europe/Berlin")


def same(value: Any) -> Any:
    return value


def never(flavour: str, value: Any) -> bool:
    return False


@dataclass(frozen=True)
class Column:
    name: str
    # Its type in Doris. StarRocks spells all but DATETIME(6) alike.
    type: str
    values: Sequence[Any]
    # Turns the text of a stored cell into a value.
    parse: Callable[[str], Any]
    # What a source value must equal once it is stored and parsed.
    stored_as: Callable[[Any], Any] = same
    # Whether a flavour has no way to take a value exactly, so that the loader may refuse it.
    is_unstorable: Callable[[str, Any], bool] = never


@dataclass(frozen=True)
class Table:
    """Columns of equal length. The first is `id`, which numbers the rows from 0."""

    columns: Sequence[Column]

    @staticmethod
    def of(*columns: Column) -> "Table":
        return Table([Column("id", "INT", range(len(columns[0].values)), int), *columns])

    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*(column.values for column in self.columns), strict=True))

    def without(self, *names: str) -> "Table":
        return Table([column for column in self.columns if column.name not in names])

    def avoiding(self, names: Sequence[str], is_lost: Callable[[Any], bool]) -> "Table":
        """Replaces the values that an exporter itself loses, so that no reader could tell them."""

        def kept(column: Column) -> Column:
            spare = next(value for value in column.values if value is not None and not is_lost(value))
            return replace(column, values=[spare if is_lost(value) else value for value in column.values])

        return Table([kept(column) if column.name in names else column for column in self.columns])


def drawn(name: str, awkward: Sequence[Any], draw: Callable[[random.Random], Any]) -> list[Any]:
    """Every awkward value and some NULLs, shuffled among random values."""
    dice = random.Random(f"{SEED} {name}")
    values = [*awkward, *[None] * (ROWS // 20)]
    values += [draw(dice) for _ in range(ROWS - len(values))]
    dice.shuffle(values)
    return values


def integer(name: str, type: str, low: int, high: int) -> Column:
    awkward = [value for value in [low, high, 0, 1, -1, 1000, 100_000, 2**53 + 1] if low <= value <= high]
    return Column(name, type, drawn(name, awkward, lambda dice: dice.randint(low, high) >> dice.randrange(32)), int)


def decimal(name: str, precision: int, scale: int) -> Column:
    largest = 10**precision - 1

    def scaled(units: int) -> Decimal:
        return Decimal(f"{units}e-{scale}")

    awkward = [scaled(units) for units in [0, 1, -1, largest, -largest, 10**scale, 1234 * 10 ** (scale - 3)]]
    values = drawn(name, awkward, lambda dice: scaled(dice.randint(-largest, largest) >> dice.randrange(3 * precision)))
    return Column(name, f"DECIMAL({precision},{scale})", values, Decimal)


def single_precision(value: float | str) -> float:
    return float(struct.unpack("f", struct.pack("f", float(value)))[0])


def single() -> Column:
    # MariaDB prints a FLOAT to six digits.
    values = drawn("single", [0.0, 0.1, -1.5, 1e-30, 3.4e38], lambda dice: float(f"{dice.uniform(-1e4, 1e4):.6g}"))
    return Column("single", "FLOAT", values, single_precision, single_precision)


def double() -> Column:
    awkward = [0.0, 0.1, 0.1 + 0.2, 1e5, 1e22, 1e23, 1.234, -1e-7, 2.2250738585072014e-308, 1.7976931348623157e308]
    values = drawn("wide_float", awkward, lambda dice: dice.uniform(-1, 1) * 10.0 ** dice.randint(-20, 20))
    return Column("wide_float", "DOUBLE", values, float)


def flag() -> Column:
    words = {"0": False, "1": True, "false": False, "true": True}
    return Column("flag", "BOOLEAN", drawn("flag", [], lambda dice: dice.random() < 0.5), lambda text: words[text])


def day() -> Column:
    awkward = [date.min, date.max, date(69, 1, 2), date(1582, 10, 10), date(1969, 12, 31), date(2024, 2, 29)]
    values = drawn("day", awkward, lambda dice: date(1900, 1, 1) + timedelta(dice.randrange(70_000)))
    return Column("day", "DATE", values, date.fromisoformat)


def random_moment(dice: random.Random) -> datetime:
    fraction = dice.choice([0, 500_000, dice.randrange(1000) * 1000, dice.randrange(1_000_000)])
    return datetime(1971, 1, 1) + timedelta(seconds=dice.randrange(2**31 - 10**8), microseconds=fraction)


def moment() -> Column:
    # The last is an hour that the load's zone skips. A time without a zone is stored as written.
    awkward = [datetime.min, datetime.max, datetime(2000, 1, 1), datetime(1999, 12, 31, 23, 59, 59, 999_999)]
    awkward.append(datetime(2024, 3, 31, 2, 30))
    return Column("moment", "DATETIME(6)", drawn("moment", awkward, random_moment), datetime.fromisoformat)


def instant() -> Column:
    clock_changes = [datetime(2024, 3, 31, 1), datetime(2024, 10, 27, 0, 59, 59), datetime(2024, 10, 27, 1)]
    values = [value and value.replace(tzinfo=UTC) for value in drawn("instant", clock_changes, random_moment)]

    def on_the_wall(value: datetime) -> datetime:
        return value.astimezone(ZONE).replace(tzinfo=None)

    return Column("instant", "DATETIME(6)", values, datetime.fromisoformat, on_the_wall)


AWKWARD_TEXTS = [
    *["", " ", " lead", "trail ", "a,b", "a;b", "a|b", "a\tb", "\t", "a\nb", "\n", "a\r\nb", "a\rb", "end\r"],
    *['"', '""', '"quoted"', '5" disk', "'", "'single'", '","', '"\n"'],
    *["\\", "end\\", "\\\\", "\\N", "\\\\N", "\\.", "a\\nb", "C:\\temp\\0", '\\"', "\\x41", "\\u00e9"],
    *["NULL", "null", "NA", "None", "NaN", "true", "007", "1e5", "1,200", "2024-01-02", "id", "{a,b}", "[1]"],
    *["\x01", "a\x02\x1e\x1fb", "\x08\x0b\x0c", "\x1a", "\x1b[2J", "\x7f", "é", "北京，海淀", "😀", "a\ufeff", "\u2028\x85"],
]


def random_text(dice: random.Random, pieces_max: int) -> str:
    pieces = [*AWKWARD_TEXTS, *["tea", "rice", " "] * 10]
    return "".join(dice.choices(pieces, k=dice.randint(1, pieces_max)))


def text(name: str, type: str, pieces_max: int, more: Sequence[str] = ()) -> Column:
    return Column(name, type, drawn(name, [*AWKWARD_TEXTS, *more], lambda dice: random_text(dice, pieces_max)), same)


TEXTS = ["code", "note"]


def scalars(more_texts: Sequence[str] = ()) -> Table:
    """Text comes last too, where its line breaks and backslashes meet the end of the record."""
    return Table.of(
        integer("small", "SMALLINT", -(2**15), 2**15 - 1),
        integer("medium", "INT", -(2**31), 2**31 - 1),
        integer("big", "BIGINT", -(2**63), 2**63 - 1),
        text("code", "VARCHAR(48)", 3, ["x" * 48, "茶" * 16, *more_texts]),
        decimal("price", 12, 3),
        decimal("precise", 38, 10),
        single(),
        double(),
        flag(),
        day(),
        moment(),
        instant(),
        text("note", "STRING", 12, ["long " * 4000, *more_texts]),
    )


def special_floats() -> Table:
    def is_unstorable(flavour: str, value: float) -> bool:
        return flavour == "doris-2023" and value != 1.5

    values = [1.5, float("nan"), float("inf"), float("-inf"), None]
    # NaN equals nothing, so spellings are compared.
    return Table.of(Column("wide_float", "DOUBLE", values, lambda text: repr(float(text)), repr, is_unstorable))


def documents() -> Table:
    def document(dice: random.Random) -> Any:
        return {"n": dice.randint(-(10**12), 10**12), "tags": [random_text(dice, 3), None, True], "at": {"x": 0.5}}

    awkward = [{}, [], [[]], {"": ""}, {'k"\\': "\\N"}, *[{"text": text} for text in AWKWARD_TEXTS]]
    return Table.of(Column("document", "JSON", drawn("document", awkward, document), json.loads))


def arrays() -> Table:
    def is_unstorable(flavour: str, texts: list[str | None]) -> bool:
        # Doris reads no escapes within an array, so it cannot be sent every character there.
        has_escapes = any(json.dumps(text, ensure_ascii=False) != f'"{text}"' for text in texts if text)
        # It also takes the quotes off an element that stands in its own.
        is_wrapped = any(len(text) > 1 and text[0] == text[-1] == "'" for text in texts if text)
        return flavour != "starrocks" and (has_escapes or is_wrapped)

    def some_numbers(dice: random.Random) -> list[int]:
        return [dice.randint(-999, 999) for _ in range(dice.randrange(5))]

    numbers = drawn("numbers", [[], [None], [2**31 - 1, None, -(2**31)]], some_numbers)
    awkward = [[], [None], *[[text, "b"] for text in AWKWARD_TEXTS]]
    words = drawn("words", awkward, lambda dice: [random_text(dice, 1) for _ in range(dice.randrange(4))])
    return Table.of(
        Column("numbers", "ARRAY<INT>", numbers, json.loads),
        Column("words", "ARRAY<STRING>", words, json.loads, same, is_unstorable),
    )


def blobs() -> Table:
    """Only StarRocks has binary columns."""
    awkward = [b"", b"\0", b"\\N", b"\\x41", b"4142", b"QUI=", b"\xff\n\t\\", bytes(range(256))]
    values = drawn("content", awkward, lambda dice: dice.randbytes(dice.randrange(20)))
    return Table.of(Column("content", "VARBINARY", values, bytes.fromhex))
