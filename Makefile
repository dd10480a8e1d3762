# `make help` lists the targets.

PREFIX ?= /usr/local
TARGET ?= $(shell uname -m)-unknown-linux-musl
CASES ?= 200000

CARGO_TARGET_DIR ?= target
STATIC = $(CARGO_TARGET_DIR)/$(TARGET)/release/streamloader
NATIVE = $(CARGO_TARGET_DIR)/release/streamloader
DEBUG = $(CARGO_TARGET_DIR)/debug/streamloader
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
PACKAGE = streamloader-$(VERSION)-$(TARGET)
BIN = $(DESTDIR)$(PREFIX)/bin
SHARE = $(DESTDIR)$(PREFIX)/share

# crt-static is musl's default, and makes a glibc TARGET static too.
STATIC_FLAGS = -C target-feature=+crt-static
# Packed relocations save 190 kB. Only musl is sure to read them.
STATIC_FLAGS += $(if $(findstring musl,$(TARGET)),-C link-arg=-zpack-relative-relocs)
# The hot loops ask for their inlining. Less of it elsewhere saves 400 kB, and costs GBK input under a tenth of its speed.
STATIC_FLAGS += -C llvm-args=-inline-threshold=150

.PHONY: help demo test lint static dist install bench soak fuzz debug native
.PHONY: test-exports test-published test-stacks test-cluster test-cluster-check test-dist test-source test-portable

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "  %-20s%s\n", $$1, $$2 }'

demo: debug ## Load a small file into a stand-in server and read it back
	@bash tests/release/demo.sh

test: ## Run every test that needs only Rust and a C compiler
	cargo test --locked --no-fail-fast

lint: ## Check formatting and lints
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo check --locked

static: ## Build the static binary for TARGET
	RUSTFLAGS="$$RUSTFLAGS $(STATIC_FLAGS)" cargo build --locked --release --target $(TARGET) --bin streamloader
	@echo $(STATIC)

dist: static ## Pack the static binary, its manual and the licences into dist/
	rm -rf dist/$(PACKAGE)
	$(MAKE) install BINARY="$(STATIC)" DESTDIR=dist/$(PACKAGE) PREFIX=
	bash tests/release/pack.sh $(TARGET) $(PACKAGE)

install: $(if $(BINARY),,native) ## Install under DESTDIR and PREFIX: BINARY, or else a native build
	install -d "$(BIN)" "$(SHARE)/doc/streamloader" "$(SHARE)/man/man1" "$(SHARE)/bash-completion/completions" \
		"$(SHARE)/zsh/site-functions" "$(SHARE)/fish/vendor_completions.d"
	install -m 755 "$(or $(BINARY),$(NATIVE))" "$(BIN)/streamloader"
	ln -sf streamloader "$(BIN)/doris-streamloader"
	install -m 644 LICENSE $(wildcard *.md) docs/* "$(SHARE)/doc/streamloader"
	umask 022; "$(BIN)/streamloader" --generate man > "$(SHARE)/man/man1/streamloader.1"
	umask 022; "$(BIN)/streamloader" --generate bash > "$(SHARE)/bash-completion/completions/streamloader"
	umask 022; "$(BIN)/streamloader" --generate zsh > "$(SHARE)/zsh/site-functions/_streamloader"
	umask 022; "$(BIN)/streamloader" --generate fish > "$(SHARE)/fish/vendor_completions.d/streamloader.fish"

bench: static ## Time it beside curl and PEER, the Go tool; takes SCENARIOS, RUNS and BENCH_DATA
	LOADER="$(abspath $(STATIC))" cargo bench --bench bench -- $(SCENARIOS)

soak: ## Run 10,000 seeds of the fault simulation
	SEEDS=0..10000 cargo test --test recovery simulation -- --nocapture

fuzz: ## Run each property test on CASES inputs
	PROPTEST_CASES=$(CASES) cargo test --lib

test-published: ## Load files whose values others published; needs PUBLIC_CASES and ieee-data
	cargo test --locked --test formats -- --ignored

test-exports: debug ## Load what databases and data frames export; needs PostgreSQL, MariaDB, R and PyPI
	bash tests/exports/run.sh $(if $(ONLY),-k $(ONLY))

test-stacks: ## Work with nginx, libevent, proxies, IPv6 and MariaDB; needs those, and openssl
	cargo test --locked --test stacks --test mariadb -- --include-ignored
	cargo test --locked --package standin -- --include-ignored

test-cluster: debug ## Load the awkward cases into the cluster at URL and read them back
	@LOADER="$(DEBUG)" bash tests/cluster/check.sh

test-cluster-check: debug ## Run test-cluster against the stand-in for each server
	bash tests/cluster/rehearse.sh

test-dist: dist debug ## Unpack the tarball and run its binary in an empty root; needs root, man, zsh and fish
	bash tests/release/tarball.sh $(PACKAGE)
	bash tests/release/empty_root.sh "$(STATIC)"

test-source: debug ## Install the last commit from git and from its crate, and build it offline
	bash tests/release/from_source.sh

test-portable: ## Type-check for Windows and macOS; needs those Rust targets
	bash tests/release/portable.sh

native:
	cargo build --locked --release --bin streamloader

debug:
	cargo build --locked --bin streamloader --example standin
