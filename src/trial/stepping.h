/* Runs a frame a command at a time, so that a tool can look in between. */
#pragma once

#include "replay/core/session.h"

typedef thneed_status command_visitor(thneed_session *session, size_t command, void *data);
/* One frame, in which the visitor must enqueue each command that it is given. */
THNEED_CHECKED thneed_status walk_frame(thneed_session *session, command_visitor *visit, void *data);

/* For a visitor that leaves the memory alone, so that launches may be fused. */
THNEED_CHECKED thneed_status walk_frame_blindly(thneed_session *session, command_visitor *visit, void *data);

/* Reads much of a session's memory through a small buffer. It waits once for many reads, since a wait costs
 * far more than a small read. Each read has the bytes as they were after the commands enqueued before it. */

/* Larger spans make the buffer grow, so callers that can should cut them to this size. */
enum { FETCH_SIZE = 512 * 1024, MAX_PENDING_FETCHES = 512 };

struct fetched {
    size_t tag; /* the caller's */
    size_t allocation;
    struct span span;
    uint8_t *bytes; /* aligned for any type; the taker may change them */
};

struct fetcher {
    thneed_session *session;
    /* Called for each read in turn, while the queue is empty. */
    thneed_status (*take)(void *data, const struct fetched *fetched);
    void *data;

    uint8_t *buffer;
    size_t buffer_size, used, count;
    struct fetched pending[MAX_PENDING_FETCHES];
};

/* From the object that the allocation has in the present frame. An image only moves whole. */
THNEED_CHECKED thneed_status fetch(struct fetcher *fetcher, size_t tag, size_t allocation, struct span span);
THNEED_CHECKED thneed_status fetcher_flush(struct fetcher *fetcher);
/* Completes the reads, unless the status is a failure, and frees the buffer. Gives the first failure. */
THNEED_CHECKED thneed_status fetcher_end(struct fetcher *fetcher, thneed_status status);

/* The first part of the span that is worth a read of its own. */
static inline struct span first_fetch(const struct allocation *allocation, struct span span)
{
    return allocation->image.type ? span
                                  : (struct span){span.start, min_size(span.end, span.start + FETCH_SIZE)};
}

/* Another value in every byte, and in place of a float of any width, most likely no NaN. */
static inline uint8_t flipped_byte(uint8_t byte, size_t offset)
{
    return byte ^ (offset % 2 ? 0xc3 : 0x5a);
}
