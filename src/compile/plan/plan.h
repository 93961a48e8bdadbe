/* What is decided from the model alone. */
#pragma once

#include "graph/model.h"

/* Launches that one routine serves. */
struct variant {
    const struct command *command; /* the first */
    bool *is_baked;                /* for each argument: a scalar that all of them have */
    bool *is_alone;                /* for each argument: a view that no other argument overlaps */
    bool has_huge_view;            /* in which a 32-bit index may use its top bits */
};

struct plan {
    const thneed_model *model;
    LIST(struct variant) variants;
    size_t *variant_of;        /* for each command, or NONE */
    size_t *places, pool_size; /* as in struct routine_table */
};

/* The arena must not give NULL. */
void plan_variants(struct arena *arena, struct plan *plan);
void plan_places(struct arena *arena, struct plan *plan);
bool command_varies(const struct command *command, enum field field, size_t axis);
