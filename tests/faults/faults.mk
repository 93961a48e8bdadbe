# The programs once more, from the same objects, with calls that can be made to fail: see faults.h.
FAULTY := $(BUILD)/faulty
TEST_PROGRAMS += $(addprefix $(FAULTY)/,libcapture.so libthneed.so thneed replay every_fault)

FAULT_SHARED := $(wildcard tests/faults/*.h) tests/faults/faults.mk
FAULT_FLAGS = $(CODE_FLAGS) -D_GNU_SOURCE $(CPPFLAGS) $(CFLAGS) $(WARNINGS)
# Whatever has a wrapper is wrapped.
LINK_FAULTY = $(LINK) $(FAULT_FLAGS) -DFAULT_MODULE='"$(@F)"' $(filter %.c %.o,$^) $(filter %.a,$^) -o $@ \
	$$(nm $(filter $(FAULTY)/%.o,$^) | sed -n 's/.* T __wrap_/-Wl,--wrap=/p')
WRAPPERS := tests/faults/faults.c $(FAULTY)/wrap_libc.o $(FAULTY)/wrap_opencl.o

$(FAULTY)/wrap_%.o: tests/faults/wrap_%.c $(FAULT_SHARED)
	@mkdir -p $(@D)
	$(CC) $(FAULT_FLAGS) -c $< -o $@

$(FAULTY)/wrap_libc_alone.o: tests/faults/wrap_libc.c $(FAULT_SHARED)
	@mkdir -p $(@D)
	$(CC) $(FAULT_FLAGS) -DFAULT_SHIM -c $< -o $@

# Each module counts for itself.
$(FAULTY)/libcapture.so: $(SHIM) tests/faults/faults.c $(FAULTY)/wrap_libc_alone.o
	$(LINK_FAULTY) -shared -Wl,-Bsymbolic-functions,-z,nodelete,--version-script=src/capture/versions.map

$(FAULTY)/libthneed.so: $(LIBRARY) $(WRAPPERS)
	$(LINK_FAULTY) -shared $(LIBS)

$(FAULTY)/thneed: $(TOOLBOX) $(WRAPPERS)
	$(LINK_FAULTY) $(LIBS)

$(FAULTY)/replay: $(REPLAY) $(WRAPPERS)
	$(LINK_FAULTY) $(LIBS)

$(FAULTY)/every_fault: tests/faults/every_fault.c tests/library/rig.h $(FAULTY)/libthneed.so
	$(CC) -Iinclude $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) $< -L$(FAULTY) -Wl,-rpath,'$$ORIGIN' \
		-lthneed -lcmocka $(OPENCL_LIBS) -o $@

tidy/tests/faults/%.c:
	$(TIDY) tests/faults/$*.c -- -Iinclude -D_GNU_SOURCE -DFAULT_MODULE='"any"'
