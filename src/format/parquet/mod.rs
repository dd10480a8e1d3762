//! Parquet: its footer, where it can be cut, and its rows as records.
