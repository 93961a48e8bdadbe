#pragma once

#include "replay/core/host_memory.h"
#include "replay/core/session.h"
#include "replay/cpu/pool.h"

struct cpu_session {
    thneed_session core;
    struct target target;
    struct loaded_code {
        void *handle;
        const struct routine_table *tables;
    } code;
    const struct routine_table *table; /* of the present frame */
    size_t table_frame;
    const uint8_t *constants;
    struct mapping *mappings; /* for each allocation that is not in the shared one */
    struct mapping shared_scratch;
    const void **arguments;
    struct pool *pool;
};

THNEED_CHECKED thneed_status code_load(struct bytes code, struct loaded_code *loaded);
void code_unload(struct loaded_code *loaded);

/* Rows of bytes. */
struct rows {
    uint8_t *start;
    size_t row_size, row_count, slice_count, row_pitch, slice_pitch;
};

/* The box is of pixels if the image has a type. */
struct rows rows_of_box(uint8_t *memory, const struct image_layout *image, const struct box *box);
/* The same bytes, tightly packed. */
struct rows rows_packed(const void *memory, struct rows like);
/* Both hold as many bytes. Unless one is a single row, they have the same shape. */
void rows_copy(struct rows to, struct rows from);
/* For an image, the pattern is a color. */
void rows_fill(struct rows to, const struct image_layout *image, struct bytes pattern);
