BUILD ?= build
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
WARNINGS ?= -Wall -Wextra
PYTHON ?= /usr/bin/python3

OPENCL_LIBS := $(shell $(PKG_CONFIG) --silence-errors --libs OpenCL)
CJSON_LIBS := $(shell $(PKG_CONFIG) --silence-errors --libs libcjson)
LIBS = $(OPENCL_LIBS) $(CJSON_LIBS) -lm
# The 3.0 headers name every entry point for the shim. The runtime itself calls only OpenCL 1.2.
SOURCE_FLAGS := -std=gnu11 -Iinclude -Isrc -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DCL_TARGET_OPENCL_VERSION=300 \
	$(foreach version,1_0 1_1 1_2 2_0 2_1 2_2,-DCL_USE_DEPRECATED_OPENCL_$(version)_APIS) \
	$(shell $(PKG_CONFIG) --silence-errors --cflags OpenCL libcjson)
CODE_FLAGS := -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections -pthread
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--gc-sections

objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(wildcard $(addprefix src/,$(1))))
LIBRARY := $(call objects,$(addprefix base/,arena.c bytes.c error.c mapped_file.c table.c) graph/*.c replay/*.c \
	$(addprefix serialize/,format.c json_reader.c model_read.c))
SHIM := $(call objects,capture/*.c base/*.c graph/geometry.c serialize/journal_write.c)
REPLAY := $(call objects,base/number.c base/pending_file.c $(addprefix cli/,replay_main.c output_summary.c progress.c))
TOOLBOX := $(filter-out %/replay_main.o,$(call objects,base/*.c graph/*.c serialize/*.c replay/*.c distill/*.c cli/*.c))
DROP_INS := $(BUILD)/dropin/libOpenCL.so $(BUILD)/dropin/libOpenCL.so.1

all: $(addprefix $(BUILD)/,libcapture.so replay thneed libthneed.so libthneed.a model_runner) $(DROP_INS) ## build everything; installs nothing

$(BUILD)/objects/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(SOURCE_FLAGS) $(CODE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -MMD -MP -c $< -o $@

$(BUILD)/libcapture.so: $(SHIM) src/capture/versions.map
	$(LINK) -shared -Wl,-z,nodelete,--version-script=src/capture/versions.map $(SHIM) -o $@

$(DROP_INS): | $(BUILD)/libcapture.so
	@mkdir -p $(@D)
	ln -sf ../libcapture.so $@

$(BUILD)/libthneed.so.0: $(LIBRARY)
	$(LINK) -shared -Wl,-soname,$(@F) $^ $(LIBS) -o $@

$(BUILD)/libthneed.so: | $(BUILD)/libthneed.so.0
	ln -sf libthneed.so.0 $@

$(BUILD)/libthneed.a: $(LIBRARY)
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/replay: $(REPLAY) $(LIBRARY)
	$(LINK) $^ $(LIBS) -o $@

$(BUILD)/thneed: $(TOOLBOX)
	$(LINK) $^ $(LIBS) -o $@

include samples/samples.mk tests/apps/apps.mk bench/bench.mk
-include $(wildcard $(BUILD)/objects/*/*/*.d)

test-programs: all $(TEST_PROGRAMS)
