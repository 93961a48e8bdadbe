# The loader layers on either side of the shim, for test_capture.py.
FAULT_LAYERS := $(BUILD)/faulty/libfailing_layer.so $(BUILD)/faulty/libretrying_layer.so
TEST_PROGRAMS += $(FAULT_LAYERS)

$(BUILD)/faulty/libfailing_layer.so: tests/faults/faults.c

$(FAULT_LAYERS): $(BUILD)/faulty/lib%.so: tests/faults/%.c $(wildcard tests/faults/*.h) \
		src/base/opencl_entry_points.h tests/apps/layer_entry.h
	@mkdir -p $(@D)
	$(LINK) $(SOURCE_FLAGS) $(CODE_FLAGS) $(CPPFLAGS) $(WARNINGS) -DFAULT_MODULE='"$(@F)"' -shared \
		-Wl,-Bsymbolic-functions $(filter %.c,$^) -o $@

tidy/tests/faults/%_layer.c:
	$(TIDY) tests/faults/$*_layer.c -- $(SOURCE_FLAGS)
