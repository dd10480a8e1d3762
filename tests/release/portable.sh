#!/usr/bin/env bash
# Type-checks the library and the binary for Windows and macOS. Nothing is linked or run.

. tests/release/common.sh

# A check reads no object files, so the C in ring and zstd needs no cross compiler.
export TARGET_CC=true TARGET_AR=true

for platform in x86_64-pc-windows-gnu aarch64-apple-darwin; do
    if rustup target list --installed | grep -cx "$platform" >/dev/null; then
        cargo clippy --quiet --locked --package streamloader --target "$platform" -- -D warnings
        echo "ok: it type-checks for $platform"
    else
        echo "NOT CHECKED: $platform; add it with rustup target add $platform"
    fi
done
