# Programs that use the library as a daemon would, through its header and the shared object alone.
LIBRARY_TESTS := $(patsubst tests/library/%.c,$(BUILD)/tests/%,$(wildcard tests/library/*.c))
TEST_PROGRAMS += $(LIBRARY_TESTS)

$(LIBRARY_TESTS): $(BUILD)/tests/%: tests/library/%.c tests/library/rig.h include/thneed.h $(BUILD)/libthneed.so
	@mkdir -p $(@D)
	$(CC) -Iinclude $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -pthread $< -L$(BUILD) -Wl,-rpath,'$$ORIGIN/..' \
		-lthneed -lcmocka $(OPENCL_LIBS) -o $@
