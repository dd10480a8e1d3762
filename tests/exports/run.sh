#!/usr/bin/env bash
# Runs every tests/exports/test_*.py. Arguments go to unittest, as in `-k postgres`.
#
#   SEED    Chooses the random values. Default: 1.
#   ROWS    The rows of each table. Default: 400.
#   VENV    Where the Python packages are installed. Default: exports-venv in the build directory.

set -euo pipefail

target=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)
venv=${VENV:-$target/exports-venv}
export LOADER=$target/debug/streamloader STANDIN=$target/debug/examples/standin PYTHONDONTWRITEBYTECODE=1

if ! cmp -s tests/exports/requirements.txt "$venv/requirements.txt"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement tests/exports/requirements.txt
    cp tests/exports/requirements.txt "$venv"
fi

"$venv/bin/mypy" --cache-dir "$venv/mypy-cache" --disallow-untyped-defs --ignore-missing-imports \
    --follow-imports skip --no-error-summary tests/exports
"$venv/bin/python" -m unittest discover --start-directory tests/exports --verbose "$@"
