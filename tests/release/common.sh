# Sourced by scripts that run from the repository's root: a scratch directory and a stand-in, both gone at exit.

set -euo pipefail

target=$(mkdir -p "${CARGO_TARGET_DIR:-target}" && cd "${CARGO_TARGET_DIR:-target}" && pwd)
scratch=$(mktemp -d)
standin_pid=
trap 'stop_standin; rm -rf "$scratch"' EXIT

unset STREAMLOADER_URL STREAMLOADER_USER STREAMLOADER_PASSWORD
export STREAMLOADER_STATE_DIR=$scratch/state no_proxy=127.0.0.1 NO_PROXY=127.0.0.1

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# Takes the stand-in's arguments, and sets $url.
start_standin() {
    stop_standin
    rm -f "$scratch/addresses"
    mkfifo "$scratch/addresses"
    "$target/debug/examples/standin" "$@" >"$scratch/addresses" &
    standin_pid=$!
    url=$(head -n 3 "$scratch/addresses" | sed -n 's/^frontend=//p')
    [ -n "$url" ] || fail "the stand-in did not start"
}

stop_standin() {
    [ -z "$standin_pid" ] || { kill "$standin_pid" && wait "$standin_pid"; } 2>/dev/null || true
    standin_pid=
}

start_shop() {
    start_standin
    "$target/debug/streamloader" sql --quiet --url "$url" - <fixtures/orders.sql
}

expect_orders() {
    local found
    found=$("$target/debug/streamloader" sql --url "$url" 'SELECT id FROM shop.orders' | wc -l)
    [ "$found" -eq "$1" ] || fail "the table has $found rows, not $1"
}

# Takes the command that runs a loader.
expect_working_loader() {
    start_shop
    "$@" --quiet --url "$url" --db shop --table orders fixtures/orders.csv >"$scratch/result"
    expect_orders 5
}
