BENCH_PROGRAMS += $(BUILD)/bench/tiny_launches $(BUILD)/bench/endurance $(BUILD)/bench/load_model

TINY_LAUNCHES_SOURCES := bench/tiny_launches.c samples/model_runner/device.c samples/model_runner/frames.c

$(BUILD)/bench/tiny_launches: $(TINY_LAUNCHES_SOURCES) $(wildcard samples/model_runner/*.h)
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $(TINY_LAUNCHES_SOURCES) $(OPENCL_LIBS)

ENDURANCE_SOURCES := bench/endurance.c samples/model_runner/device.c

$(BUILD)/bench/endurance: $(ENDURANCE_SOURCES) samples/model_runner/device.h include/thneed.h $(BUILD)/libthneed.a
	@mkdir -p $(@D)
	$(LINK) -std=gnu11 -Iinclude $(CPPFLAGS) $(WARNINGS) -o $@ $(ENDURANCE_SOURCES) $(BUILD)/libthneed.a $(LIBS)

$(BUILD)/bench/load_model: bench/load_model.c include/thneed.h $(BUILD)/libthneed.a
	@mkdir -p $(@D)
	$(LINK) -std=gnu11 -Iinclude $(CPPFLAGS) $(WARNINGS) -o $@ $< $(BUILD)/libthneed.a $(LIBS)
