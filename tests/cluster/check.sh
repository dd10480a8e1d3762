#!/usr/bin/env bash
# Loads awkward files into a real Doris or StarRocks, reads them back and reports.
# It needs only bash, grep, sed, gzip and the loader, so it can be copied to a host with no Rust.
#
#   URL          A frontend, as in http://fe:8030. The login is STREAMLOADER_USER and STREAMLOADER_PASSWORD.
#                Add ,mysql://HOST:PORT if its MySQL port is not where the frontend says.
#   LOADER       The binary. Default: streamloader.
#   FLAGS        Further flags for it, such as --map-host or --cacert.

set -uo pipefail

: "${URL:?name a frontend, as in URL=http://fe:8030}" "${LOADER:=streamloader}"
run_id=$(date +%Y%m%d%H%M%S)_$RANDOM
database=streamloader_check_$run_id
work=$(mktemp -d)
has_database=
trap clean_up EXIT

CASES=(quotes crlf embedded nulls control_bytes chinese_text chinese_columns json_lines json_array gzip_file
    compress atomic atomic_failure last_row_wins label_twice postgres_text postgres_csv mysql_outfile mysql_batch
    json_texts long_text integers decimals doubles booleans dates clock_times zones json_values arrays
    create_table create_types create_key create_printed replace_table replace_partitions sql_session)

# The awkward texts of tests/exports. Bash cannot hold NUL, so mysql_outfile adds that itself.
TEXTS=('' ' ' ' lead' 'trail ' 'a,b' 'a;b' 'a|b' $'a\tb' $'\t' $'a\nb' $'\n' $'a\r\nb' $'a\rb' $'end\r'
    '"' '""' '"quoted"' '5" disk' "'" "'single'" '","' $'"\n"'
    '\' 'end\' '\\' '\N' '\\N' '\.' 'a\nb' 'C:\temp\0' '\"' '\x41' '\u00e9'
    null NA None NaN true 007 1e5 1,200 2024-01-02 id '{a,b}' '[1]' $'\001' é 北京，海淀 😀)

# The type of the column v.
column_type() {
    case $1 in
    long_text) echo 'VARCHAR(6)' ;;
    integers) echo BIGINT ;;
    decimals) echo 'DECIMAL(38,10)' ;;
    doubles) echo DOUBLE ;;
    booleans) echo BOOLEAN ;;
    dates) echo DATE ;;
    clock_times | zones) echo DATETIME ;;
    json_values) echo JSON ;;
    arrays) echo 'ARRAY<INT>' ;;
    *) echo 'VARCHAR(100)' ;;
    esac
}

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
    load_text a.csv "$(many_rows)" --compress --max-byte-per-task 1K && expect_many_rows
}

atomic() {
    load_text a.csv "$(many_rows)" --atomic --max-byte-per-task 1K && expect_many_rows
}

atomic_failure() {
    refused load_text a.csv "$(many_rows)\n1,one,too many\n" -H column_separator:, --atomic --max-byte-per-task 1K && expect
}

last_row_wins() {
    load_text a.csv "$(seq -f '1,v%g' 100 999)" --max-byte-per-task 1K && expect 1 '"v999"'
}

# The second load has no ledger, so it is the server that has to refuse it.
label_twice() {
    load_text a.csv '1,a\n' --label "check_$run_id" &&
        refused load_text a.csv '1,a\n' --label "check_$run_id" --state-dir "$work/another" && expect 1 '"a"'
}

postgres_text() {
    each_text '%s\t%s\n' '\' '\\' $'\t' '\t' $'\n' '\n' $'\r' '\r' >"$work/a.txt"
    printf '999\t\\N\n\\.\n' >>"$work/a.txt"
    load "$work/a.txt" --dialect postgres && expect_texts 999 null
}

postgres_csv() {
    { echo id,v && each_text '%s,"%s"\n' '"' '""' && echo 999,; } >"$work/a.csv"
    load "$work/a.csv" --dialect postgres-csv && expect_texts 999 null
}

mysql_outfile() {
    each_text '%s\t%s\n' '\' '\\' $'\t' $'\\\t' $'\n' $'\\\n' >"$work/a.txt"
    printf '997\tNULL\n998\ta\\0b\n999\t\\N\n' >>"$work/a.txt"
    load "$work/a.txt" --dialect mysql && expect_texts 997 '"NULL"' 998 '"a\u0000b"' 999 null
}

