/* Ping-pong buffers, rings, pools, and state that moves into a new object in each frame are all one thing: a
 * variable gets the memory that another had some frames before. Such links form cycles, or chains that are
 * closed into cycles by giving the newly made object the memory of the one that was dropped. */
#pragma once

#include "distill/memory/variables.h"

/* Where a variable's memory comes from in each frame. */
struct origin {
    size_t source;        /* the variable that last had it, or NONE */
    size_t lag;           /* frames ago: 0 if none had it, NONE if that follows no rule */
    bool is_fresh;        /* the app makes it anew */
    bool is_in_open_ring; /* the app takes it from a pool, and was not seen to come round to any member again
                           */
    size_t enclosing, offset_in_enclosing; /* the variable within whose memory it moves about, or NONE */
};

struct rotations {
    struct origin *origins;  /* for each variable */
    LIST(index_list) cycles; /* each variable is in one, followed by its source */
};

struct rotations find_rotations(struct arena *arena, const struct variables *variables);
