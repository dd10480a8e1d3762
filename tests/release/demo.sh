#!/usr/bin/env bash
# Loads a small file into the stand-in server and reads it back.

. tests/release/common.sh
PATH=$target/debug:$PATH

show() {
    printf '\n$ %s\n' "$1"
    eval "$1"
}

start_standin
echo "A stand-in for Doris listens at $url"
show "cat fixtures/orders.csv"
show "streamloader sql --url $url - < fixtures/orders.sql"
show "streamloader --url $url --db shop --table orders fixtures/orders.csv"
show "streamloader sql --url $url 'SELECT * FROM shop.orders ORDER BY id'"
