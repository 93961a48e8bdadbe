# Each target is built twice: under libFuzzer, and for make test as a plain program that runs files.

FUZZ_TARGETS := model openpilot journal npy
FUZZ_SHARED := tests/fuzz/verdict.o tests/fuzz/round_trip.o
FUZZ_RUNNERS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz_%)
TEST_PROGRAMS += $(FUZZ_RUNNERS) $(BUILD)/tests/damage

$(FUZZ_RUNNERS): $(BUILD)/objects/tests/fuzz/run_files.o
$(FUZZ_RUNNERS) $(BUILD)/tests/damage: $(BUILD)/tests/%: $(BUILD)/objects/tests/fuzz/%.o \
		$(addprefix $(BUILD)/objects/,$(FUZZ_SHARED)) $(ENGINE)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(ENGINE) $(LIBS) -o $@

FUZZ_CC ?= clang-15
FUZZ_OUT := $(BUILD)/fuzz
FUZZ_CHECKS := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZERS := $(FUZZ_TARGETS:%=$(FUZZ_OUT)/%)
FUZZ_SOURCES := $(filter $(patsubst %,src/%,base/% graph/% serialize/% distill/%),$(SOURCES))

# Hashing has no branches worth finding, and would take most of the time. So would the targets' own loops.
$(FUZZ_OUT)/src/base/bytes.o $(FUZZ_OUT)/tests/fuzz/mutate_json.o: FUZZ_CHECKS :=
$(FUZZ_OUT)/src/base/error.o $(FUZZ_OUT)/tests/fuzz/%.o: FUZZ_COVERAGE := -fno-sanitize=fuzzer-no-link
$(FUZZ_OUT)/src/serialize/json/reader.o: FUZZ_COVERAGE := -fno-sanitize-coverage=trace-cmp
$(FUZZ_OUT)/src/base/arena.o: FUZZ_COVERAGE := -include tests/fuzz/exact_arena.h

$(FUZZ_OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(SOURCE_FLAGS) -O1 -gline-tables-only -ffunction-sections $(FUZZ_CHECKS) $(FUZZ_COVERAGE) -MMD -MP -c $< -o $@

$(FUZZ_OUT)/engine.a: $(FUZZ_SOURCES:%.c=$(FUZZ_OUT)/%.o)
	$(RM) $@
	$(AR) rcs $@ $^

$(FUZZ_OUT)/model $(FUZZ_OUT)/openpilot: $(addprefix $(FUZZ_OUT)/tests/fuzz/,mutate_json.o round_trip.o)
$(FUZZERS): $(FUZZ_OUT)/%: $(addprefix $(FUZZ_OUT)/tests/fuzz/,fuzz_%.o verdict.o exact_arena.o) $(FUZZ_OUT)/engine.a
	$(FUZZ_CC) -fsanitize=address,undefined,fuzzer -Wl,--gc-sections $(filter %.o,$^) $(filter %.a,$^) $(CJSON_LIBS) -o $@

-include $(wildcard $(FUZZ_OUT)/*/*/*.d $(FUZZ_OUT)/*/*/*/*.d)

fuzz: FUZZ_FLAGS ?= --inputs 10000000 --keep-corpus
fuzz-short: FUZZ_FLAGS ?= --inputs 200000 --seed 1
fuzz: ## fuzz the parsers with ten million inputs under ASan and UBSan
fuzz-short: ## the same with 200,000 inputs, which are the same in each run
fuzz fuzz-short: deps
	@scripts/deps.sh fuzz
	@$(REMAKE) $(FUZZERS)
	$(PYTHON) tests/fuzz/campaign.py $(FUZZ_OUT) $(FUZZ_FLAGS)

tidy/tests/fuzz/%.c:
	$(TIDY) tests/fuzz/$*.c -- $(SOURCE_FLAGS)

.PHONY: fuzz fuzz-short
