/* Runs a frame a command at a time, so that a tool can look in between. */
#pragma once

#include "replay/core/session.h"

typedef thneed_status command_visitor(thneed_session *session, size_t command, void *data);
/* One frame, in which the visitor must enqueue each command that it is given. */
THNEED_CHECKED thneed_status walk_frame(thneed_session *session, command_visitor *visit, void *data);
