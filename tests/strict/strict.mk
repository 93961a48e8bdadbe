STRICT_LAYER := $(BUILD)/tests/libstrict_layer.so
TEST_PROGRAMS += $(STRICT_LAYER)

$(STRICT_LAYER): $(wildcard tests/strict/*.[ch]) tests/apps/layer_entry.h tests/faults/wrapper.h
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -pthread -fPIC -fvisibility=hidden -shared $(LDFLAGS) $(filter %.c,$^) -o $@

# A build folder of links. The shim gives its distiller no layers, so the thneed beside it is a script that does.
STRICT := $(BUILD)/strict
STRICT_TESTS ?= $(addprefix tests/,strict test_habits.py test_random_apps.py test_library.py test_submission.py \
	test_daemon.py openpilot/test_reading.py optimize/test_captured_models.py optimize/test_memory_plan.py \
	toolbox/test_extract.py toolbox/test_verify.py toolbox/test_profile.py)
strict-folder: deps
	@scripts/deps.sh test
	@$(REMAKE) test-programs
	@$(RM) -r $(STRICT) && mkdir $(STRICT) && cp $(BUILD)/libcapture.so $(STRICT)
	@printf '#!/bin/sh\nOPENCL_LAYERS=$$STRICT_LAYERS exec %s "$$@"\n' "'$(abspath $(BUILD))/thneed'" >$(STRICT)/thneed
	@chmod +x $(STRICT)/thneed
	@for name in $$(ls $(BUILD)); do [ -e $(STRICT)/$$name ] || ln -s ../$$name $(STRICT); done

# Qualcomm's recordings and hints come from the layer beneath.
strict_layers = $(if $(filter adreno,$(1)),$(abspath $(BUILD))/tests/libembedded_layer.so:)$(abspath $(STRICT_LAYER))
strict_pytest = STRICT_PROFILE=$(1) STRICT_LAYERS='$(call strict_layers,$(1))' OPENCL_LAYERS='$(call strict_layers,$(1))' \
	$(subst THNEED_BUILD=$(BUILD),THNEED_BUILD=$(STRICT),$(PYTEST))

test-strict: strict-folder ## run the tests of capture and replay on a driver that forgives nothing
	$(call strict_pytest,) $(STRICT_TESTS)

PROFILE_TESTS ?= $(filter-out tests/strict,$(STRICT_TESTS))  tests/profiles
PROFILES := $(addprefix test-as-,adreno mali discrete)
$(PROFILES): PYTHON = .venv/bin/python
$(PROFILES): test-as-%: strict-folder
	@scripts/deps.sh frameworks
	@scripts/drivers.sh "$(abspath $(DRIVERS))" intel
	THNEED_TEST_DRIVERS="$(abspath $(DRIVERS))" $(call strict_pytest,$*) $(PROFILE_TESTS) \
		--deselect tests/toolbox/test_profile.py::test_on_oclgrind

test-profiles: ## run them and the frameworks as if on an Adreno, a Mali and a discrete card; or test-as-mali alone
	for profile in $(PROFILES); do $(MAKE) --no-print-directory $$profile || exit; done

.PHONY: strict-folder test-strict test-profiles $(PROFILES)
