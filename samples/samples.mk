MODEL_RUNNER_SOURCES := $(wildcard samples/model_runner/*.c)
MODEL_RUNNER_EMBEDDED := kernels/features.cl kernels/classifier.cl $(wildcard samples/model_runner/data/*.bin)

$(BUILD)/model_runner: $(MODEL_RUNNER_SOURCES) $(wildcard samples/model_runner/*.h) $(MODEL_RUNNER_EMBEDDED)
	@mkdir -p $(@D)
	$(CC) -std=c11 $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -o $@ $(MODEL_RUNNER_SOURCES) $(OPENCL_LIBS)

VISION_DAEMON_SOURCES := $(wildcard samples/vision_daemon/*.c)

all: $(BUILD)/vision_daemon

$(BUILD)/vision_daemon: $(VISION_DAEMON_SOURCES) $(wildcard samples/vision_daemon/*.h) kernels/preprocess.cl \
		include/thneed.h $(BUILD)/libthneed.a
	$(LINK) -std=gnu11 -Iinclude $(CPPFLAGS) $(WARNINGS) -o $@ $(VISION_DAEMON_SOURCES) $(BUILD)/libthneed.a $(LIBS)

# Not a part of all, which needs no C++ compiler.
TEST_PROGRAMS += $(BUILD)/openpilot_runner

$(BUILD)/openpilot_runner: samples/openpilot/runner.cpp include/thneed.h $(BUILD)/libthneed.a
	$(CXX) -std=c++17 -Iinclude $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(LDFLAGS) -pthread -o $@ $< $(BUILD)/libthneed.a $(LIBS)
