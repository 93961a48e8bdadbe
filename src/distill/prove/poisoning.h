/* The first frames as they run undisturbed. Neither const nor argument info tells what a kernel writes, so it
 * is observed. */
#pragma once

#include "distill/prove/prove.h"
#include "trial/stepping.h"

/* Memory is handled in pieces, so that no copy is made of weights that lie beside what changes. */
struct piece {
    size_t allocation;
    struct span span;
};

/* Each has the bytes of every piece, or of every output candidate. */
struct baseline_frame {
    const uint8_t **before, **after;
    uint8_t **outputs;
};

struct baseline {
    const struct assembly *assembly;
    const struct layout *layout;
    LIST(struct piece) pieces;
    size_t *first_pieces; /* for each allocation */
    LIST(struct baseline_frame) frames;
    uint8_t **changed; /* for each allocation, a flag for each byte that a frame changed; NULL if none did */
};

/* The session has just run all the recorded frames, and each of the model's allocations is one range. */
THNEED_CHECKED thneed_status record_baseline(struct arena *arena, const struct assembly *assembly,
                                             thneed_session *session, double frame_seconds,
                                             struct baseline *baseline);
/* Each piece from the object that it had in a frame, with its index as the tag. Ends the fetcher. */
THNEED_CHECKED thneed_status fetch_pieces(const struct baseline *baseline, size_t frame,
                                          struct fetcher *fetcher);
/* Whether the input's bytes were still in their place after each frame. */
bool input_is_preserved(const struct baseline *baseline, const struct candidate *input);

/* Bytes cannot matter if, with poison in their place, nothing in memory or in the outputs is different after
 * a frame. A kernel that takes poison for an index may crash or hang. */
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
