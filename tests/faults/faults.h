/* Makes the Nth call of one kind fail, in copies of the programs that faults.mk links into build/faulty/.
 * Only the project's own calls count, and cJSON's allocations: the driver's never do.
 *
 * FAULT=memory:N, io:N or opencl:N  fails that call, counting from 1. With N+, all later ones fail too.
 * FAULT_IN=NAME                     only in libcapture.so, libthneed.so, thneed or replay
 * FAULT_LOG=FILE                    gets a line "NAME failed FUNCTION" for each failure, and at a normal exit
 *                                   "NAME calls MEMORY IO OPENCL", "NAME holds BLOCKS MAPPINGS OBJECTS"
 *                                   and "NAME descriptors COUNT"
 *
 * A forked child counts on from where its parent was. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum fault_kind { FAULT_MEMORY, FAULT_IO, FAULT_OPENCL, FAULT_KIND_COUNT };

struct holdings {
    long blocks, mappings, objects; /* the last are references to OpenCL's objects */
};

#pragma GCC visibility push(default)

/* Counts from here. A number of 0 fails nothing. */
void fault_arm(enum fault_kind kind, size_t number, bool persists);
/* The first function that was made to fail since then, or NULL. */
const char *fault_fired(void);
struct holdings fault_holdings(void);
void fault_hold(struct holdings change);

#pragma GCC visibility pop

/* For the wrappers. Sets errno if the call is to fail. */
bool fault_strikes(enum fault_kind kind, const char *function);
