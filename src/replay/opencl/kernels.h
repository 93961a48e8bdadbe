/* Each launch's kernel, with its arguments bound to the session's memory. */
#pragma once

#include "replay/opencl/session.h"

THNEED_CHECKED thneed_status kernels_create(struct opencl_session *session);
/* After a view has begun to vary. */
void kernels_note_changing(struct opencl_session *session);
THNEED_CHECKED thneed_status kernels_rebind(struct opencl_session *session, size_t command);
void kernels_destroy(struct opencl_session *session);
