/* The inputs that replay computes, the limits on numbers, and the sizes and offsets that follow them. */
#pragma once

#include "replay/core/session.h"

THNEED_CHECKED thneed_status numbers_create(thneed_session *session);
/* Before a stage, so that a refusal leaves the session as it was. */
THNEED_CHECKED thneed_status numbers_check(thneed_session *session, size_t stage);
/* Computes the command's inputs, which may have to wait for an output, and puts them in its sizes. */
THNEED_CHECKED thneed_status numbers_resolve(thneed_session *session, struct command *command,
                                             bool *is_empty);
void numbers_end_frame(thneed_session *session);
