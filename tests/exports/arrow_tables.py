"""Our tables as pyarrow holds them, from where pandas and DuckDB take them too."""

import json

import pyarrow

from tables import Column, Table

TYPES = {
    "SMALLINT": pyarrow.int16(),
    "INT": pyarrow.int32(),
    "BIGINT": pyarrow.int64(),
    "DECIMAL(12,3)": pyarrow.decimal128(12, 3),
    "DECIMAL(38,10)": pyarrow.decimal128(38, 10),
    "FLOAT": pyarrow.float32(),
    "ARRAY<INT>": pyarrow.list_(pyarrow.int32()),
}


def to_array(column: Column) -> pyarrow.Array:
    if column.type == "JSON":
        return pyarrow.array([None if value is None else json.dumps(value) for value in column.values])
    return pyarrow.array(column.values, TYPES.get(column.type))


def to_arrow(table: Table) -> pyarrow.Table:
    return pyarrow.table({column.name: to_array(column) for column in table.columns})
