//! Inferring, creating and replacing tables.
