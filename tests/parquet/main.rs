//! Parquet files through the real binary and the library.
