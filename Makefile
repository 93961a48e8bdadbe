BUILD ?= build
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
CFLAGS ?= -O2 -g
WARNINGS ?= -Wall -Wextra
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)

OPENCL_LIBS := $(shell $(PKG_CONFIG) --silence-errors --libs OpenCL)
CJSON_LIBS := $(shell $(PKG_CONFIG) --silence-errors --libs libcjson)
# Our own programs load OpenCL only if they come to need it.
OWN_LIBS = $(CJSON_LIBS) -lm
LIBS = $(OPENCL_LIBS) $(OWN_LIBS)
# The toolbox loads HDF5 by this name when it meets such a file. Without the package, or with HDF5=, it refuses them.
HDF5 ?= $(firstword $(foreach name,hdf5-serial hdf5,$(shell $(PKG_CONFIG) --exists $(name) && echo $(name))))
HDF5_FOLDERS = $(patsubst -L%,%,$(shell $(PKG_CONFIG) --libs-only-L $(HDF5); $(PKG_CONFIG) --variable=libdir $(HDF5)))
HDF5_SONAME := $(if $(HDF5),$(shell LC_ALL=C readelf --dynamic $(firstword $(wildcard $(HDF5_FOLDERS:=/libhdf5.so))) | \
	sed -n 's/.*soname: \[\(.*\)\]/\1/p'))
HDF5_FLAGS := $(if $(HDF5_SONAME),-DHDF5_SONAME='"$(HDF5_SONAME)"' $(shell $(PKG_CONFIG) --cflags $(HDF5)))
# The compiler is a program of its own, and is built only where LLVM is.
LLVM_CONFIG ?= llvm-config-19
LLVM_FOLDER := $(shell $(LLVM_CONFIG) --bindir 2>/dev/null)
LLVM_FLAGS := $(if $(LLVM_FOLDER),-isystem $(shell $(LLVM_CONFIG) --includedir) -DLLVM_FOLDER='"$(LLVM_FOLDER)"')
COMPILER := $(if $(LLVM_FOLDER),$(BUILD)/thneed-compiler)
# The 3.0 headers name every entry point for the shim. The runtime itself calls only OpenCL 1.2.
SOURCE_FLAGS := -std=gnu11 -Iinclude -Isrc -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DCL_TARGET_OPENCL_VERSION=300 \
	$(foreach version,1_0 1_1 1_2 2_0 2_1 2_2,-DCL_USE_DEPRECATED_OPENCL_$(version)_APIS) \
	$(shell $(PKG_CONFIG) --silence-errors --cflags OpenCL libcjson) $(HDF5_FLAGS) $(LLVM_FLAGS)
CODE_FLAGS := -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -pthread
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--gc-sections

SOURCES := $(sort $(shell find src -name '*.c'))
# Those that match one of the patterns, which count from src.
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(filter $(addprefix src/,$(1)),$(SOURCES)))
LIBRARY := $(filter-out %/write.o,$(call objects,$(addprefix base/,arena.c bytes.c error.c half.c mapped_file.c table.c) \
	graph/% replay/% $(addprefix serialize/,load.c memory_report.c json/% model/% openpilot/%)))
SHIM := $(call objects,capture/% base/% $(addprefix graph/,fitting.c geometry.c variation.c) serialize/journal/write.c)
# The programs take what they need of this.
ENGINE := $(BUILD)/objects/engine.a
REPLAY := $(call objects,cli/replay/%) $(ENGINE)
TOOLBOX := $(call objects,cli/toolbox/%) $(ENGINE)
DROP_INS := $(BUILD)/dropin/libOpenCL.so $(BUILD)/dropin/libOpenCL.so.1

all: $(addprefix $(BUILD)/,libcapture.so replay thneed libthneed.so libthneed.a model_runner) $(DROP_INS) $(COMPILER)

# The library spends its time in the driver and in hashing, so the rest of it is built for size.
# Nothing unwinds through it, and without the tables for that, -g still gives debuggers their own.
OBJECT_CFLAGS = $(CFLAGS)
$(filter-out %/bytes.o,$(LIBRARY)): OBJECT_CFLAGS = $(patsubst -O2,-Os,$(CFLAGS)) -fno-plt \
	-fno-asynchronous-unwind-tables -fno-unwind-tables
