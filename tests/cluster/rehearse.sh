#!/usr/bin/env bash
# Runs check.sh against the stand-in for each server.

. tests/release/common.sh

export LOADER=$target/debug/streamloader
unset DB FLAGS

check() {
    URL=$url bash tests/cluster/check.sh
}

expect_all_to_pass() {
    check | tee "$scratch/report"
    ! grep -q skipped "$scratch/report" || fail "a case was skipped"
}

for flavour in doris doris-2023; do
    echo "-- $flavour"
    start_standin --flavour "$flavour"
    expect_all_to_pass
    ! "$LOADER" sql --url "$url" 'SHOW DATABASES' | grep streamloader_check || fail "its database is still there"
done

echo "-- starrocks, with tables made by hand"
start_standin --flavour starrocks
! MYSQL=no-such-client check >"$scratch/statements" || fail "it passed without tables"
database=$(sed -n 's/^CREATE DATABASE `\(.*\)`;/\1/p' "$scratch/statements")
statements=()
while read -r statement; do statements+=(--sql "${statement%;}"); done <"$scratch/statements"
start_standin --flavour starrocks "${statements[@]}"
DB=$database expect_all_to_pass

echo "-- tables that already hold rows, which the check has to notice"
! DB=$database check >"$scratch/report" || fail "it passed on doubled rows"
grep -x 'FAILED  quotes' "$scratch/report" >/dev/null || fail "it did not name the case"

# The stand-in has no MySQL port, so this client only records what it is asked.
echo "-- starrocks, with a client for the DDL"
printf '#!/bin/sh\necho "$*" >>"$0.calls"\n' | install -m 755 /dev/stdin "$scratch/mysql"
MYSQL=$scratch/mysql check >/dev/null || true
for statement in 'CREATE DATABASE' 'CREATE TABLE' 'DROP DATABASE'; do
    grep -q -- "--host=127.0.0.1 --port=9030 --user=root .*=$statement" "$scratch/mysql.calls" || fail "no $statement"
done
echo "ok: the cluster check passes on all three, and fails when it should"
