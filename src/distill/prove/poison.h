/* Bytes cannot matter if, with poison in their place, nothing in memory or in the outputs is different after
 * a frame. A kernel that takes poison for an index may crash or hang. */
#pragma once

#include "distill/prove/baseline.h"
#include "distill/prove/usage.h"

struct poisoner {
    struct arena *arena;
    const struct baseline *baseline;
    thneed_session *session;
    uint8_t **intact;   /* as in struct usage */
    size_t trials_left; /* without any, nothing more is found to be scratch or unused */
    uint8_t *room;      /* for poisoned pieces or an input, on their way to the device */
    size_t room_size;
    uint8_t **outputs;
};

struct poisoner poisoner_create(struct arena *arena, const struct baseline *baseline,
                                thneed_session *session);
/* Sets each part's is_scratch. The poison itself may stay, but only in bytes that no frame changed. Parts
 * come in the order of their allocations. */
THNEED_CHECKED thneed_status poison_parts(struct poisoner *poisoner, struct memory_part *parts, size_t count);
/* Whether the device overwrites all of an input candidate before any use. */
THNEED_CHECKED thneed_status poison_input(struct poisoner *poisoner, size_t input, bool *is_unused);
