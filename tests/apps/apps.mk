# The OpenCL apps that the black-box tests capture. They know nothing of the engine.

APP_DIR := tests/apps
APP_OUT := $(BUILD)/tests
APP_SHARED := $(wildcard $(APP_DIR)/*.h $(APP_DIR)/habits/*.h $(APP_DIR)/*.cl) $(APP_DIR)/apps.mk
APP_FLAGS = $(CPPFLAGS) -Iinclude -I$(APP_DIR) $(CFLAGS) $(WARNINGS) -pthread
app_objects = $(patsubst %,$(APP_OUT)/apps/%.o,$(1))

APP_HABITS := $(patsubst $(APP_DIR)/%.c,%,$(wildcard $(APP_DIR)/habits/*.c))
APP_LINKED := $(APP_OUT)/habits $(APP_OUT)/random_app $(APP_OUT)/process $(APP_OUT)/offer_table
APP_LAYERS := $(addprefix $(APP_OUT)/lib,mock_layer.so copying_layer.so embedded_layer.so sick_layer.so)

APP_PLUGINS := $(addprefix $(APP_OUT)/lib,host_step.so pointer_loader.so next_symbol.so)

TEST_PROGRAMS += $(APP_LINKED) $(addprefix $(APP_OUT)/,process_dlopen process_with_stubs libearly_call.so) $(APP_LAYERS) \
	$(APP_PLUGINS)

$(APP_OUT)/apps/%.o: $(APP_DIR)/%.c $(APP_SHARED)
	@mkdir -p $(@D)
	$(CC) $(APP_FLAGS) -c $< -o $@

$(APP_OUT)/habits: $(call app_objects,app frames transfer $(APP_HABITS))
$(APP_OUT)/random_app: $(call app_objects,app frames transfer random_app)
$(APP_OUT)/process: $(call app_objects,app process)
$(APP_OUT)/offer_table: $(call app_objects,offer_table)

$(APP_LINKED):
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(OPENCL_LIBS) -o $@

$(APP_OUT)/process_dlopen: $(addprefix $(APP_DIR)/,app.c process.c load_opencl.c) $(APP_SHARED)
	@mkdir -p $(@D)
	$(CC) $(APP_FLAGS) -DLOAD_OPENCL $(LDFLAGS) $(filter %.c,$^) -ldl -o $@

$(APP_LAYERS): $(APP_OUT)/lib%.so: $(APP_DIR)/%.c $(APP_SHARED)
	@mkdir -p $(@D)
	$(CC) $(APP_FLAGS) -fPIC -shared $(LDFLAGS) $< -o $@

$(APP_OUT)/libearly_call.so: $(APP_DIR)/early_call.c $(APP_SHARED)
	@mkdir -p $(@D)
	$(CC) $(APP_FLAGS) -fPIC -shared $(LDFLAGS) $< $(OPENCL_LIBS) -o $@

$(APP_OUT)/libstubs.so: $(APP_DIR)/stubs.c $(APP_SHARED)
	@mkdir -p $(@D)
	$(CC) $(APP_FLAGS) -fno-sanitize=all -fPIC -shared $(LDFLAGS) $< -ldl -o $@

$(APP_OUT)/process_with_stubs: $(call app_objects,app process) $(APP_OUT)/libstubs.so
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $(filter %.o,$^) -L$(@D) -Wl,-rpath,'$$ORIGIN' -lstubs -o $@

$(APP_PLUGINS): $(APP_OUT)/lib%.so: $(APP_DIR)/%.c $(APP_SHARED) include/thneed.h
	@mkdir -p $(@D)
	$(CC) $(APP_FLAGS) -fPIC -shared $(LDFLAGS) $< -ldl -o $@
