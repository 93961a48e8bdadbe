/* Experiments on a frame: neither const nor argument info tells what a kernel reads and writes, so it is
 * observed. */
#pragma once

#include "distill/draft.h"

/* Memory is handled in pieces, so that no copy is made of weights that lie beside what changes. */
struct piece {
    size_t allocation;
    struct span span;
};

/* A recorded frame as it runs undisturbed. Each has the bytes of every piece, or of every output channel. */
struct baseline {
    const uint8_t **before, **after;
    uint8_t **outputs;
};

struct probe {
    struct draft *draft;
    thneed_session *session;
    LIST(struct piece) pieces;
    size_t *first_pieces;            /* for each allocation */
    LIST(struct baseline) baselines; /* the first frames */
    uint8_t **changed; /* for each allocation, a flag for each byte that a frame changed; NULL if none did */
    uint8_t **spared;  /* likewise, for bytes where poison was found intact after a frame */
    uint8_t *room;     /* for poisoned pieces or an input, on their way to the device */
    size_t room_size;
    uint8_t **outputs;
    size_t trials_left; /* without any, nothing more is cleared or found dead */
};

/* Bytes whose value before a frame may not matter. */
struct suspect {
    size_t allocation;
    struct span span;
    bool only_changed; /* leave the bytes alone that no frame changed */
    bool is_cleared;
};
typedef LIST(struct suspect) suspect_list;

/* The session has just run all the recorded frames. */
THNEED_CHECKED thneed_status probe_start(struct draft *draft, thneed_session *session, struct probe *probe);
/* Clears each suspect if, with poison in its place, nothing in memory or in the outputs is different after a
 * frame. The poison itself may stay, but only in bytes that no frame changed. Suspects come in the order of
 * their allocations. */
THNEED_CHECKED thneed_status probe_suspects(struct probe *probe, struct suspect *suspects, size_t count);
/* Whether the device overwrites all of an input before any use. */
THNEED_CHECKED thneed_status probe_input(struct probe *probe, struct channel *input, bool *is_dead);
