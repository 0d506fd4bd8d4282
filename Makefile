# docs/testing.md describes these targets. Each installs the tools that it needs under .tools/.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
# Cargo and Gradle are parallel within themselves, and two Gradle builds must not overlap.
.NOTPARALLEL:

GRADLE := scripts/gradle --console=plain --quiet --no-watch-fs
VENV := .tools/venv/bin
PYTEST := $(VENV)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile
PYTEST_ARGS ?=
BENCH_ARGS ?=
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?=
SANITIZED_TESTS := $(addprefix tests/,agent attach control faults gpu rocm torch)
REPOSITORY = build/repository

sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard -- $(1)))
C_SOURCES = $(call sources,'*.c' '*.cpp' '*.h' '*.cu')
SHELL_SOURCES = $(shell grep -lE '^\#(!.*bash| shellcheck shell)' $(call sources,scripts .ci tests))

.PHONY: help demo dist install publish test check test-large-jars gpu-kit bench sanitize miri fuzz format clean
.PHONY: native examples test-build lint unit-tests plugin-tests python-tools

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

demo: dist ## Profile an example and print its report
	@scripts/demo

dist: native ## Write the agent, the annotations, the Spark plugin and the command to build/dist
	$(GRADLE) :dist

install: native ## Put the Gradle and Spark plugins, the agent and the annotations in the local Maven repository
	$(GRADLE) publishToMavenLocal
	@echo "The local Maven repository has dev.gpuprof now. docs/gradle.md and docs/maven.md show how to use it."

publish: native ## Write the same to a Maven repository in the folder REPOSITORY (build/repository)
	$(GRADLE) publishAllPublicationsToFolderRepository -Prepository="$(REPOSITORY)"

test: lint unit-tests test-build plugin-tests ## Run the linters, the type checks and every test that needs no GPU
	$(PYTEST) $(PYTEST_ARGS)

check: lint unit-tests test-build ## The same without the slow tests
	$(PYTEST) -m 'not slow' $(PYTEST_ARGS)

test-large-jars: test-build python-tools ## Rewrite all of Spark and other libraries
	$(GRADLE) :tests:agent:spark
	$(VENV)/pytest tests/agent -m large_jars -rP $(PYTEST_ARGS)

gpu-kit: test-build ## Write build/gpu-kit, for a GPU machine without Java, Rust or a network
	scripts/pack-gpu-kit

bench: dist python-tools ## Run the benchmarks that need no GPU
	PYTHONPATH=tests $(VENV)/python -m bench.host $(BENCH_ARGS)

sanitize: test-build python-tools ## Run child-JVM tests on a recorder that is built with AddressSanitizer
	scripts/sanitize --numprocesses=auto --maxprocesses=4 --dist=loadfile $(or $(PYTEST_ARGS),$(SANITIZED_TESTS))

miri: ## Run the ring's model under Miri
	scripts/miri

fuzz: ## Fuzz the recording reader, merging, the option parser and the control protocol
	scripts/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

format: python-tools ## Format every source file
	cargo fmt --all
	$(GRADLE) format
	$(VENV)/ruff check --quiet --fix-only
	$(VENV)/ruff format --quiet
	$(VENV)/clang-format -i $(C_SOURCES)
	scripts/page-tools format

clean: ## Remove what was built, but not the tools
	rm -rf build target {.,examples}/.{gradle,kotlin} {.,examples,tests}/*/build .{mypy,pytest,ruff}_cache

native:
	scripts/build-native

examples:
	$(GRADLE) -p examples installDist

test-build: dist examples
	$(GRADLE) :tests:programs:jar :tests:agent:libraries :tests:torch:programs :tests:install:libraries :tests:spark:homes
	$(MAKE) --no-print-directory --silent --jobs=2 --file tests/native.mk

lint: python-tools
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --features gpuprof-fuzz/fuzzers --locked -- -D warnings
	$(VENV)/shellcheck --external-sources $(SHELL_SOURCES)
	$(VENV)/ruff check --quiet
	$(VENV)/ruff format --quiet --check
	$(VENV)/clang-format --dry-run -Werror $(C_SOURCES)
	$(VENV)/mypy
	scripts/page-tools lint

# The same cases every time. Give another seed to look for new ones.
PROPTEST_RNG_SEED ?= 1

unit-tests: native
	PROPTEST_RNG_SEED=$(PROPTEST_RNG_SEED) cargo test --workspace --locked --quiet
	$(GRADLE) check formatCheck

plugin-tests: test-build
	$(GRADLE) :gradle-plugin:functionalTest

python-tools:
	@scripts/python-env >/dev/null
