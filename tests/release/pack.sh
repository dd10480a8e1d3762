#!/usr/bin/env bash
# Checks the binary that `make dist` has put in dist/PACKAGE, adds the licences, and makes the tarball.
# usage: pack.sh TARGET PACKAGE

. tests/release/common.sh

platform=$1 package=$2
binary=dist/$package/bin/streamloader
notices=dist/$package/share/doc/streamloader/third-party
bytes_max=8000000

check_binary() {
    local bytes headers
    headers=$(readelf --program-headers --dynamic "$binary")
    ! grep -E 'INTERP|NEEDED' <<<"$headers" || fail "$binary is not static"
    bytes=$(wc -c <"$binary")
    [[ $platform != *musl* ]] || ((bytes < bytes_max)) || fail "$binary has $bytes bytes; the limit is $bytes_max"
    echo "$binary is static and has $bytes bytes"
}

# Some crates keep further licences in subdirectories, beside code that they bundle.
copy_crate_notices() {
    local name=$1 version=$2 manifest files file
    manifest=$(grep -F -m 1 -e "/$name-$version/Cargo.toml" "$scratch/manifests" ||
        grep -F -m 1 -e "/$name/Cargo.toml" "$scratch/manifests")
    files=$(cd "${manifest%/*}" && find . -type f | grep -iE '/((un)?licen[cs]e|copying|copyright|notice)[^/]*$') ||
        fail "$name $version has no licence file"
    for file in $files; do
        install -D -m 644 "${manifest%/*}/$file" "$notices/$name-$version/$file"
    done
}

copy_notices() {
    local name version licence libc=libc6
    [[ $platform != *musl* ]] || libc=musl
    cargo metadata --locked --format-version 1 --filter-platform "$platform" |
        grep -o '"manifest_path":"[^"]*' | cut -d '"' -f 4 >"$scratch/manifests"
    cargo tree --locked --package streamloader --target "$platform" --edges normal,no-proc-macro --no-dedupe \
        --prefix none --format '{p} {l}' | grep -v '^streamloader ' | sort -u >"$scratch/crates"
    while read -r name version licence; do
        copy_crate_notices "$name" "${version#v}"
    done <"$scratch/crates"
    cp "$scratch/crates" "$notices/CRATES"
    install -D -m 644 "$(rustc --print sysroot)/share/doc/rust/COPYRIGHT-library.html" -t "$notices/rust-std"
    install -D -m 644 "${LIBC_COPYRIGHT:-/usr/share/doc/$libc/copyright}" "$notices/$libc/COPYRIGHT"
}

check_binary
copy_notices
cd dist
(cd "$package" && find . -type f | sort | xargs sha256sum) >"$scratch/sums"
cp "$scratch/sums" "$package/SHA256SUMS"
tar --create --sort=name --owner=0 --group=0 --numeric-owner --mode=go=rX "$package" | gzip -9n >"$package.tar.gz"
sha256sum "$package.tar.gz" | tee "$package.tar.gz.sha256"
