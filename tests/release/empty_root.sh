#!/usr/bin/env bash
# Runs the binary as docs/Containerfile would: as PID 1 and nobody, in a read-only root that holds only it and its input.
# usage: empty_root.sh BINARY

. tests/release/common.sh

((EUID == 0)) || fail "chroot needs root"
root=$scratch/root
install -D -m 755 "$1" "$root/streamloader"
install -D -m 644 fixtures/orders.csv "$root/fixtures/orders.csv"
seq -f '%.0f,a,b,1.00,2024-03-01' 100000 | install -m 644 /dev/stdin "$root/fixtures/many.csv"

contained=(env -i "$(command -v chroot)" --userspec=65534:65534 "$root" /streamloader)
read_only='mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
namespaces=(unshare --mount --pid --kill-child sh -c "$read_only" "$root")
if ! "${namespaces[@]}" true; then
    echo "NOT CHECKED: the kernel refuses namespaces, so the loader is not PID 1, and only permissions guard its root."
    namespaces=()
fi

expect_working_loader "${namespaces[@]}" "${contained[@]}"
gzip <fixtures/orders.csv | "${namespaces[@]}" "${contained[@]}" -q --url "$url" --db shop --table orders - >/dev/null
expect_orders 10
echo "ok: it loads a file and a pipe in an empty root"

start_shop
mkfifo "$scratch/log"
"${namespaces[@]}" "${contained[@]}" --url "$url" --db shop --table orders --debug --limit-rate 50K fixtures/many.csv \
    >"$scratch/result" 2>"$scratch/log" &
started=$! loader=$!
exec 3<"$scratch/log"
grep -q 'PUT .*_stream_load' <&3 || fail "no upload began"
if ((${#namespaces[@]})); then
    loader=$(pgrep --parent "$started")
    grep -qE '^NSpid:.*\s1$' "/proc/$loader/status" || fail "the loader is not PID 1"
fi
kill -TERM "$loader"
wait "$started" && code=0 || code=$?
((code == 1)) && grep -q '"Status": "Failed"' "$scratch/result" || fail "exit $code after SIGTERM: $(cat "$scratch/result")"
expect_orders 0
echo "ok: SIGTERM${namespaces:+ to PID 1} ends the load with a result and exit 1"
