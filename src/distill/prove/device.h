/* Running an assembled model on the app's device, with the recorded data. */
#pragma once

#include "distill/ports/assemble.h"
#include "replay/core/session.h"

struct context;

/* Destroy the context even after a failure. */
THNEED_CHECKED thneed_status open_app_device(const struct target *target, struct context **context);

/* One for each output candidate. */
uint8_t **new_output_buffers(struct arena *arena, const struct candidates *candidates);
/* Points the session's ports at the frame's recorded inputs and at such buffers. */
void feed_frame(const struct assembly *assembly, thneed_session *session, size_t frame,
                uint8_t *const *buffers);
