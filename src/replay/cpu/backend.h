/* Sessions that run a model's machine code, with no OpenCL. */
#pragma once

#include "replay/core/session.h"

/* The choice of device that means this back end. */
#define NATIVE_DEVICE "native"

bool cpu_has(enum instruction_set set);
/* The model's best code for this CPU, or NULL. */
const struct machine_code *cpu_find_code(const thneed_model *model);
bool is_native_device(const char *choice);
/* The choice may be NULL. */
bool cpu_is_chosen(const thneed_model *model, const char *device);

THNEED_CHECKED thneed_status cpu_session_open(const thneed_model *model,
                                              const thneed_session_options *options,
                                              thneed_session **session);
/* For each command of a session on this back end. They last as long as it does. */
const struct compiled_command *cpu_compiled_commands(const thneed_session *session);
/* As a session names its device. */
struct target cpu_target(enum instruction_set set);
