TEST_PROGRAMS += $(BUILD)/tests/run_model

$(BUILD)/tests/run_model: tests/compatibility/run_model.c include/thneed.h $(BUILD)/libthneed.so
	@mkdir -p $(@D)
	$(CC) -Iinclude $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) $< -L$(BUILD) -Wl,-rpath,'$$ORIGIN/..' -lthneed -o $@
