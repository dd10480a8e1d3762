# `make help` lists the targets.

PREFIX ?= /usr/local
TARGET ?= $(shell uname -m)-unknown-linux-musl
CASES ?= 200000

CARGO_TARGET_DIR ?= target
STATIC = $(CARGO_TARGET_DIR)/$(TARGET)/release/streamloader

.PHONY: help demo test lint static bench soak fuzz debug

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "  %-19s%s\n", $$1, $$2 }'

demo: debug ## Load a small file into a stand-in server and read it back
	@bash tests/release/demo.sh

test: ## Run every test that needs only Rust and a C compiler
	cargo test --locked --no-fail-fast

lint: ## Check formatting and lints
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo check --locked

# The flag is musl's default, and makes a glibc TARGET static too.
static: ## Build the static binary for TARGET
	RUSTFLAGS="$$RUSTFLAGS -C target-feature=+crt-static" cargo build --locked --release --target $(TARGET) --bin streamloader
	@echo $(STATIC)

bench: static ## Time it beside curl and PEER, the Go tool; takes SCENARIOS, RUNS and BENCH_DATA
	LOADER="$(abspath $(STATIC))" cargo bench --bench bench -- $(SCENARIOS)

soak: ## Run 10,000 seeds of the fault simulation
	SEEDS=0..10000 cargo test --test recovery simulation -- --nocapture

fuzz: ## Run each property test on CASES inputs
	PROPTEST_CASES=$(CASES) cargo test --lib

debug:
	cargo build --locked --bin streamloader --example standin
