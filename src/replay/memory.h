/* A model's allocations and views, in one session. */
#pragma once

#include "replay/storage.h"

struct view_objects {
    LIST(cl_mem) turns; /* one for each turn of the allocation's rotation */
    /* A 2D image that the device cannot lay over its buffer is an image of its own: see emulation.c. */
    bool is_emulated;
    cl_mem packed_rows; /* on their way, and afterwards the record of what the image held */
};

/* The caller's object, used in a view's place. */
struct substitute {
    cl_mem object;
    bool was_used;
};

struct memory {
    const thneed_model *model;
    struct storage *storages;       /* for each allocation, as they are in the first frame */
    struct substitute *substitutes; /* for each view */
    size_t frame;                   /* frames completed */

    /* Only while the memory is allocated */
    struct arena arena;
    struct view_objects *views;
    bool emulates;
};

THNEED_CHECKED thneed_status memory_prepare(struct memory *memory, struct arena *arena,
                                            const thneed_model *model);
/* Makes the storages that are missing, and the views. Needs the context's lock. */
THNEED_CHECKED thneed_status memory_allocate(struct memory *memory, struct context *context,
                                             bool trust_weights);
/* Frees the views, and all storages or only the working memory. No command may still be using them. */
void memory_release(struct memory *memory, bool all);
/* Whether the allocation is among those that hold scratch. */
bool memory_is_working(const struct memory *memory, size_t allocation);

/* Both give the object for the present frame. */
cl_mem memory_allocation(const struct memory *memory, size_t allocation);

static inline cl_mem memory_view(const struct memory *memory, size_t view)
{
    const struct view_objects *objects = &memory->views[view];
    cl_mem substitute = memory->substitutes[view].object;
    return substitute ? substitute : objects->turns.items[memory->frame % objects->turns.count];
}

static inline bool memory_view_varies(const struct memory *memory, size_t view)
{
    return memory->views[view].turns.count > 1 || memory->substitutes[view].was_used;
}
