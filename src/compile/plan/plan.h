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

/* Memory that arguments name: one view, or several that overlap. */
struct area {
    size_t allocation, first_element, element_count;
};

/* Launches in a row of one variant on the same views, which are lifted as one. */
struct batch {
    struct span commands;
    LIST(struct area) areas;
    struct seat {
        size_t area, place;
    } * seats;            /* for each argument that is a view */
    size_t like;          /* the first batch that differs only in where its areas are */
    const char *obstacle; /* to lifting it, as far as the model shows */
};

struct plan {
    const thneed_model *model;
    LIST(struct variant) variants;
    size_t *variant_of; /* for each command, or NONE */
    LIST(struct batch) batches;
};

/* The arena must not give NULL. */
void plan_variants(struct arena *arena, struct plan *plan);
void plan_batches(struct arena *arena, bool is_for_opencl, struct plan *plan);
bool allocation_rotates(const thneed_model *model, size_t allocation);
bool command_varies(const struct command *command, enum field field, size_t axis);
