#!/usr/bin/env bash
# Unpacks what `make dist` made and uses each part of it.
# usage: tarball.sh PACKAGE

. tests/release/common.sh

package=$1
root=$scratch/$package

(cd dist && sha256sum --quiet --check "$package.tar.gz.sha256")
tar --extract --file "dist/$package.tar.gz" --directory "$scratch"
(cd "$root" && sha256sum --quiet --check SHA256SUMS)
echo "ok: the checksums match"

expect_working_loader "$root/bin/streamloader"
expect_working_loader "$root/bin/doris-streamloader"
grep -q '^Load Result: ' "$scratch/result" || fail "under the Go tool's name the result has no prefix"
echo "ok: the binary loads a file under both names"

man --warnings --local-file "$root/share/man/man1/streamloader.1" >"$scratch/page" 2>"$scratch/warnings"
grep -q 'Stream Load' "$scratch/page" && ! grep . "$scratch/warnings" || fail "the manual page does not render cleanly"
bash -c '. "$0" && complete -p streamloader' "$root/share/bash-completion/completions/streamloader" >/dev/null
zsh -n "$root/share/zsh/site-functions/_streamloader"
fish --no-config -c 'source $argv[1]; complete -C "streamloader --resu"' \
    "$root/share/fish/vendor_completions.d/streamloader.fish" | grep -c -- --resume >/dev/null
echo "ok: man, bash, zsh and fish read their files"

for notice in LICENSE 'third-party/ring-*/LICENSE' 'third-party/zstd-sys-*/zstd/LICENSE' 'third-party/rust-std/*'; do
    compgen -G "$root/share/doc/streamloader/$notice" >/dev/null || fail "$notice is missing"
done
for path in $(awk '$1 == "COPY" { print $2 }' docs/Containerfile); do
    [ -e "$root/$path" ] || fail "the container file copies $path, which is missing"
done
echo "ok: the licences, and what the container file copies, are there"

make --silent install BINARY="$root/bin/streamloader" DESTDIR="$scratch/a stage" PREFIX=/opt/tools
expect_working_loader "$scratch/a stage/opt/tools/bin/doris-streamloader"
echo "ok: make install honours DESTDIR and PREFIX"
