/* Weights and initial state are whatever the app's own commands had left in memory by the first frame. Those
 * commands make a model of their own, which runs once. */
#pragma once

#include "distill/memory/layout.h"

struct context;

struct replacement {
    const struct event *write;
    struct bytes data;
};
typedef LIST(struct replacement) replacement_list;

struct setup_request {
    /* Gets some of an allocation's first bytes: each byte once at most, and the others are 0. They last only
     * for the call, unless they are the journal's. */
    void (*take)(void *data, size_t allocation, size_t offset, struct bytes bytes, bool is_journal);
    void *data;
    uint8_t undefined;             /* what memory holds that nothing wrote */
    replacement_list replacements; /* other bytes for some writes */
};

THNEED_CHECKED thneed_status run_setup(struct context *context, const struct layout *layout,
                                       struct setup_request request);
