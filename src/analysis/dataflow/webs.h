/* The separate values that memory holds in a frame. Touches are in one web if, on some input, bytes can pass
 * from one to the other. So a web can move to other memory as a whole, and needs that only from its first
 * command to its last. */
#pragma once

#include "analysis/dataflow/liveness.h"

struct web {
    size_t allocation;
    LIST(const struct touch *) touches; /* in the frame's order */
    /* It takes bytes from before the frame, leaves some for after it, or goes out of bounds. An allocation
     * has at most one such web. */
    bool is_resident;
};
typedef LIST(struct web) web_list;

web_list webs_find(struct arena *arena, const struct liveness *liveness);
