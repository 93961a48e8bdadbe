MUSL_TESTS ?= $(addprefix tests/,musl test_habits.py test_random_apps.py test_ways_in.py test_processes.py test_entries.py \
	test_host_steps.py test_watching.py test_replay_command.py toolbox/test_doctor.py)
test-musl: deps ## build on musl, and run the tests of capture and replay there
	@scripts/deps.sh musl
	@$(REMAKE) all
	@JOBS=$(JOBS) scripts/musl.sh $(BUILD)/musl
	$(subst THNEED_BUILD=$(BUILD),THNEED_BUILD=$(BUILD)/musl,$(PYTEST)) -k "not pointer_loader" $(MUSL_TESTS)

.PHONY: test-musl
