/* Finds the statements that a batch of launches amounts to, from what it computes alone. They are guessed
 * from a few elements, and then proven on names for all. */
#pragma once

#include "compile/item/item.h"
#include "compile/statement/statement.h"

/* A statement's memories are the batch's areas, and after them temporary ones that one statement fills. */
struct lifted {
    LIST(struct statement) statements;
    const char *obstacle;     /* why there are none */
    const bool *is_only_read; /* for each area, whatever the data; NULL if that is not known */
};

bool *find_areas_only_read(const struct item *item, const struct batch *batch);
/* It runs the kernel, which may crash. Once a process. */
struct lifted lift(struct item item, const struct plan *plan, const struct batch *batch);
