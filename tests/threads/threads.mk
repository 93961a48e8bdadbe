# ThreadSanitizer, in a build folder of its own. races.py is not a name that make test collects.
test-threads: deps ## look for races in the capture, in parallel sessions and in minmax, with ThreadSanitizer
	@scripts/deps.sh test
	@$(REMAKE) thread-programs BUILD=$(BUILD)/threads CFLAGS='-O1 -g -fsanitize=thread'
	THNEED_TEST_PRELOAD=$$($(CC) -print-file-name=libtsan.so) \
		$(subst =$(BUILD) ,=$(BUILD)/threads ,$(PYTEST)) tests/threads/races.py

UNLOCKED := $(BUILD)/unlocked
thread-programs: $(addprefix $(BUILD)/,libcapture.so replay thneed thneed-compiler tests/habits tests/crowd tests/every_way) \
	$(addprefix $(UNLOCKED)/,libcapture.so libthneed.so.0 thneed)

$(BUILD)/tests/crowd: tests/threads/crowd.c $(call app_objects,app frames transfer habits/habit)
	$(CC) $(APP_FLAGS) $(LDFLAGS) $^ $(OPENCL_LIBS) -o $@

# The same objects without their locks, to show that the races which those prevent would be seen.
LINK_UNLOCKED = mkdir -p $(@D) && $(LINK) $(CODE_FLAGS) $^ -o $@ \
	-Wl,--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock

$(UNLOCKED)/libcapture.so: $(SHIM) tests/threads/no_locks.c
	$(LINK_UNLOCKED) -shared

$(UNLOCKED)/libthneed.so.0: $(LIBRARY) tests/threads/no_locks.c
	$(LINK_UNLOCKED) -shared $(LIBS)

$(UNLOCKED)/thneed: $(TOOLBOX) tests/threads/no_locks.c
	$(LINK_UNLOCKED) $(LIBS)

.PHONY: test-threads thread-programs
