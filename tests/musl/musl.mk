MUSL_TESTS ?= $(addprefix tests/,musl test_habits.py test_random_apps.py test_ways_in.py test_processes.py test_entries.py \
	test_host_steps.py test_watching.py test_replay_command.py toolbox/test_doctor.py)
# These start Debian's own programs under the shim, or use what only glibc has.
GLIBC_TESTS := pointer_loader or follow_theirs or without_opencl_is_left_alone or child_with_opencl or shell_wrapper or \
	with_the_same_number or decimal_comma or full_disk_stops
test-musl: deps ## build on musl, and run the tests of capture and replay there
	@scripts/deps.sh musl
	@$(REMAKE) all
	@JOBS=$(JOBS) scripts/musl.sh $(BUILD)/musl
	$(subst THNEED_BUILD=$(BUILD),THNEED_BUILD=$(BUILD)/musl,$(PYTEST)) -k "not ($(GLIBC_TESTS))" $(MUSL_TESTS)

.PHONY: test-musl
