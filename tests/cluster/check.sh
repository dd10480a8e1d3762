#!/usr/bin/env bash
# Loads awkward files into a real Doris or StarRocks, reads them back and reports.
# It needs only bash, gzip and the loader, so it can be copied to a host with no Rust.
#
#   URL          A frontend, as in http://fe:8030. The login is STREAMLOADER_USER and STREAMLOADER_PASSWORD.
#   LOADER       The binary. Default: streamloader.
#   FLAGS        Further flags for it, such as --map-host or --cacert.
#   MYSQL        StarRocks takes no DDL over HTTP, so this client runs it. Default: mysql.
#   MYSQL_PORT   Default: 9030.
#   DB           A database whose tables were made by hand. It is not dropped.

set -uo pipefail

: "${URL:?name a frontend, as in URL=http://fe:8030}" "${LOADER:=streamloader}" "${MYSQL:=mysql}"
run_id=$(date +%Y%m%d%H%M%S)_$RANDOM
database=${DB:-streamloader_check_$run_id}
work=$(mktemp -d)
run_ddl=
trap clean_up EXIT

CASES=(quotes crlf embedded nulls control_bytes chinese_text chinese_columns json_lines json_array gzip_file
    compress atomic atomic_failure last_row_wins label_twice)

quotes() {
    load_text a.csv 'id,v\n1,"""hi"" there"\n2,5" disk\n3,"back\\slash"\n4,""\n' &&
        expect 1 '"\"hi\" there"' 2 '"5\" disk"' 3 '"back\\slash"' 4 '""'
}

crlf() {
    load_text a.csv '\357\273\277id,v\r\n1,"a"\r\n2,b\r\n' && expect 1 '"a"' 2 '"b"'
}

embedded() {
    load_text a.csv 'id,v\n1,"a,b"\n2,"c\nd"\n3,"e\r\nf"\n4,"g\th"' && expect 1 '"a,b"' 2 '"c\nd"' 3 '"e\r\nf"' 4 '"g\th"'
}

nulls() {
    load_text a.csv 'id,v\n1,\\N\n2,NA\n3,\n' --null NA && expect 1 null 2 null 3 '""'
}

control_bytes() {
    load_text a.csv 'id,v\n1,"a\001\002\036\037b"\n2,c\n' && expect 1 '"a\u0001\u0002\u001e\u001fb"' 2 '"c"'
}

chinese_text() {
    load_text a.csv 'id,v\n1,"北京，海淀"\n' && load_text b.csv 'id,v\n2,\311\317\272\243\n' --encoding gbk &&
        expect 1 '"北京，海淀"' 2 '"上海"'
}

chinese_columns() {
    load_text a.csv '名称,id\n茶,1\n' && expect 1 '"茶"'
}

json_lines() {
    load_text a.jsonl '{"id":"1","v":"a\\n\\"b\\""}\n{"v":null,"id":"2"}\n' && expect 1 '"a\n\"b\""' 2 null
}

json_array() {
    load_text a.json '[\n {"id": "1",\n  "v": "],["},\n {"id": "2", "v": "\\u8336"}\n]\n' && expect 1 '"],["' 2 '"茶"'
}

gzip_file() {
    many_rows | gzip >"$work/a.csv.gz"
    load "$work/a.csv.gz" && expect_many_rows
}

compress() {
    load_text a.csv "$(many_rows)" --compress --max_byte_per_task 1K && expect_many_rows
}

atomic() {
    load_text a.csv "$(many_rows)" --atomic --max_byte_per_task 1K && expect_many_rows
}

atomic_failure() {
    refused load_text a.csv "$(many_rows)\n1,one,too many\n" -H column_separator:, --atomic --max_byte_per_task 1K && expect
}

last_row_wins() {
    load_text a.csv "$(seq -f '1,v%g' 100 999)" --max_byte_per_task 1K && expect 1 '"v999"'
}

# The second load has no ledger, so it is the server that has to refuse it.
label_twice() {
    load_text a.csv '1,a\n' --label "check_$run_id" &&
        refused load_text a.csv '1,a\n' --label "check_$run_id" --state-dir "$work/another" && expect 1 '"a"'
}

