/* 2D images over buffers, on devices without them. The buffer always holds the truth: a separate image is
 * filled from it before each command that names the view, and copied back after one that may have written it.
 */
#pragma once

#include "replay/opencl/session.h"

THNEED_CHECKED thneed_status emulation_load(struct opencl_session *session, const struct command *command);
THNEED_CHECKED thneed_status emulation_load_view(struct opencl_session *session, size_t view);
THNEED_CHECKED thneed_status emulation_store(struct opencl_session *session, size_t command);
