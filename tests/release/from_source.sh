#!/usr/bin/env bash
# Builds the last commit in each of the ways that docs/installing.md gives.

. tests/release/common.sh

commit=$(git rev-parse HEAD)
source=$scratch/source
git clone --quiet . "$source"

# `make static` covers the optimiser, which would take minutes for each build here.
export CARGO_TARGET_DIR=$target/from-source
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16

check() {
    "$2" --version | grep -c "$commit" >/dev/null || fail "$1: --version does not name $commit: $("$2" --version)"
    expect_working_loader "$2"
    echo "ok: $1 gives a working loader that names its commit"
}

# Prints the Nth block of commands in the manual's section on building offline.
offline_commands() {
    awk -v wanted="$1" '/^## / { inside = /offline/ } inside && /^```/ { fences++; next } fences == 2 * wanted - 1' \
        docs/installing.md
}

cargo install --quiet --locked --root "$scratch/git" --git "file://$source" streamloader
check "cargo install --git" "$scratch/git/bin/streamloader"

rm -rf "$CARGO_TARGET_DIR/package"
(cd "$source" && cargo package --quiet --locked --no-verify --package streamloader)
mkdir "$scratch/crate"
tar --extract --strip-components=1 --directory "$scratch/crate" --file "$CARGO_TARGET_DIR"/package/streamloader-*.crate
cargo install --quiet --locked --root "$scratch/packaged" --path "$scratch/crate"
check "the packaged crate" "$scratch/packaged/bin/streamloader"

connected=$(offline_commands 1) disconnected=$(offline_commands 2)
(cd "$source" && bash -ec "$connected" 2>"$scratch/log") || fail "$(cat "$scratch/log")"
rm -f "$CARGO_TARGET_DIR/release/streamloader"
# An empty home has no crates that the vendored ones could lean on.
(cd "$source" && CARGO_HOME=$scratch/home CARGO_TERM_QUIET=true bash -ec "$disconnected")
check "the offline build" "$CARGO_TARGET_DIR/release/streamloader"
