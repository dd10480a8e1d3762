//! Reading a source without a table, to find the types that its values need.
