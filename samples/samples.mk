MODEL_RUNNER_SOURCES := $(wildcard samples/model_runner/*.c)
MODEL_RUNNER_EMBEDDED := kernels/features.cl kernels/classifier.cl $(wildcard samples/model_runner/data/*.bin)

$(BUILD)/model_runner: $(MODEL_RUNNER_SOURCES) $(wildcard samples/model_runner/*.h) $(MODEL_RUNNER_EMBEDDED)
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $(MODEL_RUNNER_SOURCES) $(OPENCL_LIBS)
