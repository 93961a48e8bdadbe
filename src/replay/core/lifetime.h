/* The life of a session. */
#pragma once

#include "replay/core/session.h"

/* For a back end, which has zeroed the session on the heap and then set its model, options, backend and
 * device. Whatever comes of this, thneed_session_destroy frees it. */
THNEED_CHECKED thneed_status session_start(thneed_session *session);
/* Memory and kernels. */
THNEED_CHECKED thneed_status session_allocate(thneed_session *session);
/* Also makes a new session ready. */
THNEED_CHECKED thneed_status session_reset(thneed_session *session);
