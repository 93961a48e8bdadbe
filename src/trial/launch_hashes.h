/* A hash of the memory that each launch leaves behind, kept with the recorded frames. On another device, or
 * after a change, the first one that differs names the launch at fault. docs/format.md defines it. */
#pragma once

#include "replay/core/session.h"
#include "replay/opencl/context.h"

/* Runs one frame. hashes is zeroed, and has room for each command. */
THNEED_CHECKED thneed_status hash_frame(thneed_session *session, uint64_t *hashes);

/* The model gets recorded frames of its own, without hashes. The arena must end the process when it is
 * exhausted, here and below. */
void forget_launch_hashes(struct arena *arena, thneed_model *model);
/* Frames get new hashes as long as this device gives their recorded outputs, and none after that. */
THNEED_CHECKED thneed_status record_launch_hashes(struct arena *arena, struct context *context,
                                                  thneed_model *model);
/* The same, in a child process. */
THNEED_CHECKED thneed_status record_launch_hashes_apart(struct arena *arena, const char *device,
                                                        thneed_model *model);
