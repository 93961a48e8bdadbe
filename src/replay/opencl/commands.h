/* Puts work on a session's queue, as struct backend describes. */
#pragma once

#include "replay/core/session.h"

THNEED_CHECKED thneed_status enqueue_command(thneed_session *session, size_t command);
THNEED_CHECKED thneed_status read_location(thneed_session *session, const struct location *from, void *bytes,
                                           bool waits);
THNEED_CHECKED thneed_status write_location(thneed_session *session, const struct location *to,
                                            const void *bytes, bool waits);