many_rows() {
    seq 100 399 | sed 's/.*/&,v&/'
}

expect_many_rows() {
    expect $(many_rows | sed 's/,\(.*\)/ "\1"/')
}

loader() {
    STREAMLOADER_STATE_DIR=$work/state "$LOADER" "$@" --url "$URL" ${FLAGS:-}
}

load() {
    loader --db "$database" --table "$table" "$@"
}

# Takes a file name, its content as a printf format, and flags.
load_text() {
    printf "$2" >"$work/$1"
    load "$work/$1" "${@:3}"
}

refused() {
    "$@"
    local code=$?
    ((code == 1)) || { echo "the load was to be refused with exit 1, but its exit was $code"; false; }
}

# Takes each row's id, and its value as JSON.
expect() {
    local column
    column=$(value_column "$table")
    while (($#)); do
        printf '{"id":"%s","%s":%s}\n' "$1" "$column" "$2"
        shift 2
    done >"$work/expected"
    loader sql "SELECT * FROM \`$database\`.\`$table\` ORDER BY id" >"$work/found" || return
    [ "$(cat "$work/expected")" = "$(cat "$work/found")" ] && return
    printf 'expected:\n%s\nfound:\n%s\n' "$(head "$work/expected")" "$(head "$work/found")"
    false
}

value_column() {
    if [ "$1" = chinese_columns ]; then echo 名称; else echo v; fi
}

create_table_statement() {
    local keys=DUPLICATE
    [ "$1" != last_row_wins ] || keys=UNIQUE
    echo "CREATE TABLE \`$database\`.\`$1\` (id VARCHAR(10), \`$(value_column "$1")\` VARCHAR(100)) $keys KEY (id)" \
        'DISTRIBUTED BY HASH (id) BUCKETS 1 PROPERTIES ("replication_num" = "1");'
}

over_http() {
    loader sql --quiet "$1"
}

over_mysql() {
    local host=${URL%%,*}
    host=${host#*://} host=${host##*@} host=${host%%/*} host=${host%:[0-9]*[0-9]}
    MYSQL_PWD=${STREAMLOADER_PASSWORD:-} "$MYSQL" --protocol=tcp --host="${host//[][]/}" --port="${MYSQL_PORT:-9030}" \
        --user="${STREAMLOADER_USER:-root}" --default-character-set=utf8 --execute="$1"
}

create_database() {
    local statement="CREATE DATABASE \`$database\`;" refusal
    if refusal=$(over_http "$statement" 2>&1); then
        run_ddl=over_http
    elif [[ $refusal != *"MySQL client"* ]]; then
        echo "$refusal" >&2
        exit 1
    elif command -v "$MYSQL" >/dev/null; then
        over_mysql "$statement" || exit 1
        run_ddl=over_mysql
    else
        echo "StarRocks takes no DDL over HTTP, and there is no $MYSQL here. Run these, then repeat with DB=$database" >&2
        echo "$statement"
        for table in "${CASES[@]}"; do create_table_statement "$table"; done
        exit 2
    fi
}

clean_up() {
    rm -rf "$work"
    if [ -n "$run_ddl" ]; then
        "$run_ddl" "DROP DATABASE \`$database\`;" && echo "Dropped $database."
    elif [ -n "${DB:-}" ]; then
        echo "When you are done: DROP DATABASE \`$database\`;"
    fi
}

report() {
    printf '%-8s%s\n' "$1" "$table"
    [ "$1" = ok ] || sed 's/^/        /' "$work/log"
}

[ -n "${DB:-}" ] || create_database
echo "$("$LOADER" --version), loading into $database"
passed=0 failed=0
for table in "${CASES[@]}"; do
    # Some versions of Doris allow only ASCII in column names.
    if [ -n "$run_ddl" ] && ! "$run_ddl" "$(create_table_statement "$table")" >"$work/log" 2>&1; then
        if [ "$table" = chinese_columns ]; then report skipped; else report FAILED && ((++failed)); fi
    elif "$table" >"$work/log" 2>&1; then
        report ok && ((++passed))
    else
        report FAILED && ((++failed))
    fi
done
echo "$passed of ${#CASES[@]} cases passed, and $failed failed."
((failed == 0))