mysql_batch() {
    { printf 'id\tv\n' && each_text '%s\t%s\n' '\' '\\' $'\t' '\t' $'\n' '\n' && printf '999\tNULL\n'; } >"$work/a.txt"
    load "$work/a.txt" --dialect mysql-batch && expect_texts 999 null
}

json_texts() {
    each_text '{"id":"%s","v":"%s"}\n' "${JSON_ESCAPES[@]}" >"$work/a.jsonl"
    load "$work/a.jsonl" && expect_texts
}

long_text() {
    refuse_values abcdefg 茶茶a && load_values abcdef 茶茶 && expect 100 '"abcdef"' 101 '"茶茶"'
}

integers() {
    refuse_values 2.75 9223372036854775808 1e19 NA &&
        load_values -9223372036854775808 9223372036854775807 9007199254740993 1e+05 1.0 ' +7 ' '' &&
        expect_values -9223372036854775808 9223372036854775807 9007199254740993 100000 1 7 null
}

decimals() {
    local largest=9999999999999999999999999999.9999999999
    refuse_values 1e28 0.00000000001 12% && load_values $largest -$largest 1E-10 1.500000000000 NULL &&
        expect_values $largest -$largest 0.0000000001 1.5 null
}

doubles() {
    refuse_values 1e999 information && load_values 0.1 1e5 -1234.56789012345 &&
        expect_values 0.1 100000 -1234.56789012345
}

booleans() {
    refuse_values 2 && load_values t f Yes No TRUE off 1.0 '' && expect_values 1 0 1 0 1 0 1 null
}

dates() {
    refuse_values 2023-02-29 0000-00-00 02.11.22 '2024-01-02 03:04:05' &&
        load_values 0001-01-01 9999-12-31 1582-10-10 '2024-02-29 00:00:00' &&
        expect_values 0001-01-01 9999-12-31 1582-10-10 2024-02-29
}

clock_times() {
    load_values '2024-01-02 10:00:00 PM' 2024-01-02T03:04:05 '2024-03-31 02:30:00' 2000-01-01 &&
        expect_values '2024-01-02 22:00:00' '2024-01-02 03:04:05' '2024-03-31 02:30:00' '2000-01-01 00:00:00'
}

zones() {
    load_values '2024-01-02 02:30:00+02' 2024-07-01T00:00:00Z '2024-10-26 22:30:00-02:30' &&
        expect_values '2024-01-02 01:30:00' '2024-07-01 02:00:00' '2024-10-27 02:00:00'
}

json_values() {
    refuse_values '{bad' && load_values '{"a": [1, null, "x"]}' '[]' && expect_values '{a:[1,null,x]}' '[]'
}

arrays() {
    refuse_values '[1,x]' && load_values '{1,NULL,-3}' '[1, 2]' '{}' && expect_values '[1,null,-3]' '[1,2]' '[]'
}

# The create_ cases make their own tables.
create_table() {
    load_text a.csv 'id,v\n01,tea\n02,007\n' --create-table && expect 01 '"tea"' 02 '"007"'
}

create_types() {
    local first='"x":1e-7,"id":"1","A b":true,"n":12345678901234567890,"at":"2024-01-02 03:04:05.678","doc":{"a":[1]}'
    load_text a.jsonl "{$first,\"v\":2.50}\n{\"id\":\"2\",\"v\":-0.000001}\n" --create-table && expect_values 2.5 -0.000001
}

create_key() {
    load_text a.csv 'v,id\na,01\nb,02\nc,01\n' --create-table --key id && expect 01 '"c"' 02 '"b"'
}

create_printed() {
    printf 'id,v\n01,tea\n' >"$work/a.csv"
    run_sql "$(loader schema --table "$database.$table" "$work/a.csv")" && load "$work/a.csv" && expect 01 '"tea"'
}

replace_table() {
    load_text a.csv '1,old\n' && refused load_text a.csv '' --replace &&
        load_text a.csv "$(many_rows)" --replace --max-byte-per-task 1K && expect_many_rows && has_no_staging_table
}

replace_partitions() {
    load_text a.csv '1,old\n11,old\n' && refused load_text a.csv '2,new\n12,new\n' --replace=low &&
        expect_values old old && load_text a.csv '2,new\n' --replace=low && expect_values new old && has_no_staging_table
}

sql_session() {
    run_sql "USE \`$database\`; SET query_timeout = 60; INSERT INTO $table VALUES ('1', 'a;b')" && expect 1 '"a;b"'
}

has_no_staging_table() {
    loader sql "SHOW TABLES FROM \`$database\`" >"$work/tables" && ! grep streamloader_staging "$work/tables"
}

JSON_ESCAPES=('\' '\\' '"' '\"' $'\t' '\t' $'\n' '\n' $'\r' '\r' $'\001' '\u0001')

# Prints each of TEXTS after an id from 100. Takes a printf format, then pairs of a character and its spelling.
each_text() {
    local id=100 text at spelling
    for text in "${TEXTS[@]}"; do
        for ((at = 2; at < $#; at += 2)); do
            spelling=${*:at+1:1}
            text=${text//"${!at}"/"$spelling"}
        done
        printf "$1" $((id++)) "$text"
    done
}

# Expects TEXTS, and then the rows given as to `expect`.
expect_texts() {
    local rows=() line
    while IFS= read -r line; do rows+=("$line"); done < <(each_text '%s\n"%s"\n' "${JSON_ESCAPES[@]}")
    expect "${rows[@]}" "$@"
}

# Loads each value as a row, with an id from 100.
load_values() {
    local id=100 value
    for value; do printf '%s\t%s\n' $((id++)) "$value"; done >"$work/values.tsv"
    load "$work/values.tsv" --no-infer --timezone Europe/Berlin
}

refuse_values() {
    local value
    for value; do refused load_values "$value" || { echo "the value was $value" && return 1; }; done
}

# Versions print values differently, so quotes, blanks after commas and colons, and final zeros of fractions are left out.
expect_values() {
    local selected='CAST(v AS STRING) AS v'
    [[ $table != json_values && $table != arrays ]] || selected=v
    printf '%s\n' "$@" >"$work/expected"
    loader sql "SELECT id, $selected FROM \`$database\`.\`$table\` ORDER BY id" >"$work/rows" || return
    sed -E 's/^[^,]*,"v"://; s/}$//; s/[\\"]//g; s/([,:]) /\1/g; s/(\.[0-9]*[1-9])0+$/\1/; s/\.0+$//; s/NULL/null/g
        s/^true$/1/; s/^false$/0/' "$work/rows" >"$work/found"
    compare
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
    compare
}

compare() {
    [ "$(cat "$work/expected")" = "$(cat "$work/found")" ] && return
    printf 'expected:\n%s\n' "$(grep -vxFf "$work/found" "$work/expected" | head)"
    printf 'found, of %s rows:\n%s\n' "$(grep -c '' "$work/found")" "$(grep -vxFf "$work/expected" "$work/found" | head)"
    false
}

value_column() {
    if [ "$1" = chinese_columns ]; then echo 名称; else echo v; fi
}

create_table_statement() {
    local keys=DUPLICATE id='VARCHAR(10)' partitions=
    [ "$1" != last_row_wins ] || keys=UNIQUE
    [ "$1" != replace_partitions ] ||
        id=INT partitions='PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN ("10"), PARTITION high VALUES LESS THAN ("20"))'
    echo "CREATE TABLE \`$database\`.\`$1\` (id $id, \`$(value_column "$1")\` $(column_type "$1"))" \
        "$keys KEY (id) $partitions" 'DISTRIBUTED BY HASH (id) BUCKETS 1 PROPERTIES ("replication_num" = "1");'
}

run_sql() {
    loader sql --quiet "$1"
}

clean_up() {
    [ -z "$has_database" ] || { run_sql "DROP DATABASE \`$database\`" && echo "Dropped $database."; }
    rm -rf "$work"
}

report() {
    printf '%-8s%s\n' "$1" "$table"
    [ "$1" = ok ] || sed 's/^/        /' "$work/log"
}

run_sql "CREATE DATABASE \`$database\`" || exit 1
has_database=yes
echo "$("$LOADER" --version), loading into $database"
passed=0 failed=0
for table in "${CASES[@]}"; do
    # Some versions of Doris allow only ASCII in column names.
    if [[ $table != create_* ]] && ! run_sql "$(create_table_statement "$table")" >"$work/log" 2>&1; then
        if [ "$table" = chinese_columns ]; then report skipped; else report FAILED && ((++failed)); fi
    elif "$table" >"$work/log" 2>&1; then
        report ok && ((++passed))
    else
        report FAILED && ((++failed))
    fi
done
echo "$passed of ${#CASES[@]} cases passed, and $failed failed."
((failed == 0))
