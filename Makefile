# make run                 select features from scikit-learn's digits, with the native command
# make test [FIELD=x]      all the tests, the C++ tests of one folder, or FIELD=python
# make bench [FIELD=x]     time the benchmarks, and rewrite their results and page; CASES=x filters
# make bundle              pack the CUDA build for an offline GPU host
# make docs                rewrite the generated pages and the type stubs
# make format              format the C++ and Python
# make lint                check the formatting, and the Python with ruff and mypy
# make tidy [FILES=...]    check the C++ with clang-tidy
# make sanitize [FIELD=x]  the C++ tests under AddressSanitizer and UndefinedBehaviorSanitizer
#
# CUDA=1 builds the CUDA back end even with no GPU here, and CUDA=0 never does.
# PYTHON=... is the interpreter that a new .venv is made from.

PYTHON ?= python3
JOBS ?= $(shell nproc)

# NVIDIA's installer leaves nvcc off the PATH.
export PATH := $(PATH):/usr/local/cuda/bin
nvcc := $(or $(CUDACXX),$(shell PATH="$(PATH)" command -v nvcc))

ifneq ($(filter bundle tidy,$(MAKECMDGOALS)),)
  override CUDA := 1
endif
ifndef CUDA
  ifeq ($(shell nvidia-smi --list-gpus 2>/dev/null | grep ^GPU),)
    notice := No NVIDIA GPU found, so the CUDA build is skipped. CUDA=1 builds it anyway.
  else ifeq ($(nvcc),)
    notice := There is a GPU but no nvcc, so the CUDA build is skipped. Install the CUDA toolkit.
  endif
  CUDA := $(if $(notice),0,1)
endif
ifeq ($(CUDA)$(nvcc),1)
  $(error The CUDA build needs nvcc. Install the CUDA toolkit, or set CUDACXX to its nvcc)
endif

build := build/$(if $(filter 1,$(CUDA)),cuda,cpu)
compile := cmake --build $(build) --parallel $(JOBS) --target
test_programs := $(if $(FIELD),test_$(FIELD),cupola_tests)
ctest := ctest --parallel $(JOBS) --progress --output-on-failure --no-tests=error \
  $(if $(FIELD),--label-regex '^$(FIELD)$$') --test-dir
sources := git ls-files --cached --others --exclude-standard
clang_format := $(sources) '*.[ch]pp' '*.cu' '*.cuh' | xargs clang-format-19
python := .venv/bin/python

.PHONY: product run test test-native test-python bench bundle docs format lint tidy sanitize \
  configure packages linters
.NOTPARALLEL:
.DELETE_ON_ERROR:

product: configure
	@$(compile) cupola_command _native
	@install --compare $(build)/cli/cupola .venv/bin/
	@rm -f python/cupola/_native*.so && ln -sr $(build)/python/_native*.so python/cupola/

run: product build/digits.csv
	.venv/bin/cupola select build/digits.csv --target target -k 10 --method jmi

ifeq ($(FIELD),)
test: product test-native test-python
else
test: $(if $(filter python,$(FIELD)),test-python,test-native)
endif

test-native: configure
	@$(compile) $(test_programs)
	@$(ctest) $(build)

test-python: product
	@$(python) -m pytest

bench: product
	@$(compile) $(if $(FIELD),bench_$(FIELD),cupola_benchmarks)
	@$(python) tools/bench.py $(build)/benchmarks $(or $(FIELD),all) '$(CASES)'
	@$(python) tools/performance_page.py

bundle: configure
	@tools/install-packages bundle
	@$(compile) all
	@tools/bundle/pack $(build) build/cupola-bundle.tar.xz

docs: product
	$(python) python/generate.py
	$(python) tools/performance_page.py

format: linters
	$(clang_format) -i
	.venv/bin/ruff format

lint: linters .venv/dev.stamp
	$(clang_format) --dry-run --Werror
	.venv/bin/ruff format --check
	.venv/bin/ruff check
	.venv/bin/mypy

tidy: linters configure
	@tools/tidy $(build) $(JOBS) $(or $(FILES),$$($(sources) '*.cpp'))

sanitize: build/sanitize/build.ninja
	@cmake --build $(<D) --parallel $(JOBS) --target $(test_programs)
	@$(ctest) $(<D)

configure: $(build)/build.ninja
	@$(if $(notice),echo "$(notice)")

packages:
	@tools/install-packages build python test

linters: .venv/lint.stamp
	@tools/install-packages lint

.venv/pyvenv.cfg: | packages
	$(PYTHON) -m venv .venv

# pip installs an extra's dependencies and no file of ours: the package is imported from python/.
.venv/dev.stamp .venv/lint.stamp: .venv/%.stamp: pyproject.toml .venv/pyvenv.cfg
	@echo "Installing the Python packages of cupola[$*] in .venv"
	@$(python) -m pip install --quiet '.[$*]' \
	  $(addprefix --config-settings=wheel.,cmake=false py-api=py3 exclude=/cupola)
	@echo "$(CURDIR)/python" >"$$(echo .venv/lib/python3*/site-packages)/cupola.pth"
	@touch $@

# After this, Ninja reconfigures when it needs to. A new .venv may hold another Python.
$(build)/build.ninja: .venv/pyvenv.cfg | packages .venv/dev.stamp
	@rm -f $(build)/python/_native*.so
	cmake --fresh -S . -B $(build) -G Ninja --log-level=WARNING -DCUPOLA_CUDA=$(CUDA) \
	  -DCUPOLA_TESTS=ON -DCUPOLA_BENCHMARKS=ON -DCUPOLA_PYTHON=ON \
	  -DPython_EXECUTABLE="$(CURDIR)/$(python)"

build/sanitize/build.ninja: | packages
	cmake -S . -B $(@D) -G Ninja --log-level=WARNING -DCUPOLA_CUDA=OFF -DCUPOLA_TESTS=ON \
	  -DCUPOLA_SANITIZE=ON

build/digits.csv: | .venv/dev.stamp
	$(python) -c "from sklearn.datasets import load_digits; \
	  load_digits(as_frame=True).frame.to_csv('$@', index=False)"
