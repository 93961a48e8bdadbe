BENCH_PROGRAMS += $(BUILD)/bench/tiny_launches

TINY_LAUNCHES_SOURCES := bench/tiny_launches.c samples/model_runner/device.c samples/model_runner/frames.c

$(BUILD)/bench/tiny_launches: $(TINY_LAUNCHES_SOURCES) $(wildcard samples/model_runner/*.h)
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $(TINY_LAUNCHES_SOURCES) $(OPENCL_LIBS)
