//! Tests of the recovery.
