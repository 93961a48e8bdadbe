/* A session's memory as the present frame has it. Spans count from an allocation's start. */
#pragma once

#include "replay/session.h"

/* What must be moved to get at these bytes: an image only moves whole. */
static inline struct span movable_span(const thneed_model *model, size_t allocation, struct span span)
{
    const struct allocation *whole = &model->allocations.items[allocation];
    return whole->image.type ? (struct span){0, whole->size} : span;
}

/* Under an image that views a buffer, the buffer holds the truth. */
static inline struct place place_of_span(const thneed_session *session, size_t allocation, struct span span)
{
    const struct image_layout *image = &session->model->allocations.items[allocation].image;
    return (struct place){memory_allocation(&session->memory, allocation), image->type != 0,
                          image->type ? image_box(image) : linear_box(span.start, span.end - span.start)};
}

static inline thneed_status read_span(thneed_session *session, size_t allocation, struct span span,
                                      void *bytes)
{
    return read_and_wait(session->queue, place_of_span(session, allocation, span), bytes);
}

static inline thneed_status write_span(thneed_session *session, size_t allocation, struct span span,
                                       const void *bytes)
{
    return write_and_wait(session->queue, place_of_span(session, allocation, span), bytes);
}

/* Another value in every byte, and in place of a float of any width, most likely no NaN. */
static inline uint8_t flipped_byte(uint8_t byte, size_t offset)
{
    return byte ^ (offset % 2 ? 0xc3 : 0x5a);
}
