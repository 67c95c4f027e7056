# Each target installs what it lacks.

BUILD ?= build
VENV ?= .venv
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
ARCH := $(shell uname -m)

PYTHON := $(VENV)/bin/python
export HUGRUN_BIN := $(abspath $(BUILD))/bin
export PYTHONPATH := $(abspath $(BUILD))/python

# The tests compile device code. Where there is no CUDA Toolkit, they get the parts that they need from conda-forge.
ifeq ($(CUDA_HOME)$(wildcard /usr/local/cuda/include/cuda.h),)
export CUDA_HOME := $(abspath $(VENV))/cuda/toolkit
TOOLKIT := $(VENV)/cuda/installed
endif

.PHONY: build build-all run install test bench bench-docs wheel check-wheel check-install sanitize gpu-bundle
.PHONY: docs generate lint format clean

build: $(BUILD)/build.ninja
	cmake --build $(BUILD) -j $(JOBS) --target hugrun

build-all: $(BUILD)/with-python
	cmake --build $(BUILD) -j $(JOBS)

run: build
	$(BUILD)/bin/hugrun run examples/repetition.hugr --shots 1000 --seed 1

install: build
	cmake --build $(BUILD) -j $(JOBS) --target hugrun_gpu
	cmake --install $(BUILD) --prefix $(PREFIX)

test: build-all
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	$(PYTHON) -m pytest -q

# `make bench ONLY=ising` runs one benchmark, and `REHEARSE=1` runs them on tiny inputs.
bench: build-all
	$(PYTHON) -m pip install --quiet -r benchmarks/requirements.txt
	$(PYTHON) benchmarks/run.py $(ONLY)

# Rewrites the tables and the chart of docs/performance.md from the rows that `make bench` saved.
bench-docs: $(VENV)/installed
	$(PYTHON) benchmarks/update_docs.py docs

# A manylinux_2_28 wheel in dist/. `make wheel ARCH=aarch64` builds one for Arm.
wheel:
	scripts/install-packages.sh build wheel
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) scripts/wheel.sh $(ARCH) $(BUILD)-wheel/$(ARCH)

# The wheel must give the same shots as the ordinary build, under glibc 2.28 and, for another processor, under QEMU.
check-wheel: wheel build
	scripts/install-packages.sh emulator
	scripts/check-wheel.sh $(ARCH) $(BUILD)-wheel/$(ARCH) $(BUILD)/bin/hugrun

# `cmake --install`, and pip from the last commit's git URL, must each run the example outside the checkout.
check-install: build
	scripts/install-packages.sh wheel
	scripts/check-install.sh $(BUILD)

# The tests under AddressSanitizer with UndefinedBehaviorSanitizer, and then under ThreadSanitizer.
sanitize: $(VENV)/installed $(TOOLKIT)
	scripts/install-packages.sh build
	scripts/sanitize.sh address $(VENV) $(JOBS)
	scripts/sanitize.sh thread $(VENV) $(JOBS)

gpu-bundle: build-all
	scripts/gpu-bundle.sh $(BUILD) $(PYTHON)

# The manual's site, in $(BUILD)/site. A broken link or anchor fails it.
docs: $(VENV)/docs-installed
	$(PYTHON) -m mkdocs build --site-dir $(abspath $(BUILD))/site

# Rewrites the files that are generated: the reference in docs/reference/, and the types of Python's keywords.
generate: build-all
	@for script in scripts/generate_*.py; do $(PYTHON) $$script || exit; done

lint: build-all
	scripts/install-packages.sh lint
	scripts/lint.sh $(BUILD) $(VENV) $(JOBS)

format: $(VENV)/installed
	scripts/install-packages.sh lint
	git ls-files -co --exclude-standard '*.cpp' '*.hpp' '*.h' '*.cu' '*.cuh' | xargs clang-format-14 -i
	$(PYTHON) -m ruff format

clean:
	rm -rf $(BUILD) $(BUILD)-wheel

$(BUILD)/build.ninja: scripts/install-packages.sh
	scripts/install-packages.sh build
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)
	@touch $@

$(BUILD)/with-python: $(VENV)/installed $(TOOLKIT) $(BUILD)/build.ninja
	cmake $(BUILD) -DHUGRUN_PYTHON=ON -DPython_EXECUTABLE=$(abspath $(PYTHON))
	@touch $@

# The oldest Guppy that the package supports goes beside the current one, whose dependencies it shares.
$(VENV)/installed: tests/requirements.txt tests/cudaq-qec.txt docs/requirements.txt
	scripts/install-packages.sh test
	scripts/make-venv.sh $(VENV)
	$(PYTHON) -m pip install --quiet -r $<
	$(PYTHON) -m pip install --quiet --no-deps --upgrade --target $(VENV)/oldest-guppy \
	    guppylang==1.0.1 guppylang-internals==1.0.1
	$(PYTHON) -m pip install --quiet --no-deps --upgrade --target $(VENV)/cudaq-qec -r tests/cudaq-qec.txt
	@touch $@

$(VENV)/docs-installed: docs/requirements.txt
	scripts/make-venv.sh $(VENV)
	$(PYTHON) -m pip install --quiet -r $<
	@touch $@

$(VENV)/cuda/installed: | $(VENV)/installed
	scripts/from-conda-forge.sh $(@D) 'cuda-version 13.0.*' cuda-nvrtc libnvjitlink cuda-cudart-dev cuda-driver-dev \
	    cuda-nvvm-impl cuda-nvvm-tools
	ln -sfnr $(@D)/targets/*-linux $(@D)/toolkit
	ln -sfnr $(@D)/nvvm $(@D)/toolkit/nvvm
	@touch $@