# Every element of every tensor passes through these loops, which GCC vectorizes only at -O3.
$(call objects,tools/calibrate/extremes.c): OBJECT_CFLAGS = $(patsubst -O2,-O3,$(CFLAGS))

$(BUILD)/objects/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CODE_FLAGS) $(CPPFLAGS) $(OBJECT_CFLAGS) $(WARNINGS) -MMD -MP -c $< -o $@

$(BUILD)/objects/src/kernel/emit_cl/tracer.o: kernels/tracer.cl
$(BUILD)/objects/src/compile/front/library.o: $(wildcard kernels/builtins/*.cl)
$(BUILD)/objects/src/tools/doctor/apps.o: kernels/doctor.cl
$(BUILD)/objects/src/tools/convert/copies.o: kernels/transfers.cl
$(BUILD)/objects/src/tools/convert/images.o: kernels/row_images.cl
$(BUILD)/objects/src/tools/report/page.o: $(wildcard src/tools/report/page/*)

# So that these are built again when HDF5 has come or gone.
$(foreach source,$(SOURCES),$(if $(findstring /hdf5_,$(source)),$(source:%.c=$(BUILD)/objects/%.o))): $(BUILD)/objects/with-$(HDF5_SONAME)
$(BUILD)/objects/with-$(HDF5_SONAME):
	@mkdir -p $(@D) && $(RM) $(@D)/with-* && touch $@

$(BUILD)/libcapture.so: $(SHIM) src/capture/versions.map
	$(LINK) -shared -Wl,-z,nodelete,--version-script=src/capture/versions.map $(SHIM) -o $@

$(DROP_INS): | $(BUILD)/libcapture.so
	@mkdir -p $(@D)
	ln -sf ../libcapture.so $@

# Code and constants share a segment, as they do by default on aarch64, which saves the padding between them.
# It stays loaded, since a driver may call it back after the last session has gone, and so needs no start-up files.
$(BUILD)/libthneed.so.0: $(LIBRARY)
	$(LINK) -shared -Wl,-soname,$(@F),-z,noseparate-code,-z,nodelete -nostartfiles $^ $(OWN_LIBS) -o $@

$(BUILD)/libthneed.so: | $(BUILD)/libthneed.so.0
	ln -sf libthneed.so.0 $@

# Hidden names are still global in an archive, where they could clash with an app's. In one object they can be local.
$(BUILD)/objects/libthneed.o: $(LIBRARY)
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --localize-hidden $@

$(BUILD)/libthneed.a: $(BUILD)/objects/libthneed.o
	$(RM) $@
	$(AR) rcs $@ $^

$(ENGINE): $(filter-out $(REPLAY) $(TOOLBOX) $(call objects,capture/% compile/%),$(call objects,%))
	$(RM) $@
	$(AR) rcsT $@ $^

$(BUILD)/replay: $(REPLAY)
	$(LINK) $^ $(OWN_LIBS) -o $@

$(BUILD)/thneed: $(TOOLBOX)
	$(LINK) $^ $(OWN_LIBS) -o $@

$(BUILD)/thneed-compiler: $(call objects,compile/%) $(ENGINE)
	$(LINK) $^ $(OWN_LIBS) $(shell $(LLVM_CONFIG) --ldflags --libs 2>/dev/null) -o $@

include samples/samples.mk tests/tests.mk $(wildcard tests/*/*.mk) bench/bench.mk python/python.mk packaging/packaging.mk
-include $(SOURCES:%.c=$(BUILD)/objects/%.d) $(wildcard $(BUILD)/objects/tests/*/*.d)

test-programs: all $(TEST_PROGRAMS)

# These install first and then start make again, so that it sees the libraries that have just arrived.
REMAKE = $(MAKE) --no-print-directory --silent -j$(JOBS)
PYTEST = THNEED_BUILD=$(BUILD) $(PYTHON) -m pytest --quiet --numprocesses=$(JOBS) $(PYTEST_FLAGS)

deps: ## install the Debian packages that make needs
	@scripts/deps.sh build

demo: deps ## capture the sample app, replay it, and compare the two
	@scripts/deps.sh demo
	@$(REMAKE) all
	@samples/demo.sh $(BUILD)

CHECKS := test lint cross-aarch64 test-shipping test-browser test-strict test-threads fuzz-short test-drivers \
	test-musl test-profiles test-frameworks test-sanitizers

test: deps ## run the tests that need no framework
	@scripts/deps.sh test
	@$(REMAKE) test-programs
	$(PYTEST) $(addprefix --ignore=tests/,aarch64 browser drivers frameworks musl profiles shipping)

# One after another, since each uses every core.
test-full: export THNEED_TEST_THOROUGH := 1
test-full: ## run every check in full; the other targets take a sample of the slow tests
	for check in $(CHECKS); do $(MAKE) --no-print-directory $$check || exit; done

# Outside the checkout, so that the download outlives make clean.
DRIVERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/thneed/drivers
test-frameworks: PYTHON = .venv/bin/python
test-frameworks: deps ## test against OpenCV, tinygrad, pyopencl and ffmpeg; downloads trained models and Intel's runtime
	@scripts/deps.sh frameworks
	@scripts/drivers.sh "$(abspath $(DRIVERS))" intel
	@$(REMAKE) test-programs
	THNEED_TEST_DRIVERS="$(abspath $(DRIVERS))" $(PYTEST) tests/frameworks

test-browser: deps ## test the page that thneed report writes, in headless Chromium
	@scripts/deps.sh browser
	@$(REMAKE) test-programs
	$(PYTEST) tests/browser

test-drivers: deps ## test on PoCL 7, Intel's runtime, rusticl and Khronos's loader, which it downloads
	@scripts/deps.sh drivers
	@scripts/drivers.sh "$(abspath $(DRIVERS))" pocl7 intel rusticl khronos
	@$(REMAKE) test-programs
	THNEED_TEST_DRIVERS="$(abspath $(DRIVERS))" $(PYTEST) tests/drivers

# In one process, because these tests share one installation.
test-shipping: deps ## test make install, make deb, the libraries' symbols and the manual pages
	@scripts/deps.sh shipping
	@$(REMAKE) test-programs
	$(PYTEST) --numprocesses=0 tests/shipping

# PoCL and LLVM leak by design, and nothing can tell their leaks from the test apps'.
# Oclgrind deletes its images as their base class; the engine has no C++ for that check to look at.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
test-sanitizers: ## run the tests under ASan and UBSan
	THNEED_TEST_PRELOAD=$$($(CC) -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0:new_delete_type_mismatch=0 \
		$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitizers CFLAGS='-O1 -g $(SANITIZERS)'

bench: deps ## run each sample app, its replays, ONNX Runtime and OpenVINO side by side
	@scripts/deps.sh frameworks peers
	@$(REMAKE) all $(BENCH_PROGRAMS)
	THNEED_BUILD=$(BUILD) .venv/bin/python bench/run.py $(BENCH_FLAGS)

# The static analyzer follows each function's paths until it has seen so many states. Its own limit is 225,000.
ANALYZER_STATES ?= 225000
TIDY = clang-tidy --quiet $(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STATES))
C_FILES = $(shell find include src samples tests bench -name '*.[ch]')
lint: deps ## check formatting, lint and types
	@scripts/deps.sh lint
	@clang-format --dry-run --Werror $(C_FILES) $(shell find samples src tests -name '*.[ch]pp' -o -name '*.js')
	@$(REMAKE) $(addprefix tidy/,$(filter %.c,$(C_FILES)))
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	shellcheck --shell=bash packaging/completions/thneed.bash
	shellcheck .ci/run man/*.sh packaging/*.sh packaging/kit/*.sh scripts/*.sh samples/*.sh

tidy/src/%.c:
	$(TIDY) src/$*.c -- $(SOURCE_FLAGS)

tidy/%.c:
	$(TIDY) $*.c -- -Iinclude -Itests/apps

clean: ## remove the build folder
	$(RM) -r $(BUILD)

help: ## list these targets
	@echo 'make                  build everything into $(BUILD)/; installs nothing'
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: all test-programs deps demo test test-full test-frameworks test-browser test-drivers test-shipping test-sanitizers bench lint clean help
.DELETE_ON_ERROR:
