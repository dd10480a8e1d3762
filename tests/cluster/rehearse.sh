#!/usr/bin/env bash
# Runs check.sh against the stand-in for each server.

. tests/release/common.sh

export LOADER=$target/debug/streamloader
unset FLAGS

check() {
    URL=$url bash tests/cluster/check.sh
}

expect_all_to_pass() {
    check | tee "$scratch/report"
    # Doris 2.0 allows only ASCII in the names of columns.
    [ "$flavour" = doris-2023 ] || ! grep -q skipped "$scratch/report" || fail "a case was skipped"
}

for flavour in doris doris-2023 doris-cloud starrocks; do
    echo "-- $flavour"
    start_standin --flavour "$flavour"
    expect_all_to_pass
    ! "$LOADER" sql --url "$url" 'SHOW DATABASES' | grep streamloader_check || fail "its database is still there"
done

echo "-- a loader that leaves values to the server, which the check has to notice"
cat >"$scratch/careless" <<SCRIPT
#!/bin/sh
if [ "\$1" = --db ]; then exec "$LOADER" "\$@" -H strict_mode:false; else exec "$LOADER" "\$@"; fi
SCRIPT
chmod +x "$scratch/careless"
! LOADER=$scratch/careless check >"$scratch/report" || fail "it passed on altered values"
grep -x 'FAILED  zones' "$scratch/report" >/dev/null || fail "it did not name the case"
echo "ok: the cluster check passes on every flavour, and fails when it should"
