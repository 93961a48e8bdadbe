BENCH_PROGRAMS += $(BUILD)/bench/tiny_launches $(BUILD)/bench/endurance $(BUILD)/bench/load_model $(BUILD)/bench/scale_app $(BUILD)/bench/peak

APP_HELPERS := samples/model_runner/device.c samples/model_runner/frames.c

$(BUILD)/bench/tiny_launches $(BUILD)/bench/scale_app: $(BUILD)/%: %.c $(APP_HELPERS) $(wildcard samples/model_runner/*.h)
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $< $(APP_HELPERS) $(OPENCL_LIBS)

ENDURANCE_SOURCES := bench/endurance.c samples/model_runner/device.c

$(BUILD)/bench/endurance: $(ENDURANCE_SOURCES) samples/model_runner/device.h bench/memory_figure.h include/thneed.h $(BUILD)/libthneed.a
	@mkdir -p $(@D)
	$(LINK) -std=gnu11 -Iinclude $(CPPFLAGS) $(WARNINGS) -o $@ $(ENDURANCE_SOURCES) $(BUILD)/libthneed.a $(LIBS)

$(BUILD)/bench/load_model: bench/load_model.c bench/memory_figure.h include/thneed.h $(BUILD)/libthneed.a
	@mkdir -p $(@D)
	$(LINK) -std=gnu11 -Iinclude $(CPPFLAGS) $(WARNINGS) -o $@ $< $(BUILD)/libthneed.a $(LIBS)

$(BUILD)/bench/peak: bench/peak.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -march=native -ffp-contract=fast -pthread $(WARNINGS) -o $@ $<

bench-scale: deps ## measure capture, distilling and loading at up to 100,000 launches and 5 GB of weights
	@scripts/deps.sh scale
	@$(REMAKE) all $(BUILD)/bench/scale_app $(BUILD)/bench/load_model
	THNEED_BUILD=$(BUILD) $(PYTHON) bench/scale.py $(BENCH_FLAGS)

.PHONY: bench-scale
