#pragma once

#include "compile/frame/tasks.h"

/* From what each batch was lifted to; without that, every launch stays as it is. The frame comes with its
 * first four fields. */
void plan_frame(struct frame *frame, const struct lifted *lifted);
