/* Entry points, schedules and formulas in words. The arenas must not give NULL. */
#pragma once

#include "graph/variation.h"

/* "a, b and 3 more", or "none" */
const char *list_text(struct arena *arena, word_list words, size_t limit);
/* "reset+net" */
const char *entries_text(struct arena *arena, const thneed_model *model, entry_set entries);
/* "first, then over and over 2 x net, net+peak" */
const char *schedule_text(struct arena *arena, const thneed_model *model);
/* What is special about a port, such as "counts frames, below 128". Empty if nothing is. */
const char *port_remarks(struct arena *arena, const thneed_model *model, const struct port *port);
