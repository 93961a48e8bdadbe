/* The threads of a session, of which the caller's is one. The others sleep soon after their work has ended.
 */
#pragma once

#include "graph/model.h"

struct pool;

/* A count of 0 means the cores that the process may use. */
THNEED_CHECKED thneed_status pool_create(size_t thread_count, size_t scratch_size, struct pool **pool);
/* Takes NULL, and a pool whose making failed. */
void pool_destroy(struct pool *pool);
/* Returns when all its parts are done. */
void pool_run(struct pool *pool, const struct routine *routine, const struct routine_call *call);
