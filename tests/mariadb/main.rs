//! Our MySQL client against a MariaDB server on loopback.
