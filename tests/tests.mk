# Programs that use the library as a daemon would, through its header and the shared object alone.
LIBRARY_TESTS := $(patsubst tests/library/%.c,$(BUILD)/tests/%,$(wildcard tests/library/*.c))
TEST_PROGRAMS += $(LIBRARY_TESTS)

$(LIBRARY_TESTS): $(BUILD)/tests/%: tests/library/%.c tests/library/rig.h include/thneed.h $(BUILD)/libthneed.so
	@mkdir -p $(@D)
	$(CC) -Iinclude $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -pthread $< -L$(BUILD) -Wl,-rpath,'$$ORIGIN/..' \
		-lthneed -lcmocka $(OPENCL_LIBS) -o $@

TEST_PROGRAMS += $(BUILD)/tests/openpilot_loader

# Intel's runtime brings a newer libstdc++, and does not load beside the system's.
$(BUILD)/tests/openpilot_loader: tests/openpilot/loader.cpp tests/openpilot/json.hpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -static-libstdc++ -static-libgcc $< $(OPENCL_LIBS) -o $@
