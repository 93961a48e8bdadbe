/* Runs a frame's constant commands once, and keeps what views held at chosen moments. */
#pragma once

#include "trial/testbed.h"

struct snapshot {
    size_t source; /* a view of the original model */
    size_t moment; /* before this command, or after the last */
    size_t size;   /* all of an image's pixels, or a buffer's first bytes */
    struct bytes bytes;
};

/* The snapshots must be in the order of their moments. */
THNEED_CHECKED thneed_status snapshots_take(struct arena *arena, const struct testbed *testbed,
                                            const thneed_model *model, const bool *is_constant,
                                            struct snapshot *const *snapshots, size_t count);
