/* The app's own launches. What the format cannot pass to a kernel, an adapter passes by calling it. */
#pragma once

#include "tools/convert/lowering.h"

/* input_views has the buffer of each of the original's inputs. */
THNEED_CHECKED thneed_status lower_launch(struct lowering *lowering, const struct launch *launch,
                                          const size_t *input_views);
