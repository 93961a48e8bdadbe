STRICT_LAYER := $(BUILD)/tests/libstrict_layer.so
TEST_PROGRAMS += $(STRICT_LAYER)

$(STRICT_LAYER): tests/strict/layer.c tests/apps/layer_entry.h tests/faults/wrapper.h
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -pthread -fPIC -shared $(LDFLAGS) $< -o $@

# A build folder of links. The shim gives its distiller no layers, so the thneed beside it is a script that does.
STRICT := $(BUILD)/strict
STRICT_TESTS ?= $(addprefix tests/,strict test_habits.py test_random_apps.py test_library.py test_submission.py \
	test_daemon.py openpilot/test_reading.py optimize/test_captured_models.py optimize/test_memory_plan.py \
	toolbox/test_extract.py toolbox/test_verify.py toolbox/test_profile.py)
test-strict: deps ## run the tests of capture and replay as if on a discrete GPU
	@scripts/deps.sh test
	@$(REMAKE) test-programs
	@$(RM) -r $(STRICT) && mkdir $(STRICT) && cp $(BUILD)/libcapture.so $(STRICT)
	@printf '#!/bin/sh\nOPENCL_LAYERS=%s exec %s "$$@"\n' "'$(abspath $(STRICT_LAYER))'" "'$(abspath $(BUILD))/thneed'" \
		>$(STRICT)/thneed && chmod +x $(STRICT)/thneed
	@for name in $$(ls $(BUILD)); do [ -e $(STRICT)/$$name ] || ln -s ../$$name $(STRICT); done
	OPENCL_LAYERS='$(abspath $(STRICT_LAYER))' $(subst THNEED_BUILD=$(BUILD),THNEED_BUILD=$(STRICT),$(PYTEST)) $(STRICT_TESTS)

.PHONY: test-strict
