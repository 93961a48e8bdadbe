TEST_PROGRAMS += $(BUILD)/tests/distiller_steps

$(BUILD)/tests/distiller_steps: $(BUILD)/objects/tests/distill/steps.o $(ENGINE)
	@mkdir -p $(@D)
	$(LINK) $^ -lcmocka $(LIBS) -o $@

tidy/tests/distill/%.c:
	$(TIDY) tests/distill/$*.c -- $(SOURCE_FLAGS)
