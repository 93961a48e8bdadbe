/* Names and shapes of ports, as users give them. The arenas must not give NULL. */
#pragma once

#include "graph/model.h"

/* NULL if a port or an entry point may have that name, else what is wrong with it. */
const char *fault_of_name(const char *name);
/* With _ for whatever it may not hold. */
const char *usable_name(struct arena *arena, const char *name);
/* The first name stays as an alias. */
void rename_port(thneed_port *port, const char *name);
void rename_entry(struct arena *arena, thneed_model *model, size_t entry, const char *name);

/* Whether the one is the other with some neighbouring axes joined, so that both mean the same order. Their
 * products must be equal. */
bool shapes_agree(const size_t *one, size_t one_rank, const size_t *other, size_t other_rank);
/* "float32[3x224x224]", or with one size if the shape is unknown. */
const char *port_type_text(struct arena *arena, const thneed_port *port);
