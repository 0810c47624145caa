# Each target installs what it is missing. See docs/development.md.
BUILD ?= release
JOBS ?= $(shell nproc)
CLANG ?= clang++-19
FUZZ_SECONDS ?= 2

OUT := build/$(BUILD)
BIN := $(CURDIR)/.venv/bin
PYTHON := $(BIN)/python
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lakedex
CPP_FILES = $(shell find include src cli python tests examples bench -name '*.h' -o -name '*.cc')

export AWS_EC2_METADATA_DISABLED := true
export SPARK_LOCAL_IP := 127.0.0.1

.PHONY: build demo test test-services test-spark test-servers test-browser test-install test-oldest
.PHONY: build-sanitized sanitize fuzz lint format bench clean

# Leaves the Python package and the command in .venv, as links to the sources and to $(OUT).
build:
	@scripts/setup.sh build
	@grep -qs 'LAKEDEX_PYTHON:BOOL=ON' $(OUT)/CMakeCache.txt && test -f $(OUT)/build.ninja || \
	  cmake -S . -B $(OUT) -G Ninja -DCMAKE_BUILD_TYPE=$(if $(filter debug,$(BUILD)),Debug,Release) \
	    -DLAKEDEX_TESTS=ON -DLAKEDEX_PYTHON=ON -DPython_EXECUTABLE='$(PYTHON)'
	@'$(PYTHON)' cmake/unity_groups.py prune $(OUT)/*.groups
	ninja -C $(OUT) -j$(JOBS) lakedex_cli _native
	@scripts/link-into-venv.sh $(OUT)

demo: build
	@PATH='$(BIN)':"$$PATH" examples/demo.sh

test: build
	@scripts/setup.sh test
	ninja -C $(OUT) -j$(JOBS)
	ctest --test-dir $(OUT) --output-on-failure -j$(JOBS)
	'$(PYTHON)' -m pytest -q -n $(JOBS) --dist worksteal tests/python

# Against the real things, on loopback. The two halves can run at once.
test-services: test-spark test-servers

test-spark: build
	@scripts/setup.sh test services
	'$(PYTHON)' -m pytest -q --durations=10 tests/spark --ignore tests/spark/test_version_5.py
	LAKEDEX_HUDI=0.15.0 '$(PYTHON)' -m pytest -q tests/spark/test_releases.py tests/spark/test_payloads.py \
	  tests/spark/test_write_indexes.py::test_each_runs_what_the_other_left
	LAKEDEX_HUDI=1.0.2 '$(PYTHON)' -m pytest -q tests/spark/test_releases.py
	LAKEDEX_HUDI=0.12.2 PYTHONPATH='$(CACHE)/pyspark-3.3.4' JAVA_HOME='$(CACHE)/openjdk' \
	  '$(PYTHON)' -m pytest -q tests/spark/test_version_5.py
	'$(PYTHON)' -m pytest -q --durations=5 tests/spark_formats

test-servers: build
	@scripts/setup.sh test services
	'$(PYTHON)' -m pytest -q tests/catalogs
	'$(PYTHON)' -m pytest -q tests/cluster
	'$(PYTHON)' -m pytest -q tests/hbase
	'$(PYTHON)' -m pytest -q tests/hive
	'$(PYTHON)' -m pytest -q tests/object_stores
	'$(PYTHON)' -m pytest -q tests/debezium

test-browser: build
	@scripts/setup.sh test browser
	'$(PYTHON)' -m pytest -q tests/browser

# The Python tests again, beside the oldest pyarrow that the package accepts.
test-oldest: build
	@scripts/setup.sh test oldest
	LAKEDEX_SEEDS=1 PYTHONPATH='$(CACHE)/oldest-pyarrow' '$(PYTHON)' -m pytest -q -n $(JOBS) --dist worksteal tests/python

test-install: build
	@scripts/setup.sh test install
	LAKEDEX_BUILD=$(OUT) '$(PYTHON)' -m pytest -q tests/install

build/address/build.ninja build/thread/build.ninja: build/%/build.ninja:
	@scripts/setup.sh build sanitize
	cmake -S . -B build/$* -G Ninja -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_COMPILER=$(CLANG) -DLAKEDEX_SANITIZE=$* \
	  -DLAKEDEX_TESTS=ON -DPython_EXECUTABLE='$(PYTHON)'

build-sanitized: build/address/build.ninja build/thread/build.ninja
	@'$(PYTHON)' cmake/unity_groups.py prune build/address/*.groups build/thread/*.groups
	ninja -C build/address -j$(JOBS) lakedex_tests lakedex_fuzz
	ninja -C build/thread -j$(JOBS) lakedex_tests

# Arrow's own allocator would hide its buffers from the sanitizers.
sanitize fuzz: export ARROW_DEFAULT_MEMORY_POOL := system

# TSan cannot see the reference counts that Arrow's libraries drop, and would take freeing what threads shared for a race.
sanitize: export TSAN_OPTIONS := ignore_interceptors_accesses=1
sanitize: export LAKEDEX_STRIDE ?= 11
sanitize: build-sanitized
	printf '%s\n' address thread | xargs -P $(JOBS) -I {} env build/{}/tests/cpp/lakedex_tests --gtest_brief=1

fuzz: build/address/build.ninja
	@'$(PYTHON)' cmake/unity_groups.py prune build/address/*.groups
	ninja -C build/address -j$(JOBS) lakedex_fuzz
	JOBS=$(JOBS) scripts/fuzz.sh build/address/tests/cpp/lakedex_fuzz $(FUZZ_SECONDS) $(TARGETS)

lint: build
	@scripts/setup.sh lint
	@'$(BIN)/clang-format' --dry-run --Werror $(CPP_FILES)
	'$(BIN)/ruff' format --check --quiet .
	'$(BIN)/ruff' check --quiet .
	'$(BIN)/mypy'
	'$(PYTHON)' scripts/compile_alone.py --build $(OUT)
	'$(PYTHON)' scripts/tidy.py --build $(OUT)

format:
	@scripts/setup.sh lint
	@'$(BIN)/clang-format' -i $(CPP_FILES)
	'$(BIN)/ruff' format --quiet .

bench: build
	@scripts/setup.sh test services bench
	ninja -C $(OUT) lakedex_codecs
	PYTHONPATH=tests LAKEDEX_BUILD=$(OUT) '$(PYTHON)' -m bench $(ARGS)

clean:
	rm -rf build
